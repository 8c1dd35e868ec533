package live

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/election/elect"
)

// A route is the node's end of ringcat -l --route: orders go out, and reports come in.
type route struct {
	reports  <-chan input
	orders   chan string
	written  chan struct{}      // closed once the last order is out
	broken   chan error         // an order could not be written
	attempts map[string]attempt // under way, by the id of the order
	count    int
	confirms bool // ringcat has been given the answer to a call
}

func newRoute(reports io.Reader, orders io.WriteCloser) *route {
	// There is room for every attempt that can be under way, so that however
	// slowly the orders are read, the reports still are.
	const room = 64
	r := &route{
		reports:  read(reports),
		orders:   make(chan string, room),
		written:  make(chan struct{}),
		broken:   make(chan error, 1),
		attempts: map[string]attempt{},
	}
	go r.write(orders)
	return r
}

func (r *route) write(out io.WriteCloser) {
	defer close(r.written)
	defer out.Close()
	var err error
	for order := range r.orders {
		if err != nil {
			continue
		}
		if _, err = io.WriteString(out, order); err != nil {
			r.broken <- err
		}
	}
}

func (r *route) send(to cluster.Node, a attempt) {
	r.count++
	id := strconv.Itoa(r.count)
	r.attempts[id] = a
	r.orders <- fmt.Sprintf("%s %s %d %s\n", id, to.Host(), to.Port, a.line)
}

// answer gives a caller its receipt, or resets it.
func (r *route) answer(call string, take bool) {
	r.confirms = true
	if take {
		r.orders <- "take " + call + "\n"
	} else {
		r.orders <- "drop " + call + "\n"
	}
}

// close ends the orders. It waits for ringcat to give the last receipt and end,
// since ringcat would stop short if it saw that nobody reads its reports.
func (r *route) close(limit time.Duration) {
	close(r.orders)
	timeout := time.After(limit)
	select {
	case <-r.written:
	case <-timeout:
		return
	}
	for open := r.confirms; open; {
		select {
		case _, open = <-r.reports:
		case <-timeout:
			return
		}
	}
}

// handle turns one of ringcat's reports into an event.
func (d *driver) handle(report input) {
	word, rest, _ := strings.Cut(report.line, " ")
	switch {
	case report.err != nil || word == "line":
		d.receive(input{rest, report.err})
	case word == "call":
		d.call, rest, _ = strings.Cut(rest, " ")
		d.receive(input{line: rest})
	case word == "refused":
		address, reason, _ := strings.Cut(rest, " ")
		d.outsider("refused a call from "+address, reason)
	case word == "ok" || word == "failed":
		id, reason, _ := strings.Cut(strings.TrimSpace(rest), " ")
		a, underWay := d.route.attempts[id]
		if !underWay {
			d.ignore(report.line, errBadReport)
			return
		}
		delete(d.route.attempts, id)
		d.attempted(a, word == "ok", reason)
	default:
		d.ignore(report.line, errBadReport)
	}
}

var errBadReport = errors.New(`want "line TEXT", or "ok ID" or "failed ID REASON" for an order under way`)

func (d *driver) receive(in input) {
	m, ok := d.decode(in)
	if !ok {
		return
	}
	d.process.Receive(m, &d.out)
	if !d.out.Reject || d.call == "" {
		d.received(m)
		d.progress()
	}
}

func (d *driver) attempted(a attempt, ok bool, reason string) {
	outcome := elect.Delivered
	if !ok {
		outcome = outcomeOf(reason, a.kind)
	}
	if outcome == elect.Delivered {
		d.progress()
		d.delivered(a)
	} else {
		if why, isOutsider := config.ExplainRefusal(reason, d.Identity); isOutsider {
			d.outsider("cannot talk to "+d.Names.Name(a.to), reason)
			reason = why
		}
		d.obstacle = obstacle{a.to, reason}
		d.failed(a, reason)
	}
	d.process.Attempted(a.to, outcome, &d.out)
}

// outcomeOf reads the fixed words in which ringcat gives a failure's reason.
func outcomeOf(reason string, kind *elect.Kind) elect.Outcome {
	switch reason {
	case "no receipt":
		return kind.WithoutReceipt()
	case "connection refused":
		return elect.Refused
	case "connection reset by peer", "broken pipe", "the connection closed too early":
		return elect.Rejected
	}
	if _, isOutsider := config.ExplainRefusal(reason, ""); isOutsider {
		return elect.Rejected
	}
	return elect.Unreachable
}

// outsider says, once for each peer and reason, why the two cannot share an election.
func (d *driver) outsider(event, reason string) {
	why, _ := config.ExplainRefusal(reason, d.Identity)
	message := event + ": " + why
	if !d.said[message] && d.ignored < mostIgnored {
		d.ignored++
		d.noteOnce(message, message)
	}
}
