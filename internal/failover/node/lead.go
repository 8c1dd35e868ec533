package node

import (
	"slices"

	"go.etcd.io/raft/v3"

	"ringcat/internal/failover/lease"
)

// A leadership is one spell as Raft's leader.
type leadership struct {
	since         lease.Time
	nextHeartbeat lease.Time
	proposed      bool // a grant is in the log, and not yet committed

	successor  ID // the node that has been offered the leadership, or Nobody
	offerUntil lease.Time
}

func (n *Node) changeRole(role raft.StateType) {
	leads := role == raft.StateLeader
	if leads && n.leadership == nil {
		n.leadership = &leadership{since: n.now, nextHeartbeat: n.now + n.heartbeatInterval(), successor: Nobody}
		n.election.resultDue = n.now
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
	if n.reached(n.majorityHeard() + n.electionTimeout()) {
		n.resign()
		return
	}
	if n.reached(l.nextHeartbeat) {
		l.nextHeartbeat = n.now + n.heartbeatInterval()
		n.wakeAt(l.nextHeartbeat)
		n.raft.Tick()
		n.sendRound()
	}
	if n.holding == nil && !l.proposed {
		n.fillVacancy()
	}
}

// fillVacancy moves the leadership to the node that should run the command. If
// that is this node, it proposes a grant as soon as one is safe.
func (n *Node) fillVacancy() {
	if n.awaitsSuccessor() || !n.caughtUp() {
		return
	}
	choice := n.choose()
	if choice == Nobody {
		return
	}
	switch {
	case choice != n.Self:
		n.offer(choice)
	case n.leaving:
		n.resign()
	case n.reached(n.earliestStart()):
		n.propose()
	}
}

// choose gives the most preferred node that is up and willing, or this node if
// there is none. It gives Nobody while a better one may still answer.
func (n *Node) choose() ID {
	for _, id := range n.preference() {
		if id == n.Self && !n.leaving {
			return id
		}
		if id == n.Self || n.hasHadOffer(id) {
			continue
		}
		if n.isAvailable(id) {
			return id
		}
		if !n.isUp(id) && n.mayStillAnswer(id) {
			return Nobody
		}
	}
	return n.Self
}

// hasHadOffer reports whether a peer was lately offered this vacancy. One offer is
// enough: a node that can reach no majority would take each, and lose each election.
func (n *Node) hasHadOffer(id ID) bool {
	p := &n.peers[id]
	return p.offeredAfter == n.newest.Term && n.now < p.offeredAt+3*n.Lease
}

// mayStillAnswer reports whether a peer that is not known to be up is worth waiting for.
func (n *Node) mayStillAnswer(id ID) bool {
	if n.leaving {
		return false
	}
	if !n.reached(n.started + n.startSkew()) {
		return true
	}
	last := n.state.Applied.Grant
	silentHolder := id == last.Holder && last.Term > n.state.Stopped
	if silentHolder || n.peers[id].failed >= n.leadership.since {
		return false
	}
	return !n.reached(n.leadership.since + n.roundTrip())
}

// preference is the ranking, turned so that it begins with the best choice.
func (n *Node) preference() []ID {
	grant := n.state.Applied.Grant
	place := slices.Index(n.Ranking, grant.Holder)
	if grant.Term > n.state.Stopped && n.peers[grant.Holder].holds == grant.Term {
		// The holder has lost the leadership, but its command can still be saved.
		return slices.Concat([]ID{grant.Holder}, n.Ranking)
	}
	if n.exit == nil || n.exit.Term != grant.Term {
		return n.Ranking
	}
	if n.exit.Status != 0 {
		place++ // each node has its turn at a command that keeps failing
	}
	return slices.Concat(n.Ranking[place:], n.Ranking[:place])
}

func (n *Node) offer(successor ID) {
	n.leadership.successor = successor
	n.leadership.offerUntil = n.now + n.offerTimeout()
	n.raft.TransferLeader(raftID(successor))
	// A successor that lacks entries is sent them when it answers a heartbeat.
	n.leadership.nextHeartbeat = n.now
	n.wakeAt(n.now)
}

// recordOffer records an offer that has been sent, or that could not be.
func (n *Node) recordOffer(to ID) {
	n.peers[to].offeredAt = n.now
	n.peers[to].offeredAfter = n.newest.Term
}

// awaitsSuccessor reports whether an offer is open, and withdraws one that has failed.
func (n *Node) awaitsSuccessor() bool {
	l := n.leadership
	if l.successor == Nobody {
		return false
	}
	if n.isAvailable(l.successor) && !n.reached(l.offerUntil) {
		return true
	}
	n.recordOffer(l.successor)
	l.successor = Nobody
	n.raft.TransferLeader(raftID(n.Self)) // this cancels the transfer
	return false
}

// earliestStart is when the last grant's command is surely dead, and any pause
// after it is over. The leader has caught up, so no later grant can be in use,
// and every earlier command was dead before the last grant was made.
func (n *Node) earliestStart() lease.Time {
	last := n.state.Applied.Grant
	if last.Term > n.state.Stopped {
		return n.expiry(&n.witness, last.Lease)
	}
	if n.exit != nil && n.exit.Term == last.Term {
		return n.exit.at + n.exit.Pause
	}
	return n.now
}

func (n *Node) propose() {
	grant := Grant{Term: n.lastTerm + 1, Holder: n.Self, Lease: n.Lease}
	if n.exit != nil && n.exit.Term == n.state.Applied.Grant.Term {
		grant.Pause = n.exit.Pause
	}
	n.leadership.proposed = n.raft.Propose(encodeGrant(grant)) == nil
}

// apply acts on a committed entry. A node takes up only the grant that it
// proposed in its present leadership, never one of its own that it finds in the
// log. That is why no term is started twice.
func (n *Node) apply(entry Entry) {
	if n.leadership == nil || entry.RaftTerm != n.state.RaftTerm {
		return
	}
	if entry.Grant.Term != 0 {
		n.leadership.proposed = false
		n.hold(entry.Grant)
	}
	if n.holding != nil {
		n.leadership.nextHeartbeat = n.now // the command needs a round at once
	}
}
