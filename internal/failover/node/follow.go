package node

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"

	"ringcat/internal/failover/lease"
)

// An election is a follower's view of who leads, and its plan if nobody does.
//
// The library's own election timer is never ticked, because it draws from a
// random source that cannot be seeded and knows nothing of rank.
type election struct {
	leader      *peer // or nil
	leaderHeard lease.Time
	notBefore   lease.Time // no campaign comes earlier than this
	campaignAt  lease.Time
	backoff     time.Duration
	probedAt    lease.Time // when a founder last asked those who hold it back

	// Why the leader starts nothing, and until when.
	reason Reason
	until  lease.Time

	awaitedTerm uint64        // the Raft term of the last election that the node waited for
	resultWait  time.Duration // how long that election was given
	resultDue   lease.Time
}

// planFirstCampaign campaigns at once, unless the command may still be running.
// Then its holder gets the usual time to be heard, or else followers that
// restart together would depose it.
func (n *Node) planFirstCampaign() {
	n.election.notBefore = n.now
	n.election.probedAt = longAgo
	if n.state.lastGrant().Term > n.state.Stopped && len(n.members) > 1 {
		n.election.notBefore += n.electionTimeout()
	}
	n.loseLeader()
}

// loseLeader frees this node to vote, and plans its own campaign.
func (n *Node) loseLeader() {
	_ = n.raft.ForgetLeader() // it cannot fail
	n.election.leader = nil
	n.election.campaignAt = Never
	n.hastenCampaign()
}

// turnOf is a node's place among the campaigners. It depends on nothing but the
// ranking, so that the nodes agree on it.
func (n *Node) turnOf(p *peer) int { return max(0, slices.Index(n.members, p)) }

// hastenCampaign plans a campaign for now, but lets better nodes go first.
func (n *Node) hastenCampaign() {
	e := &n.election
	turn := time.Duration(n.turnOf(n.self)) * stagger
	e.campaignAt = min(e.campaignAt, max(n.now, e.notBefore)+turn)
	e.backoff = firstBackoff
}

// postponeCampaign gives the election that is under way the time to finish.
func (n *Node) postponeCampaign() {
	e := &n.election
	// A campaign costs a line to every node, so in a large cluster most hold back.
	const perGroup = 3
	group := n.turnOf(n.self) / perGroup
	pause := min(e.backoff*time.Duration(1+group), n.longestBackoff())
	e.campaignAt = max(n.now, e.notBefore) + pause + time.Duration(n.Random.Int64N(int64(pause)))
}

// yieldTo makes way for a node whose pre-vote this one has granted. Two
// that grant each other's would both stand and split the vote, so the worse of
// them also drops the campaign that it has begun.
func (n *Node) yieldTo(candidate *peer) {
	n.postponeCampaign()
	better := n.turnOf(candidate) < n.turnOf(n.self)
	if better && n.raft.BasicStatus().RaftState == raft.StatePreCandidate {
		n.restartRaft()
	}
}

// awaitResult keeps this node from spoiling the election of its present Raft term.
// The time doubles until a grant is made, so that slow disks or a slow network
// cannot make every election outlast it.
func (n *Node) awaitResult() {
	e := &n.election
	if e.awaitedTerm == n.state.RaftTerm {
		return
	}
	e.awaitedTerm = n.state.RaftTerm
	e.resultWait = min(max(2*e.resultWait, n.roundTrip()), n.electionTimeout())
	e.resultDue = n.now + e.resultWait + time.Duration(n.Random.Int64N(int64(e.resultWait/2)))
	n.postponeCampaign()
}

// noteLeader learns from a line whether its sender leads.
func (n *Node) noteLeader(p *peer, line *Line) {
	e := &n.election
	if line.RaftTerm < n.state.RaftTerm {
		return
	}
	switch {
	case line.Leads:
		e.leader = p
		e.leaderHeard = n.now
		e.notBefore = n.now
		e.resultDue = n.now
		e.reason = line.Reason
		e.until = n.now + line.WaitFor
	case p == e.leader:
		n.loseLeader()
	}
}

// follow campaigns when there is no leader to follow.
func (n *Node) follow() {
	e := &n.election
	if e.leader != nil {
		if !n.reached(e.leaderHeard + n.electionTimeout()) {
			return
		}
		n.setAbsent(e.leader, true)
		n.loseLeader()
	}
	if n.isDeparting() || !n.isSeated() || (n.state.isFounder() && !n.mayFound()) {
		return
	}
	if !n.reached(max(e.campaignAt, e.resultDue)) {
		return
	}
	_ = n.raft.Campaign() // it cannot fail
	n.postponeCampaign()
	e.backoff = min(2*e.backoff, n.longestBackoff())
}
