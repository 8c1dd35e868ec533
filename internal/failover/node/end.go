package node

import (
	"time"

	"ringcat/internal/failover/lease"
)

// An Exit is the news that the command has exited by itself.
//
// It passes from line to line and is never saved. So only the nodes that are up
// at the time hear of it, and a host that was down for the end of one run cannot
// take that for the end of the next.
type Exit struct {
	Term   uint64        `json:"term"`
	Holder ID            `json:"holder"`
	Status int           `json:"status"`
	Pause  time.Duration `json:"pause,omitempty"` // before the restart, or 0 if the job is over
	Ago    time.Duration `json:"ago"`
}

func (e *Exit) endsJob() bool { return e.Pause == 0 }

// A timedExit is an Exit, placed on this node's clock.
type timedExit struct {
	Exit
	at lease.Time
}

// finished reports whether the job is over.
func (n *Node) finished() bool { return n.exit != nil && n.exit.endsJob() }

// noteExit takes in an exit, unless it is of an earlier run or the command has
// been granted again since.
func (n *Node) noteExit(report Exit) {
	known := n.exit != nil && report.Term <= n.exit.Term
	grantedAgain := report.Term < max(n.state.lastGrant().Term, n.newest.Term)
	ofAnEarlierRun := report.endsJob() && report.Term <= n.stoppedAtStart
	if n.finished() || known || grantedAgain || ofAnEarlierRun {
		return
	}
	n.exit = &timedExit{report, n.now - report.Ago}
	if !n.finished() {
		return
	}
	n.learnOf(report.Holder, report.Term)
	n.withdraw()
}

func (n *Node) leave() {
	if n.leaving {
		return
	}
	n.leaving = true
	n.letGo()
	n.tellEveryone()
}

// fail ends this node for a fault of its own.
func (n *Node) fail(err error) {
	if n.failure == nil {
		n.failure = err
	}
	n.withdraw()
	n.leave()
	n.wakeAt(n.now)
}

// withdraw ends this node's part in Raft. Messages that wait are dropped, as
// they may depend on a state that could not be saved.
func (n *Node) withdraw() {
	n.withdrawn = true
	n.leadership = nil
	for id := range n.peers {
		n.peers[id].queued = nil
	}
	n.tellEveryone()
}

// considerEnding ends a node that has finished or is leaving, once its command
// is dead and the others have been told.
func (n *Node) considerEnding() {
	ending := n.leaving || n.finished()
	if !ending || n.holding != nil {
		return
	}
	n.save()
	if n.leaving {
		n.leaveBy = min(n.leaveBy, n.now+leaveTimeout)
	}
	n.done = n.reached(n.leaveBy) || (n.leadership == nil && !n.owesNews())
	if n.done {
		n.announce()
	}
}

// owesNews reports whether some peer is still worth waiting for.
func (n *Node) owesNews() bool {
	for id := range n.others {
		if n.owesNewsTo(id) {
			return true
		}
	}
	return false
}

func (n *Node) owesNewsTo(id ID) bool {
	p := &n.peers[id]
	if p.news == delivered || p.finished {
		return false
	}
	if !n.finished() {
		return n.isAvailable(id)
	}
	// A node that misses the end will wait in vain, so it gets a second chance:
	// a lease if it was up, and otherwise the time that a late start may take.
	limit := lateStart
	if p.heard+n.Lease > n.exit.at && !p.leaving {
		limit = max(limit, n.Lease)
	}
	return !n.reached(n.exit.at + limit)
}
