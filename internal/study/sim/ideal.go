package sim

import (
	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
)

// ideal is the textbook's world: every node listens for ever, every message
// arrives once, and nobody is ever settled or past a deadline.
type ideal struct {
	*world
	machines []elect.Machine
	// lastArrival keeps each link in order. It is nil if the delays are all
	// equal, or if messages may overtake.
	lastArrival map[link]Time
}

type link struct{ from, to cluster.ID }

func runIdeal(w *world) {
	r := &ideal{world: w, machines: make([]elect.Machine, w.size())}
	if w.span.From != w.span.To && !w.Reorder {
		r.lastArrival = map[link]Time{}
	}
	for id := range cluster.ID(w.size()) {
		r.machines[id] = r.newMachine(id)
		if w.Wakes == nil {
			r.wake(id)
		}
	}
	for _, wake := range w.Wakes {
		w.after(wake.At, func() { r.wake(wake.Node) })
	}
	var e event
	for w.next(&e) {
		if e.action != nil {
			e.action()
		} else {
			r.deliver(&e.Send)
		}
	}
	r.explainWaiting()
}

// newMachine leaves out a snapshot mode that sends nothing, unless a hook would
// show it. It changes no count, and would take much of a large run's memory.
func (r *ideal) newMachine(id cluster.ID) elect.Machine {
	machine := r.Algorithm.New(r.env, id)
	if r.Mode == elect.Announce && r.hooks.Event == nil && r.hooks.Saved == nil {
		return machine
	}
	return r.Mode.Wrap(machine, r.Algorithm.Links, r.env, id)
}

func (r *ideal) wake(id cluster.ID) {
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

func (r *ideal) apply(id cluster.ID) {
	r.record(id, r.machines[id])
	for i := range r.out.Sends {
		s := &r.out.Sends[i]
		r.countAttempt()
		r.queue.push(r.arrival(link{id, s.To}), nil, s)
	}
	for _, alarm := range r.out.Alarms {
		r.after(alarm.After, func() {
			r.machines[id].Timer(alarm.Timer, &r.out)
			r.apply(id)
		})
	}
	r.out.Reset()
}

// arrival picks the time at which a message that is sent now arrives.
func (r *ideal) arrival(l link) Time {
	at := r.now + pick(r.span, r.random)
	if r.lastArrival != nil {
		at = max(at, r.lastArrival[l])
		r.lastArrival[l] = at
	}
	return at
}

func (r *ideal) explainWaiting() {
	for id, fate := range r.Fates {
		if fate.End == Waiting && len(r.Reasons) < mostReasons {
			why := r.machines[id].Awaits()
			why.Phrase = "still waiting for " + why.Phrase
			r.explain(cluster.ID(id), why)
		}
	}
}
