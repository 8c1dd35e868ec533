package node

import (
	"cmp"

	"go.etcd.io/raft/v3"

	"ringcat/internal/failover/lease"
)

// A leadership is one spell as Raft's leader.
type leadership struct {
	since         lease.Time
	nextHeartbeat lease.Time
	confirmed     lease.Time // when the last round was sent that a majority has confirmed

	proposed   bool // a grant is in the log, and not yet committed
	proposedAt lease.Time

	successor  *peer // the node that has been offered the leadership, or nil
	offerUntil lease.Time

	// Why no grant can be made, and until when.
	reason Reason
	until  lease.Time

	errands []*errand
}

func (n *Node) changeRole(role raft.StateType) {
	leads := role == raft.StateLeader
	if leads && n.leadership == nil {
		n.leadership = &leadership{since: n.now, nextHeartbeat: n.now + n.heartbeatInterval(), confirmed: longAgo}
		n.election.leader = nil
		n.election.resultDue = n.now
		n.wakeAt(n.now) // this host's requests have a leader again
	}
	if !leads && n.leadership != nil {
		n.endLeadership()
		if n.holding == nil {
			n.awaitResult() // another node is standing, and nothing is lost by letting it win
		}
	}
}

// resign steps down without waiting for Raft to notice that it should.
func (n *Node) resign() {
	n.restartRaft()
	n.endLeadership()
}

func (n *Node) endLeadership() {
	n.leadership = nil
	n.election.notBefore = n.now
	n.loseLeader()
	n.postponeCampaign()
	n.wakeAt(n.election.campaignAt)
	n.tellEveryone()
}

// caughtUp reports whether this leader has applied every entry that any leader
// has committed. Raft ensures that once an entry of its own term is applied.
func (n *Node) caughtUp() bool { return n.state.Applied.RaftTerm == n.state.RaftTerm }

func (n *Node) lead() {
	l := n.leadership
	n.watchFollowers()
	if !n.isSeated() || n.reached(n.majorityHeard()+n.electionTimeout()) {
		n.resign()
		return
	}
	if n.reached(l.nextHeartbeat) {
		l.nextHeartbeat = n.now + n.heartbeatInterval()
		n.wakeAt(l.nextHeartbeat)
		n.raft.Tick()
		n.sendRound()
	}
	n.runErrands()
	n.fillVacancy()
}

// fillVacancy moves the leadership to the node that should run the command. If
// that is this node, it proposes a grant as soon as one is safe.
func (n *Node) fillVacancy() {
	l := n.leadership
	if n.holding != nil || l.proposed || n.awaitsSuccessor() || n.state.rosterMayChange() {
		return
	}
	choice, decided := n.choose()
	switch {
	case !decided:
	case choice == n.self:
		n.proposeWhenSafe()
	case !n.caughtUp():
	case choice != nil:
		n.offer(choice)
	case n.leaving:
		n.resign()
	default:
		n.explain(NoRunner, 0)
	}
}

// explain tells the followers why the command is not running, if that has changed.
func (n *Node) explain(reason Reason, until lease.Time) {
	l := n.leadership
	if reason != l.reason && reason != NotWaiting {
		n.tellEveryone()
	}
	l.reason = reason
	l.until = until
}

func (n *Node) offer(successor *peer) {
	n.leadership.successor = successor
	n.leadership.offerUntil = n.now + n.offerTimeout()
	n.raft.TransferLeader(successor.id)
	// A successor that lacks entries is sent them when it answers a heartbeat.
	successor.probe = true
	n.leadership.nextHeartbeat = min(n.leadership.nextHeartbeat, n.now+stagger)
	n.wakeAt(n.leadership.nextHeartbeat)
}

// recordOffer records an offer that has been sent, or that could not be.
func (n *Node) recordOffer(to *peer) {
	to.offeredAt = n.now
	to.offeredAfter = n.newest.Term
}

// awaitsSuccessor reports whether an offer is open, and withdraws one that has failed.
func (n *Node) awaitsSuccessor() bool {
	l := n.leadership
	if l.successor == nil {
		return false
	}
	if n.isAvailable(l.successor) && !n.reached(l.offerUntil) {
		return true
	}
	n.recordOffer(l.successor)
	l.successor = nil
	n.raft.TransferLeader(n.state.ID) // this cancels the transfer
	return false
}

// proposeWhenSafe proposes a grant once the last one's command is surely dead, and
// any pause after it is over. A leader's log has every grant that was committed, and
// every earlier command was dead before the last grant in it was proposed.
func (n *Node) proposeWhenSafe() {
	last := n.state.lastGrant()
	if expiry := n.memory.Expiry(last.Lease); last.Term > n.state.Stopped && !n.reached(expiry) {
		n.explain(OldLease, expiry)
		return
	}
	n.explain(NotWaiting, 0)
	grant := Grant{Term: n.lastTerm + 1, Holder: n.Self, Lease: n.Lease, Cluster: cmp.Or(last.Cluster, n.state.Serial)}
	if n.newest.Term == 0 {
		// The state files may be new, or old copies. The calendar outruns the terms that they lack.
		grant.Term = max(grant.Term, uint64(max(0, n.host.Date().UnixMilli())))
	}
	if run := n.state.LastRun; run.Term == last.Term && run.Rest > 0 {
		if !n.reached(n.runEnded + run.Rest) {
			return
		}
		grant.Pause = run.Rest
	}
	if n.wasLost(last) {
		grant.Lost = last.Holder
	}
	n.memory.Saw(n.now)
	n.leadership.proposedAt = n.now
	n.leadership.proposed = n.raft.Propose(grant.proposal()) == nil
}

// wasLost reports whether a grant's command was cut short, and not by anybody's plan.
func (n *Node) wasLost(grant Grant) bool {
	if grant.Term <= n.state.LastRun.Term || grant.Term == n.handover.Term {
		return false
	}
	// One that was stopped before this node started belongs to a job that was given up.
	return grant.Term > n.state.Stopped || grant.Term == n.newest.Term
}

// apply acts on a committed entry. A node takes up only the grant that it
// proposed in its present leadership, never one of its own that it finds in the
// log. That is why no term is started twice.
func (n *Node) apply(entry Entry) {
	if entry.Roster != nil {
		n.raft.ApplyConfChange(entry.Roster.confChange())
	}
	l := n.leadership
	if l == nil || entry.RaftTerm != n.state.RaftTerm {
		return
	}
	if entry.Grant.Term != 0 {
		l.proposed = false
		n.hold(entry.Grant, l.proposedAt)
	}
	if n.holding != nil {
		l.nextHeartbeat = n.now // the command may need a round at once
	}
}
