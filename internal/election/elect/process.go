package elect

import (
	"cmp"
	"slices"

	"ringcat/internal/cluster"
)

// A Process gives any machine its patience, retries and deadline. It is as pure
// as the machine: each Send that comes out is one attempt, to be answered with
// Attempted.
//
// After Done or Failure the process has ended and takes no more events.
type Process struct {
	env     *Env
	machine Machine
	inner   Effects // of the machine
	outbox
	confirmation

	decision    *Decision
	saved, done bool
}

const deadline Purpose = "deadline"

// NewProcess makes the three layers of one node.
func NewProcess(algorithm *Algorithm, mode *Mode, env *Env, self cluster.ID) *Process {
	machine := mode.Wrap(algorithm.New(env, self), algorithm.Links, env, self)
	return &Process{env: env, machine: machine, outbox: outbox{env: env, self: self, peers: map[cluster.ID]*peer{}}}
}

// Start begins the node's clock, and wakes the machine. If an earlier process
// of this node left an Effects.Note, the caller passes it; otherwise nil.
func (p *Process) Start(note *Message, out *Effects) {
	out.Alarms = append(out.Alarms,
		Alarm{Timer{Purpose: Settled}, p.env.Wait},
		Alarm{Timer{Purpose: deadline}, p.env.Deadline})
	if note != nil {
		p.machine.Restarted(*note, &p.inner)
	}
	p.machine.Wake(&p.inner)
	p.apply(out)
}

// Receive hands the machine a message.
func (p *Process) Receive(m Message, out *Effects) {
	p.see(m)
	if m.Kind == won {
		p.apply(out)
		return
	}
	if p.done && !p.isWinnerBack(m) {
		// A line may be of the next run, but a C that names this node cannot. If a
		// repeat of it were turned down, it would overtake the C that this node passes on.
		out.Reject = m.Kind != KindC
		return
	}
	if m.From != cluster.Nobody {
		p.heardFrom(m.From)
	}
	p.machine.Receive(m, &p.inner)
	p.apply(out)
}

// Attempted reports how the attempt under way to a peer ended.
func (p *Process) Attempted(to cluster.ID, o Outcome, out *Effects) {
	if s, result, resolved := p.endAttempt(to, o, out); resolved {
		if s.TellsResult && o != Delivered {
			p.missed.add(to)
		}
		if s.Kind != won { // the machine did not send it, and its receiver may have left
			p.machine.Resolved(s, result, &p.inner)
		}
	}
	p.apply(out)
}

// Timer fires an alarm that the process asked for.
func (p *Process) Timer(t Timer, out *Effects) {
	switch t.Purpose {
	case deadline:
		p.fail(p.atDeadline(), out)
		return
	case noConfirmation:
		p.failForWinner(out)
		return
	case retry:
		p.schedule(cluster.ID(t.N))
	case Settled:
		p.settled = true
		p.machine.Timer(t, &p.inner)
	default:
		p.machine.Timer(t, &p.inner)
	}
	p.apply(out)
}

// State is the machine's.
func (p *Process) State() State { return p.machine.State() }

// Awaits says what holds the node up.
func (p *Process) Awaits() Explanation {
	if p.awaited {
		return explain("%s to confirm that it has won", p.decision.Coordinator)
	}
	if why, stuck := p.obstacle(); stuck {
		return why
	}
	return p.machine.Awaits()
}

func (p *Process) atDeadline() *Explanation {
	why := p.machine.Awaits()
	if len(p.gone) > 0 {
		why = explain("%s, which stopped listening", p.gone...)
	}
	why.Phrase = "at the deadline, still waiting for " + why.Phrase
	return &why
}

// apply carries out what the machine asked for, and passes the rest up.
func (p *Process) apply(out *Effects) {
	in := &p.inner
	defer in.Reset()
	out.Steps = append(out.Steps, in.Steps...)
	out.Alarms = append(out.Alarms, in.Alarms...)
	out.Note = in.Note
	out.Reject = in.Reject
	out.Decision = in.Decision
	out.Attendance = in.Attendance
	out.Cut = in.Cut
	out.Save = in.Save

	p.decision = cmp.Or(p.decision, in.Decision)
	p.saved = p.saved || in.Save != nil
	p.done = p.done || in.Done
	if in.Failure != nil {
		p.fail(in.Failure, out)
		return
	}

	needless := func(s Send) bool {
		return s.Kind == in.Withdraw || p.decision != nil && !s.Kind.SendAfterDecision
	}
	if in.Withdraw != nil || in.Decision != nil {
		p.withdraw(needless)
	}
	p.confirm(in)
	p.enqueue(slices.DeleteFunc(in.Sends, needless))
	p.beginAttempts(out)
	finished := p.done && p.queued == 0
	if finished && p.doubtsWinner(false) {
		p.awaitConfirmation(out)
		return
	}
	out.Done = finished
}

// fail ends the process. One that has saved has succeeded, if the winner knows.
func (p *Process) fail(why *Explanation, out *Effects) {
	switch {
	case p.doubtsWinner(true):
		p.failForWinner(out)
	case p.saved:
		out.Done = true
	default:
		out.Failure = why
	}
}
