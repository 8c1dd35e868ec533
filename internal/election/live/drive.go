package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/trace"
)

// Drive runs the node's state machine to its end. It reads what ringcat -l
// --route reports, writes that program's orders, and announces the coordinator
// once the snapshot is saved.
func (n *Node) Drive(ctx context.Context, reports io.Reader, orders, announce io.Writer) error {
	end, err := n.begin()
	if err != nil {
		return err
	}
	defer end()
	machine := n.Mode.Wrap(n.Algorithm.New(n.Env, n.Self), n.Algorithm.Links, n.Env, n.Self)
	d := &driver{Node: n, node: elect.NewNode(n.Env, machine), announce: announce,
		attempts: map[string]attempt{}, alarms: make(chan elect.Timer), stalled: time.NewTicker(quiet),
		// A peer has one attempt under way at most, so this never fills: however
		// slowly the orders are read, the reports are too.
		orders: make(chan string, n.Env.Size())}
	written := make(chan error, 1)
	go func() {
		for order := range d.orders {
			if _, err := io.WriteString(orders, order); err != nil {
				written <- err
				return
			}
		}
		written <- nil
	}()
	err = d.run(ctx, read(reports), written)
	close(d.orders)
	select {
	case <-written: //nolint:errcheck // the run has its result, whatever becomes of the last orders
	case <-time.After(n.Env.Hop):
	}
	return errors.Join(d.unsaved, err)
}

type driver struct {
	*Node
	node      *elect.Node
	out       elect.Effects
	announce  io.Writer
	orders    chan string
	attempts  map[string]attempt // under way, by the id of the order
	count     int
	alarms    chan elect.Timer
	stalled   *time.Ticker
	reason    string // of the last failure since any progress
	reasonFor ring.ID
	unsaved   error
}

func (d *driver) run(ctx context.Context, reports <-chan input, written chan error) error {
	d.node.Start(&d.out)
	d.node.Wake(&d.out)
	for {
		d.apply()
		switch {
		case d.out.Failure != nil && d.until(d.Env.Deadline) <= 0:
			return errors.New(d.out.Failure.Text(d.Names) + noDecision)
		case d.out.Failure != nil:
			return errors.New(d.out.Failure.Text(d.Names))
		case d.out.Done:
			return nil
		}
		d.out.Reset()
		select {
		case report, open := <-reports:
			if !open && d.saved {
				return nil
			} else if !open {
				return errors.New("the input ended while waiting for " + d.node.Awaits().Text(d.Names))
			}
			d.take(report)
		case timer := <-d.alarms:
			d.node.Timer(timer, &d.out)
		case <-d.stalled.C:
			if what := d.node.Awaits(); slices.Contains(what.Nodes, d.reasonFor) {
				d.waiting(what, d.reason)
			} else {
				d.waiting(what, "")
			}
		case err := <-written:
			written <- err
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// take handles "line TEXT", "ok ID" or "failed ID REASON".
func (d *driver) take(report input) {
	word, rest, _ := strings.Cut(report.line, " ")
	if word == "line" || report.err != nil {
		if m, ok := d.hear(input{rest, report.err}); ok {
			d.progress()
			d.node.Receive(m, &d.out)
		}
		return
	}
	id, reason, _ := strings.Cut(strings.TrimSpace(rest), " ")
	a, known := d.attempts[id]
	if !known || word != "ok" && word != "failed" {
		d.ignore(report.line, errors.New(`want "line TEXT", or "ok ID" or "failed ID REASON" for an order under way`))
		return
	}
	delete(d.attempts, id)
	outcome := elect.Unreachable
	switch {
	// The ring's peer may be an nc that never closes, and re-sends repair a loss.
	case word == "ok", reason == "no receipt" && a.kind.Insistent:
		outcome = elect.Delivered
	case reason == "no receipt":
		outcome = elect.Unconfirmed
	case reason == "connection refused":
		outcome = elect.Refused
	}
	if outcome == elect.Delivered {
		d.progress()
		d.delivered(a)
	} else {
		d.reason, d.reasonFor = reason, a.to
		d.failed(a, reason)
	}
	d.node.Attempted(a.to, outcome, &d.out)
}

func (d *driver) progress() {
	d.reason = ""
	d.stalled.Reset(quiet)
}

func (d *driver) apply() {
	d.become(d.node.State())
	if d.out.Decision != nil {
		d.record(trace.Event{What: trace.Decide}, d.out.Decision.Coordinator)
	}
	if d.out.Cut {
		d.record(trace.Event{What: trace.Cut}, ring.Nobody)
	}
	if d.out.Roll != nil {
		d.absent(d.out.Roll.Absent)
	}
	if d.out.Save != nil {
		d.save(d.out.Save)
	}
	for _, s := range d.out.Sends {
		d.count++
		id, to, a := strconv.Itoa(d.count), d.Names.Nodes[s.To], attempt{s.To, s.Kind, d.Encode(s.Message)}
		d.attempts[id] = a
		d.attempting(a)
		d.orders <- fmt.Sprintf("%s %s %d %s\n", id, to.Host(), to.Port, a.line)
	}
	for _, alarm := range d.out.Alarms {
		time.AfterFunc(alarm.After, func() { d.alarms <- alarm.Timer })
	}
}

// save may fail this node, which still passes on what the others need.
func (d *driver) save(s *elect.Snapshot) {
	if d.unsaved = d.store(s); d.unsaved != nil {
		return
	}
	d.saved = true
	sentence := "%s is now the coordinator.\n"
	if s.Announcer {
		sentence = "%s is the new coordinator.\n"
	}
	_, d.unsaved = fmt.Fprintf(d.announce, sentence, d.Names.Name(s.Coordinator))
}
