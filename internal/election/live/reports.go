package live

import (
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/route"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/trace"
)

// An attempt is one line on its way to one node. A probe has no kind and no line.
type attempt struct {
	to   cluster.ID
	kind *elect.Kind
	line string
}

func (d *driver) send(a attempt) {
	node := d.Names.Nodes[a.to]
	d.route.Send(a, node.Host(), node.Port, a.line)
}

// handle turns one of ringcat's reports into an event.
func (d *driver) handle(event route.Event[attempt]) {
	switch event.Kind {
	case route.Call:
		d.call = event.ID
		d.receive(event.Text)
	case route.Line:
		d.receive(event.Text)
	case route.Refused:
		d.refusedCaller(event.Address, event.Failure)
	case route.Delivered, route.Failed:
		d.learnFrom(event.Tag, event.Failure)
		if event.Tag.kind != nil {
			d.attempted(event.Tag, event.Failure)
		}
	default:
		d.ignore(event.Text, event.Err)
	}
}

func (d *driver) receive(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	m, err := d.Decode(d.Env, d.Self, line)
	if err != nil {
		d.ignore(line, err)
		return
	}
	d.refusals.heard(m)
	d.process.Receive(m, &d.out)
	if d.out.Reject && d.call != "" {
		return // its sender keeps it
	}
	d.progress()
	if d.Verbose || d.Trace {
		line = d.Encode(m)
		d.record(trace.Event{What: trace.Receive, Kind: m.Kind.Word, Line: line}, m.From)
		d.narrate("received " + line)
	}
}

func (d *driver) attempted(a attempt, failure route.Failure) {
	outcome := outcomeOf(failure.Cause)
	if a.kind.Arrived(outcome) {
		d.progress()
		d.narrate("sent " + a.line + " to " + d.Names.Name(a.to))
		if !d.saved {
			d.clock.Prepare()
		}
	} else {
		reason, _, _ := strings.Cut(d.explain(failure), "\n") // the remedy has been given with the refusal
		d.obstacle = obstacle{a.to, reason}
		d.record(trace.Event{What: trace.Failed}, a.to)
		if d.Verbose {
			message := "cannot reach " + d.Names.Name(a.to) + ": " + reason
			d.noteOnce(message, message)
		}
	}
	d.process.Attempted(a.to, outcome, &d.out)
}

func outcomeOf(cause route.Cause) elect.Outcome {
	switch {
	case cause == "":
		return elect.Delivered
	case cause == route.NoReceipt:
		return elect.Unconfirmed
	case cause == route.NotListening:
		return elect.Refused
	case cause == route.Reset || cause.IsRefusal():
		return elect.Rejected
	default:
		return elect.Unreachable
	}
}
