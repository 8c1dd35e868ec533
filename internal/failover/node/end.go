package node

import (
	"errors"
	"slices"

	"ringcat/internal/failover/lease"
)

// An ending says how far a node is on its way out.
type ending struct {
	finished  bool // the job is over
	leaving   bool
	stayUntil lease.Time // a node that leaves keeps voting until then
	leaveBy   lease.Time
	removedAt lease.Time // when it learned that it is no longer a member
	withdrawn bool       // it takes no more part in Raft
	done      bool
	failure   error
}

// The results of a node that has done nothing wrong, and has no status.
var (
	ErrLeft    = errors.New("this node has left")
	ErrRemoved = errors.New("this node has been removed from the members")
)

// Done reports whether the node has ended. Result then says how.
func (n *Node) Done() bool { return n.done }

// Result is the command's exit status, or the reason that the node has none.
func (n *Node) Result() (status int, err error) {
	if n.finished {
		return n.state.LastRun.Status, n.failure
	}
	if n.failure != nil {
		return 0, n.failure
	}
	return 0, ErrLeft
}

// Leaving reports whether the node is on its way out, for any reason.
func (n *Node) Leaving() bool { return n.leaving || n.withdrawn }

// isDeparting reports whether the node is on its way out, and has no lease to keep up.
func (n *Node) isDeparting() bool {
	return n.withdrawn || (n.leaving && (n.holding == nil || n.holding.stopping))
}

// Leave takes this node out once its command has had the time to end, and lets
// the others carry on without a wait.
func (n *Node) Leave(now lease.Time) {
	n.handle(now, func() {
		if n.leaving {
			return
		}
		n.leaving = true
		n.stayUntil = now + n.roundTrip()
		if n.holding != nil && n.Restart && !n.holding.draining {
			n.handOver("") // a job, unlike a service, loses its work so far
		}
		n.drain()
		n.tellEveryone()
	})
}

// Abandon takes this node out at once. Its command gets only the permit's grace.
func (n *Node) Abandon(now lease.Time) { n.handle(now, n.abandon) }

func (n *Node) abandon() {
	n.leaving = true
	n.stayUntil = longAgo
	n.letGo()
	n.tellEveryone()
}

// fail ends this node for a fault of its own.
func (n *Node) fail(err error) {
	if n.failure == nil {
		n.failure = err
	}
	n.withdraw()
	n.abandon()
	n.wakeAt(n.now)
}

func (n *Node) learnOfRemoval() { n.removedAt = min(n.removedAt, n.now) }

// watchRemoval ends a node that has been removed. It stays for a moment, since
// members that have yet to hear of that may need its vote.
func (n *Node) watchRemoval() {
	if n.removedAt != Never && !n.withdrawn && n.reached(n.removedAt+leaveTimeout) {
		n.fail(ErrRemoved)
	}
}

// withdraw ends this node's part in Raft. Messages that wait are dropped, as
// they may depend on a state that could not be saved.
func (n *Node) withdraw() {
	n.withdrawn = true
	n.leadership = nil
	for _, p := range n.peers {
		p.queued = nil
	}
	n.tellEveryone()
}

// considerEnding ends a node that has finished or is leaving, once its command
// is dead and the others have been told.
func (n *Node) considerEnding() {
	if !n.Leaving() || n.holding != nil || n.isNeededByHolder() {
		return
	}
	if n.leaving {
		n.leaveBy = min(n.leaveBy, n.now+leaveTimeout)
	}
	if n.finished {
		n.save() // the next run must know of this one, whatever becomes of this node
	}
	n.done = n.reached(n.leaveBy) || (n.leadership == nil && !slices.ContainsFunc(n.others, n.owesNewsTo))
	if n.done {
		n.save()
		n.announce()
		n.dropRequests()
	}
}

// isNeededByHolder reports whether a node that leaves should stay and renew the
// holder's lease. When all hosts are stopped together, the command needs that to end in peace.
func (n *Node) isNeededByHolder() bool {
	holder := n.holdingPeer()
	if holder == nil || n.withdrawn || n.stayUntil == longAgo {
		return false
	}
	n.wakeAt(holder.heard + n.electionTimeout())
	return holder.draining || !n.reached(n.stayUntil)
}

// owesNewsTo reports whether a peer is still worth waiting for.
func (n *Node) owesNewsTo(p *peer) bool {
	// A peer that has finished is still tried once: the receipt for its own news may be lost.
	if p.news == delivered || (p.finished && p.news == missed) {
		return false
	}
	if !n.finished {
		return n.isUp(p) // even one that leaves may be waiting for this node's command to end
	}
	if p.news != missed && !n.reached(n.started+n.probeTimeout()) {
		return true // a node that finished as it started still tries once
	}
	// A node that misses the end will wait in vain, so it gets a second chance:
	// a lease if it was up, and otherwise the time that a late start may take.
	limit := lateStart
	if p.heard+n.Lease > n.runEnded && !p.leaving {
		limit = max(limit, n.Lease)
	}
	return !n.reached(n.runEnded + limit)
}
