package node

import (
	"errors"
	"fmt"
	"time"

	"ringcat/internal/failover/lease"
)

// An overlap needs a rare run of bad luck. So the world also checks the steps of
// the argument in package lease, which a faulty node breaks far more often.

var errOverlap = errors.New("two at once")

// checkStart wants every earlier command to be dead, and the term to have grown.
func (m *machine) checkStart(term uint64) {
	for _, other := range m.machines {
		if other.command != nil {
			m.breaks(fmt.Errorf("%w: node %d starts while node %d still runs", errOverlap, m.id, other.id))
		}
	}
	// A host that has crashed might as well have been cut off, with its command alive.
	if m.now < m.permitted {
		m.breaks(fmt.Errorf("node %d starts, and the last command may live until %v", m.id, m.permitted))
	}
	if len(m.starts) > 0 && term <= m.starts[len(m.starts)-1].term {
		m.breaks(fmt.Errorf("the term did not grow: %d after %+v", term, m.starts))
	}
}

// checkPermit wants a majority to remember the round that a permit counts from.
func (m *machine) checkPermit(permit lease.Permit) {
	length := m.node.Lease
	m.permitted = m.trueTime(permit.KillAt) + time.Duration(killLatency*float64(length))

	const rounding = time.Microsecond
	sent := m.trueTime(permit.KillAt - lease.Confirmed(0, length).KillAt)
	witnesses := 0
	for _, other := range m.machines {
		// A node that is down will count from its next start.
		if other.node == nil || other.lastRound() > sent-rounding {
			witnesses++
		}
	}
	if witnesses < m.node.majority() {
		m.breaks(fmt.Errorf("node %d has a permit from %v, and only %d nodes know of a round since", m.id, sent, witnesses))
	}
}

// lastRound is the true time of the last round that this machine's node knows of.
func (m *machine) lastRound() time.Duration {
	now := m.clock()
	return m.trueTime(now - m.node.witness.Silence(now))
}
