package sim

import (
	"slices"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/trace"
)

// network is the world that ringctl node lives in: a node listens only from its
// start to its end, and each send is an attempt that gets a receipt or fails.
type network struct {
	*world
	hosts []host
}

// A host is what outlasts a node's restart.
type host struct {
	process *elect.Process // nil until started
	joined  *ring.Line     // the note that a process leaves until it decides
	steps   int
	hung    bool
}

func runNetwork(w *world) {
	n := &network{w, make([]host, w.size())}
	for _, id := range w.Absent {
		w.end(id, Absent)
	}
	for _, crash := range w.Crashes {
		if crash.Step == 0 {
			w.after(crash.At, func() { n.crash(crash.Node) })
		}
	}
	starts := make([]Time, w.size())
	for _, late := range w.Late {
		starts[late.Node] = late.At
	}
	for id, at := range starts {
		w.after(at, func() { n.start(ring.ID(id)) })
	}
	for _, hang := range w.Hangs {
		w.after(hang.At, func() { n.hang(hang.Node) })
	}
	for _, restart := range w.Restarts {
		w.after(restart.At, func() { n.restart(restart.Node) })
	}
	for e := new(event); w.next(e); {
		e.action()
	}
}

func (n *network) listens(id ring.ID) bool {
	return n.hosts[id].process != nil && n.Fates[id].End == Waiting
}

// runs reports whether a process is still the live one of its node.
func (n *network) runs(id ring.ID, process *elect.Process) bool {
	return n.listens(id) && n.hosts[id].process == process
}

func (n *network) start(id ring.ID) {
	if n.Fates[id].End != Waiting {
		return
	}
	h := &n.hosts[id]
	h.process = elect.NewProcess(n.Algorithm, n.Mode, n.env, id)
	h.process.Start(h.joined, &n.out)
	n.step(id)
}

func (n *network) crash(id ring.ID) {
	if n.Fates[id].End == Waiting {
		n.end(id, Crashed)
		n.tell(Event{Node: id, What: trace.Crash, Peer: ring.Nobody})
	}
}

// hang is a crash after which the host still takes calls.
func (n *network) hang(id ring.ID) {
	if n.listens(id) {
		n.hosts[id].hung = true
		n.crash(id)
	}
}

// restart kills a node that has started and not decided, and starts it again.
// To start one that has decided would be to begin the next run.
func (n *network) restart(id ring.ID) {
	fate := &n.Fates[id]
	if n.hosts[id].process == nil || fate.Coordinator != ring.Nobody || fate.End == GaveUp {
		return
	}
	n.crash(id)
	n.hosts[id].hung = false
	fate.End = Waiting
	n.Restarted = append(n.Restarted, Moment{id, n.now})
	n.tell(Event{Node: id, What: trace.Restart, Peer: ring.Nobody})
	if n.states != nil {
		n.states[id] = elect.Asleep
	}
	n.start(id)
}

// step applies the effects of an event that counts towards a crash.
func (n *network) step(id ring.ID) {
	n.hosts[id].steps++
	if !slices.Contains(n.Crashes, Crash{Moment{Node: id}, n.hosts[id].steps}) {
		n.apply(id)
		return
	}
	n.out.Sends = nil
	n.out.Done = false
	n.apply(id)
	n.crash(id)
}

func (n *network) apply(id ring.ID) {
	process := n.hosts[id].process
	n.record(id, process)
	if n.out.Joined != nil {
		n.hosts[id].joined = n.out.Joined
	}
	for _, s := range n.out.Sends {
		n.attempt()
		delay := n.span.pick(n.random)
		n.after(delay, func() { n.reach(process, s, n.env.Hop-delay) })
	}
	for _, alarm := range n.out.Alarms {
		n.after(alarm.After, func() {
			if n.runs(id, process) {
				process.Timer(alarm.Timer, &n.out)
				n.apply(id)
			}
		})
	}
	n.out.Reset()
}

// reach ends the outward trip of an attempt, which times out after rest more.
// The answer takes time too, so the line's effects can overtake its receipt.
func (n *network) reach(sender *elect.Process, s elect.Send, rest Time) {
	outcome := elect.Delivered
	answered := true
	switch {
	case slices.ContainsFunc(n.Partitions, func(p Partition) bool { return p.cuts(s.From, s.To, n.now) }):
		outcome = elect.Unreachable
		answered = false
	case n.hosts[s.To].hung:
		outcome = s.Kind.WithoutReceipt()
		answered = false
	case !n.listens(s.To):
		outcome = elect.Refused
	case n.chance(n.Loss):
		n.count(&s.Message)
	case !n.deliver(s):
		outcome = elect.Rejected
	default:
		n.count(&s.Message)
		if n.chance(n.Duplicate) {
			n.after(Span{0, 4 * n.env.Hop}.pick(n.random), func() { n.deliver(s) })
		}
		if n.chance(n.LostReceipts) {
			outcome = elect.Unconfirmed
			answered = false
		}
	}
	if answered {
		rest = Span{0, rest}.pick(n.random)
	}
	n.after(rest, func() { n.answer(sender, s, outcome) })
}

// deliver reports whether the receiver took the message.
func (n *network) deliver(s elect.Send) bool {
	if !n.listens(s.To) {
		return false
	}
	m := s.Message
	if m.IsLine() {
		m.From = ring.Nobody // as off the wire
	}
	n.hosts[s.To].process.Receive(m, &n.out)
	if n.out.Reject {
		n.apply(s.To)
		return false
	}
	n.arrived(&s)
	n.step(s.To)
	return true
}

func (n *network) answer(sender *elect.Process, s elect.Send, outcome elect.Outcome) {
	if !n.runs(s.From, sender) {
		return
	}
	sender.Attempted(s.To, outcome, &n.out)
	if outcome == elect.Delivered {
		n.step(s.From)
		return
	}
	n.Failed++
	n.tell(Event{Node: s.From, What: trace.Failed, Peer: s.To})
	n.apply(s.From)
}

func (n *network) chance(p float64) bool { return p > 0 && n.random.Float64() < p }

func (p *Partition) cuts(a, b ring.ID, now Time) bool {
	if now < p.From || p.To > 0 && now >= p.To {
		return false
	}
	across := func(a, b ring.ID) bool {
		return slices.Contains(p.Side, a) && !slices.Contains(p.Side, b) && (p.Other == nil || slices.Contains(p.Other, b))
	}
	return across(a, b) || across(b, a)
}
