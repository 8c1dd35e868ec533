package sim

import (
	"errors"
	"math/rand/v2"
	"slices"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/trace"
)

// A Result is what happened in a run.
type Result struct {
	Messages int64   // sent; on the network, those that got through
	Failed   int64   // attempts that got no receipt
	Bits     int64   // of payload
	Kinds    []Count // the messages again, by kind
	Time     Time    // of the last delivery
	Ended    Time    // when the last node ended
	Entered  []int   // how many candidates began each stage, if there are stages
	Fates    []Fate  // by node
	Reasons  []Reason

	Decided   Time     // when the last node decided
	Restarted []Moment // the restarts that took place
}

// A Count is the number of messages of one kind.
type Count struct {
	Kind     *elect.Kind
	Messages int64
	bits     int // of each, unless it has a list
}

// A Fate is how a node's run went.
type Fate struct {
	Coordinator ring.ID // Nobody if it did not decide
	End         End
}

// An End is the way in which a node stopped.
type End uint8

// Only without a deadline can a node be left Waiting.
const (
	Waiting End = iota
	Finished
	GaveUp
	Crashed
	Absent
)

// A Reason says why a node did not finish. A Result keeps the first few.
type Reason struct {
	Node ring.ID
	elect.Explanation
}

const mostReasons = 4

// Coordinators lists whom the nodes decided on. More than one is a split.
func (r *Result) Coordinators() (ids []ring.ID) {
	seen := make([]bool, len(r.Fates))
	for _, fate := range r.Fates {
		if id := fate.Coordinator; id != ring.Nobody && !seen[id] {
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids
}

// Left is the number of candidates left after each stage.
func (r *Result) Left() []int {
	if len(r.Entered) == 0 {
		return nil
	}
	return append(slices.Clone(r.Entered[1:]), len(r.Coordinators()))
}

// An Event is one thing that happened at a node, as a trace would have it.
type Event struct {
	At      Time
	Node    ring.ID
	What    trace.What
	Peer    ring.ID // or Nobody
	Message elect.Message
	State   elect.State
}

// Hooks let a caller watch a run. Any may be nil.
type Hooks struct {
	Event func(Event)
	Saved func(ring.ID, *elect.Snapshot)
	// Continue is asked now and then, with the number of attempts so far.
	Continue func(attempts int64) bool
}

// ErrStopped reports that the Continue hook said no.
var ErrStopped = errors.New("the run was stopped")

// Run plays the scenario to its end.
func (s *Scenario) Run(hooks Hooks) (*Result, error) {
	w := &world{Scenario: s, hooks: hooks, env: s.Env(), span: s.delay(), random: forRun.of(s.Seed), theory: theoryOf(s.Algorithm)}
	w.Fates = slices.Repeat([]Fate{{Coordinator: ring.Nobody}}, s.size())
	for _, kind := range slices.Concat(s.Algorithm.Kinds, s.Mode.Kinds) {
		w.Kinds = append(w.Kinds, Count{Kind: kind})
	}
	if hooks.Event != nil {
		w.states = slices.Repeat([]elect.State{elect.Asleep}, s.size())
	}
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

// A world is the clock and the books, which both ways of running share.
type world struct {
	*Scenario
	Result
	hooks  Hooks
	env    *elect.Env
	span   Span
	random *rand.Rand
	theory theory

	now      Time
	queue    queue
	out      elect.Effects
	states   []elect.State // as last told to the Event hook
	attempts int64
	stopped  bool
}

func (w *world) after(delay Time, action func()) { w.queue.push(w.now+delay, action, &elect.Send{}) }

// next moves the clock to the next event.
func (w *world) next(e *event) bool {
	if w.stopped || !w.queue.pop(e) {
		return false
	}
	w.now = e.at
	return true
}

func (w *world) attempt() {
	if w.attempts++; w.attempts%(1<<16) == 0 && w.hooks.Continue != nil && !w.hooks.Continue(w.attempts) {
		w.stopped = true
	}
}

// count books a message that got through.
func (w *world) count(m *elect.Message) {
	w.Messages++
	i := slices.IndexFunc(w.Kinds, func(c Count) bool { return c.Kind == m.Kind })
	if i < 0 { // a kind that repairs a fault is listed only once it occurs
		i = len(w.Kinds)
		w.Kinds = append(w.Kinds, Count{Kind: m.Kind})
	}
	count := &w.Kinds[i]
	if count.Messages++; count.Messages == 1 || m.List != nil {
		count.bits = m.Bits(w.env.Size())
	}
	w.Bits += int64(count.bits)
	if m.ID != m.From || w.theory.stage == nil {
		return
	}
	if stage := w.theory.stage(m); stage > 0 {
		w.Entered = append(w.Entered, make([]int, max(0, stage-len(w.Entered)))...)
		w.Entered[stage-1]++
	}
}

func (w *world) arrived(s *elect.Send) {
	w.Time = w.now
	if w.hooks.Event != nil {
		w.tell(Event{Node: s.To, What: trace.Receive, Peer: s.From, Message: s.Message})
	}
}

func (w *world) tell(e Event) {
	if e.At = w.now; w.hooks.Event != nil {
		w.hooks.Event(e)
	}
}

// record books the step that a node has just taken, whose effects are in w.out.
func (w *world) record(id ring.ID, node interface{ State() elect.State }) {
	out := &w.out
	if w.hooks.Event != nil {
		w.narrate(id, node.State())
	}
	if out.Decision != nil {
		w.Fates[id].Coordinator = out.Decision.Coordinator
		w.Decided = w.now
	}
	if out.Save != nil && w.hooks.Saved != nil {
		w.hooks.Saved(id, out.Save)
	}
	if out.Failure != nil {
		w.explain(id, *out.Failure)
		w.end(id, GaveUp)
		w.tell(Event{Node: id, What: trace.GiveUp, Peer: ring.Nobody})
	} else if out.Done {
		w.end(id, Finished)
	}
}

// narrate tells of a step. The saved state includes what the machine sent in
// that step, so the cut comes after those messages and before the mode's own.
func (w *world) narrate(id ring.ID, state elect.State) {
	if state != w.states[id] {
		w.states[id] = state
		w.tell(Event{Node: id, What: trace.Become, Peer: ring.Nobody, State: state})
	}
	if w.out.Decision != nil {
		w.tell(Event{Node: id, What: trace.Decide, Peer: w.out.Decision.Coordinator})
	}
	cut := w.out.Cut
	for _, s := range w.out.Sends {
		if cut && slices.Contains(w.Mode.Kinds, s.Kind) {
			cut = false
			w.tell(Event{Node: id, What: trace.Cut, Peer: ring.Nobody})
		}
		w.tell(Event{Node: id, What: trace.Send, Peer: s.To, Message: s.Message})
	}
	if cut {
		w.tell(Event{Node: id, What: trace.Cut, Peer: ring.Nobody})
	}
}

func (w *world) end(id ring.ID, how End) {
	if w.Fates[id].End == Waiting {
		w.Fates[id].End, w.Ended = how, w.now
	}
}

func (w *world) explain(id ring.ID, why elect.Explanation) {
	if len(w.Reasons) < mostReasons {
		w.Reasons = append(w.Reasons, Reason{id, why})
	}
}
