package node

import (
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

	"ringcat/internal/failover/lease"
)

// A peer is what a node knows of a node, and has yet to tell it.
type peer struct {
	Member
	id      ID     // the newest that its name is known to have
	replyTo string // the address at which it is tried in place of a member's, or ""

	answered  lease.Time // when its last line came
	heard     lease.Time // when its last line came that counted as a member's
	failed    lease.Time // when a delivery last failed
	refused   lease.Time // when it last refused one
	delivery  Delivery   // how the last one went
	seatedAt  lease.Time // when it got its seat, if this node saw that
	vouched   lease.Time // when a leader last said that it is in touch
	absent    bool       // it has been reported as lost, or as having left
	complaint string     // the last mismatch that was reported of it

	// What its last line said.
	standing      standing
	serial        uint64
	ownAddress    string
	hasNoCommand  bool
	unable        int
	commandFailed lease.Time
	leaving       bool
	finished      bool
	holds         uint64
	draining      bool
	runTerm       uint64

	offeredAt    lease.Time // when it was last offered the leadership
	offeredAfter uint64     // the newest term at that time

	queued      []*pb.Message
	petitions   []Petition
	replies     []Reply
	sending     bool // a line is under way
	news        newsState
	wantsAnswer bool // it has asked for a line
	probe       bool // it must be asked for one
}

// A newsState says how far this node's latest news has got to a peer. News is a
// change that Raft does not carry, such as the command's exit or this node's leaving.
type newsState int

const (
	delivered newsState = iota
	unsent
	underWay
	missed
)

func newPeer(name string) *peer {
	return &peer{
		Member:   Member{Name: name},
		answered: longAgo, heard: longAgo, failed: longAgo, refused: longAgo, seatedAt: longAgo, vouched: longAgo,
		commandFailed: longAgo, offeredAt: longAgo,
	}
}

// find gives the peer that has a name, which may be this node's, or nil.
func (n *Node) find(name string) *peer {
	if name == n.Self {
		return n.self
	}
	for _, p := range n.peers {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// meet gives the peer that has a name, and makes it if there is none.
func (n *Node) meet(name string) *peer {
	p := n.find(name)
	if p == nil {
		p = newPeer(name)
		n.peers = append(n.peers, p)
	}
	return p
}

// hasRoomFor reports whether more strangers can be met. It forgets idle ones to make room.
func (n *Node) hasRoomFor(strangers int) bool {
	const limit = 3 * MaxNodes // new members are met even beyond it
	if len(n.peers)+strangers > limit {
		n.peers = slices.DeleteFunc(n.peers, func(p *peer) bool { return !n.isMember(p) && !p.sending && !n.isUp(p) })
	}
	return len(n.peers)+strangers <= limit
}

// namesWhere lists the peers that pass a test.
func namesWhere(peers []*peer, passes func(*peer) bool) (names []string) {
	for _, p := range peers {
		if passes(p) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (n *Node) isMember(p *peer) bool { return slices.Contains(n.members, p) }

func (n *Node) majority() int { return majorityOf(len(n.members)) }

// heardLately reports whether a peer has yet to be silent for too long.
func (n *Node) heardLately(p *peer) bool { return n.now-p.heard < n.electionTimeout() }

func (n *Node) isUp(p *peer) bool { return p.heard > p.failed && n.heardLately(p) }

// isAvailable reports whether a peer is up and means to stay.
func (n *Node) isAvailable(p *peer) bool { return n.isUp(p) && !p.leaving }

// majorityHeard is the latest time since which a majority has been heard.
func (n *Node) majorityHeard() lease.Time {
	heard := append(make([]lease.Time, 0, MaxNodes), n.now)
	for _, p := range n.others {
		heard = append(heard, p.heard)
	}
	slices.Sort(heard)
	return heard[len(heard)-n.majority()]
}

// Receive takes in a line that has passed Line.Check.
func (n *Node) Receive(now lease.Time, line *Line) {
	n.handle(now, func() {
		p := n.find(line.From.Name)
		if p == n.self || (p == nil && !n.hasRoomFor(1)) {
			return
		}
		p = n.meet(line.From.Name)
		if n.recognise(p, line) {
			n.hear(p, line)
		}
	})
}

// hear takes in a member's line.
func (n *Node) hear(p *peer, line *Line) {
	wasAway := !n.heardLately(p) || (p.leaving && !line.Leaving)
	p.heard = n.now
	p.leaving = line.Leaving
	p.holds = line.Holds.Term
	p.draining = line.Draining
	p.unable = line.Unable
	p.commandFailed = longAgo
	if line.FailedAgo > 0 {
		p.commandFailed = n.now - line.FailedAgo
	}
	n.learnOf(line.Holds)
	if line.Handover.Term > n.handover.Term || (line.Leads && line.Handover.Term == n.handover.Term) {
		n.handover = line.Handover
	}
	if n.withdrawn {
		return
	}
	if wasAway && 1+len(namesWhere(n.others, n.isAvailable)) == n.majority() {
		n.hastenCampaign() // the newcomer has completed a majority
	}
	if p == n.election.leader {
		n.noteLeader(p, line) // a leader that has resigned may be asking for this node's vote
	}
	n.step(line)
	if n.withdrawn {
		return
	}
	n.noteLeader(p, line)
	n.notePresence(p, line)
	for _, petition := range line.Petitions {
		n.takeErrand(p, petition)
	}
	for _, reply := range line.Replies {
		n.takeReply(reply)
	}
}

// Delivered reports what became of the line that was under way to a peer.
func (n *Node) Delivered(now lease.Time, to string, delivery Delivery) {
	n.handle(now, func() {
		p := n.find(to)
		if p == nil || !p.sending {
			return
		}
		p.sending = false
		p.delivery = delivery
		if delivery != Reached {
			p.failed = now
		}
		if delivery == Refused {
			p.refused = now
		}
		if p.news != underWay {
			return
		}
		if delivery == Reached {
			p.news = delivered
		} else {
			p.news = missed
		}
	})
}

// tellEveryone sends a line to each member, even if Raft has nothing to say.
func (n *Node) tellEveryone() {
	for _, p := range n.others {
		p.news = unsent
	}
}

func (n *Node) sendLines() {
	for _, p := range n.peers {
		if p.sending || !n.hasLineFor(p) {
			continue
		}
		to := p.Member
		if p.replyTo != "" {
			to.Address = p.replyTo
		}
		n.host.Send(to, n.lineFor(p))
		p.queued = nil
		p.petitions = nil
		p.replies = nil
		p.wantsAnswer = false
		p.probe = false
		p.sending = true
		if p.news != delivered {
			p.news = underWay
		}
	}
}

func (n *Node) hasLineFor(p *peer) bool {
	if len(p.queued)+len(p.petitions)+len(p.replies) > 0 || p.news == unsent || p.wantsAnswer || p.probe {
		return true
	}
	// While a node stays, its news is repeated by the lines that Raft goes on sending.
	return p.news == missed && n.isDeparting() && !p.finished && n.reached(p.failed+resendPause)
}
