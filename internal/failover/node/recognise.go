package node

import (
	"errors"
	"fmt"
	"strings"

	"ringcat/internal/common/arg"
)

// Two nodes may count towards one majority only if they belong to one cluster, and
// each still has the state file with which it got its seat. A node without that
// file may have forgotten a vote or a grant that the other relies on.

// A standing is what another node is to this one.
type standing int

const (
	unknown   standing = iota
	colleague          // a member
	applicant          // it waits to be admitted
	dissenter          // a member or an applicant that would run something else
	rival              // it belongs to another cluster, or means to start one
	outcast            // it claims a seat that is not its own
)

// ErrStateLost means that a member remembers another state file for this node.
var ErrStateLost = errors.New("this node has lost its state")

// recognise reports whether a line counts as a member's. From one that does not,
// it still takes what is safe, and it answers so that the sender learns why.
func (n *Node) recognise(p *peer, line *Line) bool {
	p.answered = n.now
	p.serial = line.Me.Serial
	p.ownAddress = line.From.Address
	p.hasNoCommand = line.From.Witness
	n.lastTerm = max(n.lastTerm, line.LastTerm)

	was := p.standing
	p.standing = n.judge(p, line)
	if p.standing == colleague {
		p.id = line.Me.ID
		n.meetStateFile(line.Me)
		n.noteStopped(line.Stopped)
		n.hearOfRun(p, line)
	}
	if p.standing == colleague || p.standing == applicant {
		n.compareSettings(p, line)
	}
	if p.standing == applicant && was != applicant && n.state.isEstablished() {
		n.note(PeerWaits, p.Name, "")
	}

	hasSeat := n.isMember(p) && line.Me.ID != 0 && line.Me.ID == n.state.Applied.Roster.seat(p.Name).ID
	switch {
	case hasSeat && p.standing == colleague:
		p.replyTo = ""
	case !hasSeat && (!n.isMember(p) || !n.isUp(p)):
		p.replyTo = line.From.Address
	}
	if line.Hello || (p.standing != colleague && len(line.Messages) > 0) {
		p.wantsAnswer = true
	}
	return p.standing == colleague
}

// judge says what the sender of a line is, and acts on what it says of this node.
func (n *Node) judge(p *peer, line *Line) standing {
	s := n.state
	if line.To != n.Self {
		n.complain(p, fmt.Sprintf("it takes this node's address for that of %s\nhint: compare the nodes files", line.To))
		return outcast
	}
	if line.Me.ID == 0 {
		return applicant
	}
	if s.ID == 0 {
		if line.You.Serial != s.Serial || line.You.ID == 0 || n.withdrawn {
			return unknown
		}
		n.takeSeat(line)
	}
	cluster := s.Applied.Grant.Cluster
	if line.Founders != s.Founders || (cluster != 0 && line.Cluster != 0 && line.Cluster != cluster) {
		n.meetRival(p, line)
		return rival
	}
	if !n.keepsOwnSeat(line) {
		return unknown
	}
	return n.judgeSeat(p, line)
}

func (n *Node) meetRival(p *peer, line *Line) {
	names := strings.Join(line.Names, " ")
	switch {
	case n.state.isFounder() && line.Established:
		n.becomeApplicant()
	case n.state.isFounder():
		n.complain(p, fmt.Sprintf("its nodes are %s\nhint: give every host the same nodes file", names))
	case line.Established:
		n.complain(p, fmt.Sprintf("it belongs to another cluster, of %s\n"+
			"hint: on the host that should change sides, stop the node, remove its state file and start it again", names))
	}
}

// keepsOwnSeat reports whether a peer knows this node as it knows itself.
func (n *Node) keepsOwnSeat(line *Line) bool {
	s := n.state
	sameSeat := line.You.ID == s.ID
	removed := !sameSeat && line.LastID >= s.ID
	replaced := sameSeat && line.You.Serial != 0 && line.You.Serial != s.Serial
	switch {
	case (removed || replaced) && s.isFounder():
		n.becomeApplicant()
	case removed:
		n.learnOfRemoval()
	case replaced && line.Cluster != 0 && line.Cluster == s.Applied.Grant.Cluster:
		n.fail(ErrStateLost)
	case replaced:
		// It may be the peer that was left out of a fresh start.
		n.complain(n.find(line.From.Name), lostState)
	case sameSeat && line.You.Saves > s.Saves:
		n.fail(ErrInconsistent)
	default:
		return true
	}
	return false
}

const lostState = "since they last met, one of the two has lost its state file\n" +
	"hint: on the host that is left out, stop the node, remove its state file and start it again"

// judgeSeat says whether the sender of a line has the seat that it claims.
func (n *Node) judgeSeat(p *peer, line *Line) standing {
	roster := n.state.Applied.Roster
	seat := roster.seat(p.Name)
	if line.Me.ID < p.id {
		return outcast
	}
	if line.Me.ID != seat.ID {
		// It may have been added by a roster that this node has yet to apply.
		if line.Me.ID > roster.LastID {
			return colleague
		}
		return outcast
	}
	if known := n.state.acquaintance(seat).Serial; known != 0 && known != line.Me.Serial {
		if line.Established {
			n.complain(p, lostState)
		}
		return outcast
	}
	return colleague
}

// meetStateFile remembers which file a member has, and how new it is.
func (n *Node) meetStateFile(theirs Acquaintance) {
	known := n.state.acquaintance(Seat{ID: theirs.ID})
	if known.Serial == 0 {
		n.mustSave()
	}
	if known.Serial != theirs.Serial || known.Saves < theirs.Saves {
		n.state.remember(theirs)
	}
}

// becomeApplicant gives up founding a cluster, because there is one. That is saved,
// so that a restart or a partition cannot make this node found a second.
func (n *Node) becomeApplicant() {
	serial := 1 + n.Random.Uint64N(MaxSerial) // a founder's seat may have been promised to the old one
	*n.state = *applicantState(serial)
	n.mustSave()
	n.raft = nil
	n.election = election{}
	for _, p := range n.peers {
		p.id = 0
		p.queued = nil
		p.heard = longAgo
	}
	n.note(NotAMember, n.Self, "")
	n.tellEveryone()
}

// takeSeat accepts the seat that a roster has given to this state file. The roster
// itself comes with Raft's snapshot, but the node may have to vote before that.
func (n *Node) takeSeat(line *Line) {
	n.state.Founders = line.Founders
	n.state.ID = line.You.ID
	n.state.Applied.Roster = &Roster{Version: line.Roster}
	n.mustSave()
	n.restartRaft()
	n.loseLeader()
}

// compareSettings makes a dissenter of a peer that would run something else. Other
// differences do no harm, and must be allowed while hosts are changed one by one.
func (n *Node) compareSettings(p *peer, line *Line) {
	ours, theirs := n.settings(), line.Settings
	bothRun := !p.hasNoCommand && !n.self.hasNoCommand
	sameRoster := line.Me.ID != 0 && line.Roster == n.state.Applied.Roster.Version && line.You.ID != 0 && n.isSeated()
	switch {
	case bothRun && !sameCommand(ours.Command, theirs.Command):
		p.standing = dissenter
		n.complain(p, "it has another command, so the two do not work together\nhint: type the same line on every host, or add --any-command")
	case bothRun && ours.Restart != theirs.Restart:
		p.standing = dissenter
		n.complain(p, "only one of the two has --restart, so they do not work together\nhint: type the same line on every host")
	case ours.Lease != theirs.Lease:
		n.complain(p, fmt.Sprintf("its --lease is %s, and this node's is %s", arg.Seconds(theirs.Lease), arg.Seconds(ours.Lease)))
	case ours.Every != theirs.Every:
		n.complain(p, "it has another --every")
	case sameRoster && ours.Ranking != theirs.Ranking:
		n.complain(p, "it ranks the nodes differently\nhint: give every host the same nodes file and --elect")
	default:
		p.complaint = ""
	}
}

func sameCommand(a, b string) bool { return a == b || a == "" || b == "" }

// complain reports a mismatch with a peer, unless that was the last one reported.
func (n *Node) complain(p *peer, complaint string) {
	if complaint != p.complaint {
		p.complaint = complaint
		n.note(Mismatch, p.Name, complaint)
	}
}

// mayFound reports whether a founder has made sure that it starts no second cluster.
func (n *Node) mayFound() bool {
	for _, p := range n.others {
		untried := p.answered == longAgo && p.failed == longAgo
		if untried && !n.reached(n.started+n.probeTimeout()) {
			return false
		}
	}
	objectors := namesWhere(n.peers, n.objects)
	if len(objectors) > 0 && n.reached(n.election.probedAt+askAgain) {
		n.election.probedAt = n.now
		n.wakeAt(n.now + askAgain)
		for _, name := range objectors {
			n.find(name).probe = true
		}
	}
	return len(objectors) == 0
}

// objects reports whether a node may be about to run the command in another cluster,
// or may already do. One that refuses to talk cannot show that it does not, and
// a short silence afterwards may be only a restart of its ringcat.
func (n *Node) objects(p *peer) bool {
	refuses := p.refused > p.answered && (p.delivery == Refused || n.now-p.refused < n.electionTimeout())
	isRival := p.standing == rival && p.answered > p.failed && n.now-p.answered < n.electionTimeout()
	return refuses || isRival
}
