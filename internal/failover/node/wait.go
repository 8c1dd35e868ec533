package node

import (
	"slices"

	"ringcat/internal/failover/lease"
)

// A Wait says why the command runs nowhere, as far as a node knows.
type Wait struct {
	Reason Reason
	Since  lease.Time // a wait for an old lease counts apart from those before and after it
	Until  lease.Time // when an old lease ends

	Missing    []string // the members that are out of touch, or the nodes that hold a first start back
	Needed, Of int      // how many make a majority, of how many members
}

// A Reason is what a node waits for.
type Reason int

// The reasons for a wait.
const (
	NotWaiting     Reason = iota
	NoMajority            // too few members answer
	NoLeader              // enough answer, but no election succeeds
	OldLease              // the last holder's command may still be running
	NoRunner              // none of the members that answer can run the command
	NotAdmitted           // this node is not a member
	FirstStartHeld        // nodes answer that may belong to another cluster
	Electing              // a majority has just come together
)

// Waiting reports whether this node waits, and why. The pause before a restart is no wait.
func (n *Node) Waiting() (Wait, bool) {
	wait := n.wait
	if wait.Reason == NotWaiting || n.Leaving() {
		return Wait{}, false
	}
	wait.Needed = n.majority()
	wait.Of = len(n.members)
	wait.Missing = n.allBut(n.Up())
	if wait.Reason == FirstStartHeld {
		wait.Missing = namesWhere(n.peers, n.objects)
	}
	return wait, true
}

func (n *Node) updateWait() {
	reason, until := n.reasonToWait()
	was := n.wait.Reason
	// A majority that has just come together is not to blame for having no leader.
	if reason != NoLeader {
		n.leaderDue = Never
	} else if was != NotWaiting && was != OldLease {
		n.leaderDue = min(n.leaderDue, n.now+n.electionTimeout())
		if !n.reached(n.leaderDue) {
			if was == NoMajority {
				n.wait.Reason = Electing
			}
			return
		}
	}
	if was == NotWaiting || (was == OldLease) != (reason == OldLease) {
		n.wait.Since = n.now
	}
	n.wait.Reason = reason
	n.wait.Until = until
}

func (n *Node) reasonToWait() (Reason, lease.Time) {
	e := &n.election
	switch {
	case n.holding != nil || n.holdingPeer() != nil:
		return NotWaiting, 0
	case n.leadership != nil:
		return n.leadership.reason, n.leadership.until
	case e.leader != nil:
		return e.reason, e.until
	case !n.isSeated():
		return NotAdmitted, 0
	case n.state.isFounder() && slices.ContainsFunc(n.peers, n.objects):
		return FirstStartHeld, 0
	case len(n.Up()) < n.majority():
		return NoMajority, 0
	case n.now < e.notBefore:
		return OldLease, n.memory.Expiry(n.state.lastGrant().Lease)
	default:
		return NoLeader, 0
	}
}
