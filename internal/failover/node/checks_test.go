package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ringcat/internal/failover/lease"
)

// An overlap needs a rare run of bad luck. So the world also checks the steps of
// the argument in package lease, which a faulty node breaks far more often.

var (
	errOverlap  = errors.New("two at once")
	errTooEarly = errors.New("a start within the last permit")
	errOldTerm  = errors.New("the term did not grow")
	errForgot   = errors.New("a majority knows nothing of the last round")
	errUntrue   = errors.New("an answer is not true")
)

// checkStart wants every earlier command to be dead, and the term to have grown.
func (m *machine) checkStart(term uint64) {
	for _, other := range m.machines {
		if other.command != nil {
			m.breaks(fmt.Errorf("%w: %s starts while %s still runs", errOverlap, m.name, other.name))
		}
	}
	// A host that has crashed might as well have been cut off, with its command alive.
	if m.now < m.permitted {
		m.breaks(fmt.Errorf("%w: %s starts, and the last command may live until %v", errTooEarly, m.name, m.permitted))
	}
	if len(m.starts) > 0 && term <= m.starts[len(m.starts)-1].term {
		m.breaks(fmt.Errorf("%w: %d after %v", errOldTerm, term, m.starts))
	}
	if m.witness {
		m.breaks(errors.New("the witness " + m.name + " starts the command"))
	}
}

func (m *machine) checkPermit(permit lease.Permit) {
	length := m.node.Lease
	m.permitted = m.trueTime(permit.KillAt) + time.Duration(killLatency*float64(length))
	m.lastRound = m.trueTime(permit.KillAt - lease.Confirmed(0, length).KillAt)
	m.checkMemories()
}

// checkMemories wants every majority of this node's members to have one who
// remembers the round that the last permit counts from.
func (m *machine) checkMemories() {
	longestSilence := time.Duration(float64(m.now-m.lastRound)*(1+lease.MaxDrift)) + time.Microsecond
	ignorant := 0
	for _, p := range m.node.members {
		// A node that is down will count from its next start.
		other := m.named(p.Name)
		if other.node != nil && other.node.memory.Silence(other.clock()) > longestSilence {
			ignorant++
		}
	}
	if ignorant >= m.node.majority() && m.now < m.permitted {
		m.breaks(fmt.Errorf("%w: it was at %v, and %d of %s's members missed it", errForgot, m.lastRound, ignorant, m.name))
	}
}

// checkAnswer wants an answer to have been true at some time since its question.
func (w *world) checkAnswer(q *question, answer Answer) {
	status := answer.Status
	ranThere := func(c *command) bool {
		return c.host.name == status.Holder && c.goneAt >= q.at && (q.Kind == AskMove || c.term == status.Term)
	}
	hasMembers := func(m *machine) bool { return m.disk != nil && slices.Equal(m.disk.Applied.Roster.members(), q.Nodes) }
	isTrue := true
	switch {
	case answer.Refusal != "":
	case q.Kind == AskApply:
		isTrue = len(status.Down) > 0 || slices.ContainsFunc(w.machines, hasMembers) // one that is down may yet apply for a seat
	case q.Kind == AskMove:
		isTrue = slices.ContainsFunc(w.starts, ranThere) && (q.To == "" || q.To == status.Holder)
	case status.Confirmed:
		isTrue = slices.ContainsFunc(w.starts, ranThere)
	}
	if !isTrue {
		w.breaks(fmt.Errorf("%w: %+v at %v gave %+v", errUntrue, q.Request, q.at, answer))
	}
}
