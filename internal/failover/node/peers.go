package node

import (
	"errors"
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

	"ringcat/internal/failover/lease"
)

// A peer is what a node knows of another.
type peer struct {
	heard    lease.Time // when its last line came
	leaving  bool
	finished bool   // it knows that the job is over
	holds    uint64 // the term that it said it holds, or 0

	offeredAt    lease.Time // when it was last offered the leadership
	offeredAfter uint64     // the newest term at that time

	queued      []*pb.Message
	sending     bool       // a line is under way
	failed      lease.Time // when a delivery last failed
	news        newsState
	wantsAnswer bool // it has asked for a line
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

// others yields every node but this one.
func (n *Node) others(yield func(ID) bool) {
	for id := range ID(len(n.peers)) {
		if id != n.Self && !yield(id) {
			return
		}
	}
}

func (n *Node) majority() int { return len(n.peers)/2 + 1 }

func (n *Node) isUp(id ID) bool {
	p := &n.peers[id]
	return p.heard > p.failed && n.now-p.heard < n.electionTimeout()
}

// isAvailable reports whether a peer is up and means to stay.
func (n *Node) isAvailable(id ID) bool { return n.isUp(id) && !n.peers[id].leaving }

// Up lists this node and the peers that it is in touch with.
func (n *Node) Up() []ID {
	up := []ID{n.Self}
	for id := range n.others {
		if n.isAvailable(id) {
			up = append(up, id)
		}
	}
	return up
}

// majorityHeard is the latest time since which a majority has been heard.
func (n *Node) majorityHeard() lease.Time {
	heard := append(make([]lease.Time, 0, MaxNodes), n.now)
	for id := range n.others {
		heard = append(heard, n.peers[id].heard)
	}
	slices.Sort(heard)
	return heard[len(heard)-n.majority()]
}

// ErrStateLost means that a peer remembers another state file for this node.
var ErrStateLost = errors.New("this node has lost its state")

// ErrStateMismatch refuses a line between two nodes of which one has not kept its
// state file. It may have forgotten a vote or a grant that the other relies on,
// so the two must not count towards one majority.
var ErrStateMismatch = errors.New("the state files do not belong together")

// Receive takes in a line that has passed Line.Check. It returns ErrStateMismatch if
// the line cannot be used.
func (n *Node) Receive(now lease.Time, line *Line) (err error) {
	n.handle(now, func() {
		if line.Hello {
			n.peers[line.From].wantsAnswer = true
		}
		err = n.recognise(line)
		if err == nil {
			n.hear(line)
		}
	})
	return err
}

func (n *Node) recognise(line *Line) error {
	serials := n.state.Serials
	if line.YourSerial != 0 && line.YourSerial != serials[n.Self] {
		// If this node has a log, it is the peer that was left out of a fresh start.
		if n.state.lastIndex() == 0 {
			n.fail(ErrStateLost)
		}
		return ErrStateMismatch
	}
	if serials[line.From] == 0 {
		serials[line.From] = line.Serial
		n.unsaved = true
	}
	if serials[line.From] != line.Serial {
		return ErrStateMismatch
	}
	return nil
}

func (n *Node) hear(line *Line) {
	p := &n.peers[line.From]
	wasSilent := n.now-p.heard >= n.electionTimeout()
	cameBack := p.leaving && !line.Leaving
	p.heard = n.now
	p.leaving = line.Leaving
	p.holds = line.Holds
	p.finished = line.Exit != nil && line.Exit.endsJob()

	n.lastTerm = max(n.lastTerm, line.LastTerm)
	n.learnOf(line.From, line.Holds)
	n.noteStopped(line.Stopped)
	if line.Exit != nil {
		n.noteExit(*line.Exit)
	}
	if n.withdrawn {
		return
	}
	if (wasSilent || cameBack) && len(n.Up()) == n.majority() {
		n.hastenCampaign() // the newcomer has completed a majority
	}
	if line.From == n.election.leader {
		n.noteLeader(line) // a leader that has resigned may be asking for this node's vote
	}
	n.step(line)
	if !n.withdrawn {
		n.noteLeader(line)
	}
}

// Delivered reports whether the line that was under way reached its peer.
func (n *Node) Delivered(now lease.Time, to ID, reached bool) {
	n.handle(now, func() {
		p := &n.peers[to]
		p.sending = false
		if !reached {
			p.failed = now
		}
		if p.news != underWay {
			return
		}
		if reached {
			p.news = delivered
		} else {
			p.news = missed
		}
	})
}

// tellEveryone sends a line to each peer, even if Raft has nothing to say.
func (n *Node) tellEveryone() {
	for id := range n.others {
		n.peers[id].news = unsent
	}
}

func (n *Node) sendLines() {
	for id := range n.others {
		p := &n.peers[id]
		if p.sending {
			continue
		}
		// Other news is repeated by the lines that Raft goes on sending.
		repeat := p.news == missed && n.Leaving() && !p.finished && n.reached(p.failed+resendPause)
		due := len(p.queued) > 0 || p.news == unsent || p.wantsAnswer || repeat
		if !due {
			continue
		}
		n.host.Send(id, n.lineFor(id))
		p.queued = nil
		p.wantsAnswer = false
		p.sending = true
		if p.news != delivered {
			p.news = underWay
		}
	}
}

func (n *Node) lineFor(id ID) *Line {
	line := &Line{
		From:       n.Self,
		Serial:     n.state.Serials[n.Self],
		YourSerial: n.state.Serials[id],
		// An answer never asks for another, or two nodes that ignore each other would never stop.
		Hello:    !n.isUp(id) && !n.peers[id].wantsAnswer,
		RaftTerm: n.state.RaftTerm,
		Leads:    n.leadership != nil,
		Leaving:  n.Leaving(),
		Silence:  n.witness.Silence(n.now),
		LastTerm: n.lastTerm,
		Stopped:  n.state.Stopped,
		Messages: n.peers[id].queued,
	}
	if h := n.holding; h != nil && !h.stopping {
		line.Holds = h.Term
	}
	if n.exit != nil && n.exit.Term >= n.newest.Term {
		line.Exit = new(n.exit.Exit)
		line.Exit.Ago = n.now - n.exit.at
	}
	return line
}
