package sim

import (
	"errors"
	"math/rand/v2"
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/trace"
)

// An Event is one thing that happened at a node, as a trace would have it.
type Event struct {
	At      Time
	Node    cluster.ID
	What    trace.What
	Peer    cluster.ID // or Nobody
	Message elect.Message
	State   elect.State
}

// Hooks let a caller watch a run. Any may be nil.
type Hooks struct {
	Event func(Event)
	Saved func(cluster.ID, *elect.Snapshot)
	// Continue is asked now and then, with the number of attempts so far.
	Continue func(attempts int64) bool
}

const attemptsPerQuestion = 1 << 16

// ErrStopped reports that the Continue hook said no.
var ErrStopped = errors.New("the run was stopped")

// Run plays the scenario to its end.
func (s *Scenario) Run(hooks Hooks) (*Result, error) {
	w := newWorld(s, hooks)
	if s.Networked() {
		runNetwork(w)
	} else {
		runIdeal(w)
	}
	if w.stopped {
		return nil, ErrStopped
	}
	result := w.Result // a copy, so that the machines and the queue can be freed
	return &result, nil
}

// A world is the clock and the counts, which both ways of running share.
type world struct {
	*Scenario
	Result
	hooks  Hooks
	env    *elect.Env
	span   Span // of a delivery
	random *rand.Rand
	theory theory
	widths elect.Widths

	now      Time
	queue    queue
	out      elect.Effects
	states   []elect.State // as last told to the Event hook
	attempts int64
	stopped  bool
}

func newWorld(s *Scenario, hooks Hooks) *world {
	w := &world{
		Scenario: s,
		hooks:    hooks,
		env:      s.Env(),
		span:     s.delay(),
		random:   forRun.of(s.Seed),
		theory:   theoryOf(s.Algorithm),
		widths:   s.widths(),
	}
	w.Fates = slices.Repeat([]Fate{{Coordinator: cluster.Nobody}}, s.size())
	for _, kind := range slices.Concat(s.Algorithm.Kinds, s.Mode.Kinds) {
		w.Kinds = append(w.Kinds, Count{Kind: kind})
	}
	if hooks.Event != nil {
		w.states = slices.Repeat([]elect.State{elect.Asleep}, s.size())
	}
	return w
}

func (w *world) after(delay Time, action func()) { w.queue.push(w.now+delay, action, &elect.Send{}) }

// next moves the clock to the next event, and puts that in e.
func (w *world) next(e *event) bool {
	if w.stopped || !w.queue.pop(e) {
		return false
	}
	w.now = e.at
	return true
}

func (w *world) countAttempt() {
	w.attempts++
	if w.attempts%attemptsPerQuestion != 0 || w.hooks.Continue == nil {
		return
	}
	if !w.hooks.Continue(w.attempts) {
		w.stopped = true
	}
}

// count adds a message to the result.
func (w *world) count(m *elect.Message) {
	count := w.countOf(m.Kind)
	if count.Messages == 0 || m.List != nil {
		count.bits = m.Bits(w.widths)
	}
	count.Messages++
	w.Messages++
	w.Bits += int64(count.bits)
	if m.ID == m.From && w.theory.stage != nil {
		w.countCandidate(w.theory.stage(m))
	}
}

// countOf adds a kind that repairs a fault to the result only once it occurs.
func (w *world) countOf(kind *elect.Kind) *Count {
	for i := range w.Kinds {
		if w.Kinds[i].Kind == kind {
			return &w.Kinds[i]
		}
	}
	w.Kinds = append(w.Kinds, Count{Kind: kind})
	return &w.Kinds[len(w.Kinds)-1]
}

func (w *world) countCandidate(stage int) {
	if stage == 0 {
		return
	}
	for len(w.Entered) < stage {
		w.Entered = append(w.Entered, 0)
	}
	w.Entered[stage-1]++
}

func (w *world) arrived(s *elect.Send) {
	w.Time = w.now
	if w.hooks.Event != nil {
		w.tell(Event{Node: s.To, What: trace.Receive, Peer: s.From, Message: s.Message})
	}
}

// tell gives an event to the Event hook, if there is one.
func (w *world) tell(e Event) {
	if w.hooks.Event != nil {
		e.At = w.now
		w.hooks.Event(e)
	}
}

// record notes the step that a node has just taken, whose effects are in w.out.
func (w *world) record(id cluster.ID, node interface{ State() elect.State }) {
	out := &w.out
	if w.hooks.Event != nil {
		w.tellStep(id, node.State())
	}
	if out.Decision != nil {
		w.decide(id, out.Decision.Coordinator)
	}
	if out.Save != nil && w.hooks.Saved != nil {
		w.hooks.Saved(id, out.Save)
	}
	switch {
	case out.Failure != nil:
		w.explain(id, *out.Failure)
		if w.CoordinatorOnly {
			w.blamed = append(w.blamed, out.Failure.Nodes...)
		}
		w.end(id, GaveUp)
		w.tell(Event{Node: id, What: trace.GiveUp, Peer: cluster.Nobody})
	case out.Done:
		w.end(id, Finished)
	}
}

func (w *world) decide(id, coordinator cluster.ID) {
	fate := &w.Fates[id]
	if fate.Coordinator == cluster.Nobody {
		w.Decided = w.now
	} else {
		w.earlier = append(w.earlier, fate.Coordinator)
	}
	fate.Coordinator = coordinator
}

// tellStep gives the events of a step. The saved state includes what the machine
// sent in that step, so the cut comes after those messages and before the mode's own.
func (w *world) tellStep(id cluster.ID, state elect.State) {
	if state != w.states[id] {
		w.states[id] = state
		w.tell(Event{Node: id, What: trace.Become, Peer: cluster.Nobody, State: state})
	}
	if w.out.Decision != nil {
		w.tell(Event{Node: id, What: trace.Decide, Peer: w.out.Decision.Coordinator})
	}
	cut := w.out.Cut
	for _, s := range w.out.Sends {
		if cut && slices.Contains(w.Mode.Kinds, s.Kind) {
			cut = false
			w.tell(Event{Node: id, What: trace.Cut, Peer: cluster.Nobody})
		}
		w.tell(Event{Node: id, What: trace.Send, Peer: s.To, Message: s.Message})
	}
	if cut {
		w.tell(Event{Node: id, What: trace.Cut, Peer: cluster.Nobody})
	}
}

func (w *world) end(id cluster.ID, how End) {
	if w.Fates[id].End == Waiting {
		w.Fates[id].End = how
		w.Ended = w.now
	}
}

func (w *world) explain(id cluster.ID, why elect.Explanation) {
	if len(w.Reasons) < mostReasons {
		w.Reasons = append(w.Reasons, Reason{id, why})
	}
}
