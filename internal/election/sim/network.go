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
	nodes []*elect.Node // nil until started
	steps []int
}

func runNetwork(w *world) {
	n := &network{w, make([]*elect.Node, w.size()), make([]int, w.size())}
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
	for e := new(event); w.next(e); {
		e.action()
	}
}

func (n *network) listens(id ring.ID) bool { return n.nodes[id] != nil && n.Fates[id].End == Waiting }

func (n *network) start(id ring.ID) {
	if n.Fates[id].End != Waiting {
		return
	}
	n.nodes[id] = elect.NewNode(n.env, n.Mode.Wrap(n.Algorithm.New(n.env, id), n.Algorithm.Links, n.env, id))
	n.nodes[id].Start(&n.out)
	n.nodes[id].Wake(&n.out)
	n.step(id)
}

func (n *network) crash(id ring.ID) {
	if n.Fates[id].End == Waiting {
		n.end(id, Crashed)
		n.tell(Event{Node: id, What: trace.Crash, Peer: ring.Nobody})
	}
}

// step applies the effects of an event that counts towards a crash.
func (n *network) step(id ring.ID) {
	n.steps[id]++
	if !slices.Contains(n.Crashes, Crash{Moment{Node: id}, n.steps[id]}) {
		n.apply(id)
		return
	}
	n.out.Sends, n.out.Done = nil, false
	n.apply(id)
	n.crash(id)
}

func (n *network) apply(id ring.ID) {
	n.record(id, n.nodes[id])
	for _, s := range n.out.Sends {
		n.attempt()
		delay := n.span.pick(n.random)
		n.after(delay, func() { n.reach(s, n.env.Hop-delay) })
	}
	for _, alarm := range n.out.Alarms {
		n.after(alarm.After, func() {
			if n.listens(id) {
				n.nodes[id].Timer(alarm.Timer, &n.out)
				n.apply(id)
			}
		})
	}
	n.out.Reset()
}

// reach ends the outward trip of an attempt, which times out after rest more.
// The answer takes time too, so the line's effects can overtake its receipt.
func (n *network) reach(s elect.Send, rest Time) {
	outcome := elect.Delivered
	switch {
	case slices.ContainsFunc(n.Partitions, func(p Partition) bool { return p.cuts(s.From, s.To, n.now) }):
		outcome = elect.Unreachable
	case !n.listens(s.To):
		outcome = elect.Refused
	case n.chance(n.Loss):
		n.count(&s.Message)
	default:
		n.count(&s.Message)
		n.deliver(s)
		if n.chance(n.Duplicate) {
			n.after(Span{0, 4 * n.env.Hop}.pick(n.random), func() { n.deliver(s) })
		}
		if n.chance(n.LostReceipts) {
			outcome = elect.Unconfirmed
		}
	}
	if outcome == elect.Delivered || outcome == elect.Refused {
		rest = Span{0, rest}.pick(n.random)
	}
	n.after(rest, func() { n.answer(s, outcome) })
}

func (n *network) deliver(s elect.Send) {
	if !n.listens(s.To) {
		return
	}
	n.arrived(&s)
	if s.Kind == elect.KindE || s.Kind == elect.KindC {
		s.From = ring.Nobody // as off the wire
	}
	n.nodes[s.To].Receive(s.Message, &n.out)
	n.step(s.To)
}

func (n *network) answer(s elect.Send, outcome elect.Outcome) {
	if !n.listens(s.From) {
		return
	}
	n.nodes[s.From].Attempted(s.To, outcome, &n.out)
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
