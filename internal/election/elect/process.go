package elect

import (
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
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

	decided, saved, done bool
}

const deadline Purpose = "deadline"

// NewProcess makes the three layers of one node.
func NewProcess(algorithm *Algorithm, mode *Mode, env *Env, self cluster.ID) *Process {
	machine := mode.Wrap(algorithm.New(env, self), algorithm.Links, env, self)
	return &Process{env: env, machine: machine, outbox: outbox{env: env, self: self, peers: map[cluster.ID]*peer{}}}
}

// Start begins the node's clock, and wakes the machine. If an earlier process
// of this node left an Effects.Joined, the caller passes it; otherwise nil.
func (p *Process) Start(joined *ring.Line, out *Effects) {
	out.Alarms = append(out.Alarms,
		Alarm{Timer{Purpose: Settled}, p.env.Wait},
		Alarm{Timer{Purpose: deadline}, p.env.Deadline})
	if joined != nil {
		p.machine.Restarted(*joined, &p.inner)
	}
	p.machine.Wake(&p.inner)
	p.apply(out)
}

// Receive hands the machine a message.
func (p *Process) Receive(m Message, out *Effects) {
	if p.done {
		out.Reject = true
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
		p.machine.Resolved(s, result, &p.inner)
	}
	p.apply(out)
}

// Timer fires an alarm that the process asked for.
func (p *Process) Timer(t Timer, out *Effects) {
	switch t.Purpose {
	case deadline:
		p.fail(p.atDeadline(), out)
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
	out.Joined = in.Joined
	out.Reject = in.Reject
	out.Decision = in.Decision
	out.Attendance = in.Attendance
	out.Cut = in.Cut
	out.Save = in.Save

	p.decided = p.decided || in.Decision != nil
	p.saved = p.saved || in.Save != nil
	p.done = p.done || in.Done
	if in.Failure != nil {
		p.fail(in.Failure, out)
		return
	}

	needless := func(s Send) bool {
		return s.Kind == in.Withdraw || p.decided && !s.Kind.SendAfterDecision
	}
	if in.Withdraw != nil || in.Decision != nil {
		p.withdraw(needless)
	}
	p.enqueue(slices.DeleteFunc(in.Sends, needless))
	p.beginAttempts(out)
	out.Done = p.done && p.queued == 0
}

// fail ends the process. One that has saved has succeeded, whatever follows.
func (p *Process) fail(why *Explanation, out *Effects) {
	if p.saved {
		out.Done = true
	} else {
		out.Failure = why
	}
}
