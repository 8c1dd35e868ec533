package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/route"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/trace"
)

// Streams connect a node to ringcat -l --route, and to whoever started it.
type Streams struct {
	Reports io.Reader
	Orders  io.WriteCloser
	// Answers gets the sentence that names the coordinator or, if the script
	// takes the steps, the answers that steps.go describes.
	Answers io.Writer
	// Script, unless it is nil, comes from the script that runs this node. The
	// node ends when it does.
	Script io.Reader
	Steps  bool
	// BeforeInitiating is called, with Steps, before the script is handed "E []".
	BeforeInitiating func()
}

// A Result is what the node knows once it has saved.
type Result struct {
	Coordinator cluster.ID
	Members     []cluster.ID // those that took part, or nil if this node cannot tell
}

// Drive runs the node's state machine to its end.
func (r *Run) Drive(ctx context.Context, streams Streams) (Result, error) {
	end, err := r.begin()
	if err != nil {
		return Result{}, err
	}
	defer end()
	d := &driver{
		Run:      r,
		Streams:  streams,
		process:  elect.NewProcess(r.Algorithm, r.Mode, r.Env, r.Self),
		route:    route.NewClient[attempt](streams.Reports, streams.Orders),
		note:     r.noteFile(),
		refusals: &refusals{friends: map[cluster.ID]bool{r.Self: true}, outsiders: map[cluster.ID]route.Failure{}},
		alarms:   make(chan elect.Timer),
		stalled:  time.NewTicker(explainAfter),
	}
	if streams.Script != nil {
		d.requests = readRequests(streams.Script)
	}
	ctx, dropAlarms := context.WithCancel(ctx)
	defer dropAlarms()
	err = d.loop(ctx)
	if errors.Is(err, context.Canceled) {
		d.route.Close(0)
	} else {
		d.route.Close(r.Env.Hop)
	}
	return d.result, errors.Join(d.unsaved, err)
}

type driver struct {
	*Run
	Streams
	process  *elect.Process
	out      elect.Effects
	route    *route.Client[attempt]
	requests <-chan string // nil without a script
	note     *noteFile
	refusals *refusals
	alarms   chan elect.Timer
	stalled  *time.Ticker

	call     string // the number of the call that this event came by, if it awaits its receipt
	obstacle obstacle
	decided  bool
	snapshot *elect.Snapshot
	result   Result
	unsaved  error
}

// An obstacle is the last failure since the node made any progress.
type obstacle struct {
	peer   cluster.ID
	reason string
}

func (d *driver) loop(ctx context.Context) error {
	note, err := d.note.read()
	if err != nil {
		return err
	}
	d.process.Start(note, &d.out)
	for {
		if err := d.apply(ctx); err != nil {
			return err
		}
		if d.out.Failure != nil {
			d.note.removeUnlessInherited()
			return d.failure()
		}
		if d.out.Done {
			d.note.remove()
			return nil
		}
		d.out.Reset()

		select {
		case event, open := <-d.route.Events:
			if !open {
				return d.inputEnded()
			}
			d.handle(event)
		case timer := <-d.alarms:
			d.process.Timer(timer, &d.out)
		case <-d.refusals.hops:
			if err := d.reviewRefusals(); err != nil {
				return err
			}
		case <-d.stalled.C:
			d.explainWait()
		case request, open := <-d.requests:
			return unexpected(request, open)
		case err := <-d.route.Broken:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *driver) failure() error {
	message := d.out.Failure.Text(d.Names)
	switch {
	case d.out.Unconfirmed != nil:
		return errors.Join(errors.New(message), d.storeUnconfirmed(d.out.Unconfirmed))
	case d.note.inherited():
		message += d.note.hint()
	case d.until(d.Env.Deadline) <= 0:
		message += "\nhint: a majority may be out of reach, a node that the election needed may have stopped, or --hop may be too short"
	case d.state == elect.Initiator:
		message += "\nhint: start every host within --wait of the first; the others may have decided before this one started"
	}
	return errors.New(message)
}

func (d *driver) inputEnded() error {
	if d.saved && !d.Env.CoordinatorOnly {
		return nil
	}
	return errors.New("the input ended while waiting for " + d.process.Awaits().Text(d.Names))
}

// explainWait says, once, what holds the node up and for how long it may.
func (d *driver) explainWait() {
	secondsTo := func(limit time.Duration) float64 { return math.Ceil(max(0, d.until(limit).Seconds())) }
	what := d.process.Awaits()
	subject := "waiting for " + what.Text(d.Names)
	message := subject
	if d.obstacle.reason != "" && slices.Contains(what.Nodes, d.obstacle.peer) {
		message += " (" + d.obstacle.reason + ")"
	}
	if d.until(d.Env.Wait) > 0 && d.Env.Wait < d.Env.Deadline {
		message += fmt.Sprintf("; late nodes have %.0f s to start", secondsTo(d.Env.Wait))
	}
	d.noteOnce(subject, fmt.Sprintf("%s; the deadline is in %.0f s%s", message, secondsTo(d.Env.Deadline), d.note.hint()))
}

func (d *driver) progress() {
	d.obstacle = obstacle{}
	d.stalled.Reset(explainAfter)
}

// apply carries out the effects of one event.
func (d *driver) apply(ctx context.Context) error {
	d.account()
	if d.Steps && len(d.out.Steps) > 0 {
		d.handOver(d.out.Steps[0]) // the script works on it while the note goes to disk
	}
	if err := d.keepNote(); err != nil {
		return err
	}
	// A ring's line gets its receipt only once it has been acted on. If this node
	// is stopped before then, the sender still has the line, and offers it again.
	if len(d.out.Steps) == 0 {
		d.answerCall()
	}
	if d.Steps {
		for i, step := range d.out.Steps {
			if i > 0 {
				d.handOver(step)
			}
			decides := d.out.Save != nil && i == len(d.out.Steps)-1
			if err := d.awaitStep(ctx, step, decides); err != nil {
				return err
			}
		}
	} else if d.out.Save != nil && d.save() {
		d.announce()
	}
	d.answerCall()

	for _, s := range d.out.Sends {
		a := attempt{s.To, s.Kind, d.Encode(s.Message)}
		d.record(trace.Event{What: trace.Send, Kind: a.kind.Word, Line: a.line}, a.to)
		d.send(a)
	}
	for _, alarm := range d.out.Alarms {
		d.setAlarm(ctx, alarm)
	}
	return nil
}

func (d *driver) setAlarm(ctx context.Context, alarm elect.Alarm) {
	time.AfterFunc(alarm.After, func() {
		select {
		case d.alarms <- alarm.Timer:
		case <-ctx.Done():
		}
	})
}

// keepNote comes before anything that another node or the user can see.
func (d *driver) keepNote() error {
	if d.out.Note == nil {
		return nil
	}
	err := d.note.write(d.out.Note)
	if err != nil {
		d.out.Reject = true
		d.answerCall()
	}
	return err
}

// account tells the trace and the user what the event changed.
func (d *driver) account() {
	if state := d.process.State(); state != d.state {
		d.state = state
		d.record(trace.Event{What: trace.Become, State: string(state)}, cluster.Nobody)
	}
	if d.out.Decision != nil {
		d.decided = true
		d.record(trace.Event{What: trace.Decide}, d.out.Decision.Coordinator)
	}
	if d.out.Cut {
		d.record(trace.Event{What: trace.Cut}, cluster.Nobody)
	}
	if d.out.Attendance != nil && len(d.out.Attendance.Absent) > 0 {
		d.Note("decided without " + d.Names.Names(d.out.Attendance.Absent, ", "))
	}
}

func (d *driver) answerCall() {
	if d.call != "" {
		d.route.Answer(d.call, !d.out.Reject)
		d.call = ""
	}
}

// save may fail this node, which still passes on what the others need.
func (d *driver) save() bool {
	saved := d.out.Save
	d.snapshot = saved
	actsForAll := d.Env.CoordinatorOnly && saved.Coordinator == d.Self
	if actsForAll {
		d.unsaved = d.checkLastWinner()
	}
	if d.unsaved == nil {
		// Much can still stop a winner, so it confirms only as it starts the command.
		d.unsaved = d.store(saved, actsForAll)
	}
	d.saved = d.unsaved == nil

	d.result.Coordinator = saved.Coordinator
	if saved.C != nil {
		d.result.Members = saved.C.IDs()
	} else if d.needed() == d.Env.Size() {
		d.result.Members = d.Env.Where(func(cluster.ID) bool { return true })
	}
	return d.saved
}

func (d *driver) announce() {
	sentence := "%s is now the coordinator.\n"
	if d.out.Save.Announcer {
		sentence = "%s is the new coordinator.\n"
	}
	_, err := fmt.Fprintf(d.Answers, sentence, d.Names.Name(d.result.Coordinator))
	d.unsaved = cmp.Or(d.unsaved, err)
}
