package sim

import (
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// ideal is the textbook's world: every node listens for ever, every message
// arrives once, and nobody is ever settled or past a deadline.
type ideal struct {
	*world
	machines []elect.Machine
	latest   map[[2]ring.ID]Time // the last arrival on each link, if delays could reorder it
	warmed   int                 // how far along the queue's lane warm has got
	sink     int                 // keeps its loads from being optimised away
}

func runIdeal(w *world) {
	r := &ideal{world: w, machines: make([]elect.Machine, w.size())}
	if w.span.From != w.span.To && !w.Reorder {
		r.latest = map[[2]ring.ID]Time{}
	}
	// A mode without messages changes no count, so a large run does without it.
	wrap := len(w.Mode.Kinds) > 0 || w.hooks.Event != nil || w.hooks.Saved != nil
	for id := range ring.ID(w.size()) {
		if r.machines[id] = w.Algorithm.New(w.env, id); wrap {
			r.machines[id] = w.Mode.Wrap(r.machines[id], w.Algorithm.Links, w.env, id)
		}
		if w.Wakes == nil {
			r.wake(id)
		}
	}
	for _, wake := range w.Wakes {
		w.after(wake.At, func() { r.wake(wake.Node) })
	}
	for e := new(event); w.next(e); {
		if w.queue.head >= r.warmed {
			r.warm()
		}
		if e.action != nil {
			e.action()
		} else {
			r.deliver(&e.Send)
		}
	}
	for id, fate := range w.Fates {
		if fate.End == Waiting && len(w.Reasons) < mostReasons {
			why := r.machines[id].Awaits()
			why.Phrase = "still waiting for " + why.Phrase
			w.explain(ring.ID(id), why)
		}
	}
}

// warm touches the nodes of the next few deliveries. In a large ring each is a
// cache miss, and these overlap here as they cannot between deliveries.
func (r *ideal) warm() {
	q := &r.queue
	r.warmed = min(q.head+64, q.tail)
	for i := q.head; i < r.warmed; i++ {
		e := q.slot(i)
		r.sink += int(r.env.Rank[e.To] + r.env.Rank[e.ID])
	}
	for i := q.head; i < r.warmed; i++ {
		r.sink += len(r.machines[q.slot(i).To].State())
	}
}

func (r *ideal) wake(id ring.ID) {
	r.machines[id].Wake(&r.out)
	r.apply(id)
}

func (r *ideal) deliver(s *elect.Send) {
	r.count(&s.Message)
	r.arrived(s)
	r.machines[s.To].Receive(s.Message, &r.out)
	r.apply(s.To)
	if !r.theory.ignoresReceipts {
		r.machines[s.From].Resolved(*s, elect.Delivered, &r.out)
		r.apply(s.From)
	}
}

func (r *ideal) apply(id ring.ID) {
	r.record(id, r.machines[id])
	for i := range r.out.Sends {
		s := &r.out.Sends[i]
		at := r.now + r.span.pick(r.random)
		if link := [2]ring.ID{id, s.To}; r.latest != nil {
			at = max(at, r.latest[link])
			r.latest[link] = at
		}
		r.attempt()
		r.queue.push(at, nil, s)
	}
	for _, alarm := range r.out.Alarms {
		r.after(alarm.After, func() {
			r.machines[id].Timer(alarm.Timer, &r.out)
			r.apply(id)
		})
	}
	r.out.Reset()
}
