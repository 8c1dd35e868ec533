package elect

import (
	"slices"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// A Snapshot is what a node saves.
type Snapshot struct {
	Decision
	State    State
	Channels []Channel // only Chandy-Lamport records these
}

// A Channel is the messages that were in flight from one node at the cut.
type Channel struct {
	From     cluster.ID
	Messages []Message
}

// A policy is the part of a snapshot mode that differs from the others.
type policy interface {
	// lead starts the snapshot at the coordinator.
	lead(absent []cluster.ID, out *Effects)
	// intercept sees each message first, and reports whether it was the mode's own.
	intercept(m Message, out *Effects) bool
	// ready gives the snapshot, less its decision, once it is whole.
	ready() *Snapshot
	awaits() Explanation
}

// saver wraps a machine and keeps its node alive until the snapshot is saved.
type saver struct {
	Machine
	base     base
	policy   policy
	own      *Kind // the mode's message
	decision *Decision
	done     bool
	saved    bool
}

func (s *saver) Wake(out *Effects) {
	s.Machine.Wake(out)
	s.after(out)
}

func (s *saver) Receive(m Message, out *Effects) {
	if !s.policy.intercept(m, out) {
		s.Machine.Receive(m, out)
	}
	s.after(out)
}

func (s *saver) Resolved(send Send, o Outcome, out *Effects) {
	if send.Kind != s.own {
		s.Machine.Resolved(send, o, out)
	}
	s.after(out)
}

func (s *saver) Timer(t Timer, out *Effects) {
	s.Machine.Timer(t, out)
	s.after(out)
}

// after looks at what the machine did, and saves when the time has come.
func (s *saver) after(out *Effects) {
	if out.Decision != nil {
		s.decision = out.Decision
	}
	if out.Attendance != nil && s.decision.Coordinator == s.base.self {
		s.policy.lead(out.Attendance.Absent, out)
	}
	if s.decision != nil && !s.saved {
		s.saveIfReady(out)
	}
	s.done = s.done || out.Done
	out.Done = s.done && s.saved
}

func (s *saver) saveIfReady(out *Effects) {
	out.Save = s.policy.ready()
	if out.Save == nil {
		return
	}
	s.saved = true
	out.Save.Decision = *s.decision
	if s.own != Marker { // markers make their cut earlier
		out.Cut = true
	}
}

func (s *saver) Awaits() Explanation {
	if s.decision == nil || s.saved {
		return s.Machine.Awaits()
	}
	return s.policy.awaits()
}

// onOrder saves when the coordinator says so. Messages in flight are not
// recorded, so the cut is consistent only if nothing else is being sent.
type onOrder struct {
	saver
	ordered   []cluster.ID // who gave an order; it counts once that node has won
	always    bool         // the decision is the order: in announce mode, or if the order is lost
	restarted bool
}

const orderLost Purpose = "order lost"

var saveOrder = &Kind{Word: "SAVE", SendAfterDecision: true}

func newOnOrder(m Machine, _ Links, env *Env, self cluster.ID) Machine {
	o := &onOrder{}
	o.saver = saver{Machine: m, base: newBase(env, self), policy: o, own: saveOrder}
	return o
}

func newOnAnnounce(m Machine, links Links, env *Env, self cluster.ID) Machine {
	o := newOnOrder(m, links, env, self).(*onOrder)
	o.always = true
	return o
}

func (o *onOrder) Restarted(note Message, out *Effects) {
	o.restarted = true
	o.saver.Restarted(note, out)
}

// Receive limits how long a restarted node waits for its order. The order can
// overtake the C, so the earlier process may have taken it, and it comes only once.
func (o *onOrder) Receive(m Message, out *Effects) {
	o.saver.Receive(m, out)
	if o.restarted && out.Decision != nil && !o.saved {
		twiceRound := time.Duration(2*o.base.Size()) * o.base.Hop
		out.Alarms = append(out.Alarms, Alarm{Timer{Purpose: orderLost}, twiceRound})
	}
}

func (o *onOrder) Timer(t Timer, out *Effects) {
	if t.Purpose != orderLost {
		o.saver.Timer(t, out)
		return
	}
	o.always = true
	o.after(out)
}

func (o *onOrder) lead(absent []cluster.ID, out *Effects) {
	if o.always {
		return
	}
	o.ordered = append(o.ordered, o.base.self)
	_, others := Mesh.channels(&o.base.Topology, ring.ListOf(&o.base.Topology, absent), o.base.self)
	for _, id := range others {
		o.base.send(id, Message{Kind: saveOrder}, out)
	}
}

func (o *onOrder) intercept(m Message, _ *Effects) bool {
	if m.Kind == saveOrder && !slices.Contains(o.ordered, m.From) {
		o.ordered = append(o.ordered, m.From)
	}
	return m.Kind == saveOrder
}

func (o *onOrder) ready() *Snapshot {
	if !o.always && !slices.Contains(o.ordered, o.decision.Coordinator) {
		return nil
	}
	return &Snapshot{State: o.State()}
}

func (o *onOrder) awaits() Explanation {
	return explain("the order to save from %s", o.decision.Coordinator)
}
