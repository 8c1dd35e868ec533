package node

import (
	"errors"
	"slices"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"ringcat/internal/common/text"
)

// A Line is all that one node tells another at one time: how it stands, and the
// Raft messages that were waiting. Lines may be lost, late or repeated.
type Line struct {
	From  Member `json:"from"`
	To    string `json:"to"`
	Hello bool   `json:"hello,omitempty"` // the sender wants a line back

	// Which cluster the sender belongs to, and as what. See State.
	Founders    uint64       `json:"founders"`
	Cluster     uint64       `json:"cluster,omitempty"`
	Established bool         `json:"established,omitempty"`
	Roster      uint64       `json:"roster,omitempty"`  // its version
	LastID      ID           `json:"last_id,omitempty"` // the greatest that the roster has given out
	Me          Acquaintance `json:"me"`
	You         Acquaintance `json:"you,omitzero"`    // the receiver's seat in that roster
	Names       []string     `json:"names,omitempty"` // the members, if the two may not agree on them
	Settings    Settings     `json:"settings"`

	RaftTerm uint64        `json:"raft_term"`
	Silence  time.Duration `json:"silence"` // see lease.Memory
	Leads    bool          `json:"leads,omitempty"`
	Absent   []string      `json:"absent,omitempty"`   // the members that the leader misses
	Reason   Reason        `json:"reason,omitempty"`   // why the leader starts nothing
	WaitFor  time.Duration `json:"wait_for,omitempty"` // and for how much longer

	Age       time.Duration `json:"age"` // since the sender started
	Leaving   bool          `json:"leaving,omitempty"`
	Finished  bool          `json:"finished,omitempty"`
	Unable    int           `json:"unable,omitempty"`     // the status with which the command failed to start there
	FailedAgo time.Duration `json:"failed_ago,omitempty"` // since the command failed there, if it has lately

	LastTerm uint64   `json:"last_term"`
	Holds    Grant    `json:"holds,omitzero"`
	Draining bool     `json:"draining,omitempty"`
	Stopped  uint64   `json:"stopped"`
	Handover Handover `json:"handover,omitzero"`

	RunTerm uint64        `json:"run_term,omitempty"` // of the sender's last run
	Run     *Run          `json:"run,omitempty"`      // that run, if the receiver may not know of it
	RunAgo  time.Duration `json:"run_ago,omitempty"`  // since it ended

	Petitions []Petition    `json:"petitions,omitempty"`
	Replies   []Reply       `json:"replies,omitempty"`
	Messages  []*pb.Message `json:"raft,omitempty"`
}

// Settings are what the nodes of a job are meant to have in common.
type Settings struct {
	Command string        `json:"command,omitempty"`
	Restart bool          `json:"restart,omitempty"`
	Lease   time.Duration `json:"lease"`
	Every   time.Duration `json:"every,omitempty"`
	Ranking uint64        `json:"ranking"` // a digest
}

func (n *Node) settings() Settings {
	return Settings{Command: n.Command, Restart: n.Restart, Lease: n.Lease, Every: n.Every, Ranking: n.ranking}
}

func (n *Node) lineFor(p *peer) *Line {
	s := n.state
	line := &Line{
		From: Member{Name: n.Self, Address: n.self.Address, Witness: n.self.hasNoCommand},
		To:   p.Name,
		// An answer never asks for another, or two nodes that ignore each other would never stop.
		Hello: p.probe || (!n.isUp(p) && !p.wantsAnswer),

		Founders:    s.Founders,
		Cluster:     s.Applied.Grant.Cluster,
		Established: s.isEstablished(),
		Roster:      s.Applied.Roster.Version,
		LastID:      s.Applied.Roster.LastID,
		Me:          Acquaintance{ID: s.ID, Serial: s.Serial, Saves: s.Saves},
		You:         s.acquaintance(s.Applied.Roster.seat(p.Name)),
		Settings:    n.settings(),

		RaftTerm: s.RaftTerm,
		Silence:  n.memory.Silence(n.now),

		Age:      n.now - n.started,
		Leaving:  n.isDeparting(),
		Finished: n.finished,
		Unable:   n.self.unable,

		LastTerm: n.lastTerm,
		Stopped:  s.Stopped,
		RunTerm:  s.LastRun.Term,

		Petitions: p.petitions,
		Replies:   p.replies,
		Messages:  p.queued,
	}
	if !n.isUp(p) {
		line.Names = namesOf(n.Members())
	}
	if n.leadership != nil {
		line.Leads = true
		line.Absent = namesWhere(n.others, func(p *peer) bool { return p.absent })
		line.Reason = n.leadership.reason
		line.WaitFor = max(0, n.leadership.until-n.now)
	}
	if n.failedLately(n.self) {
		line.FailedAgo = max(1, n.now-n.self.commandFailed)
	}
	if h := n.holding; h != nil && !h.stopping {
		line.Holds = h.Grant
		line.Draining = h.draining
	}
	if n.handover.Term >= n.newest.Term {
		line.Handover = n.handover
	}
	if s.LastRun.Term > p.runTerm {
		line.Run = new(s.LastRun)
		line.RunAgo = n.now - n.runEnded
	}
	return line
}

// Check refuses a line that no node would write.
func (l *Line) Check() error {
	if l.From.Name == "" || l.From.Name == l.To || l.Me.Serial == 0 {
		return errors.New("it is not from one of the nodes")
	}
	if min(l.Silence, l.WaitFor, l.Age, l.FailedAgo, l.RunAgo) < 0 || !isStatus(l.Unable) {
		return errors.New("it has a number out of range")
	}
	if r := l.Run; r != nil && (!isStatus(r.Status) || r.Rest < 0 || !isPlain(r.Holder, r.Lost)) {
		return errors.New("its last run is malformed")
	}
	if !isPlain(l.From.Name, l.From.Address, l.To, l.Holds.Holder, l.Holds.Lost) || !isPlain(l.Names...) {
		return errors.New("it has a name that cannot be printed")
	}
	if slices.ContainsFunc(l.Petitions, Petition.isMalformed) || slices.ContainsFunc(l.Replies, Reply.isMalformed) {
		return errors.New("it has a malformed request or answer")
	}
	for _, m := range l.Messages {
		if m.GetFrom() != l.Me.ID || !passesBetweenNodes(m.GetType()) || m.GetTerm() == 0 {
			return errors.New("its Raft message is not one that nodes send")
		}
	}
	return nil
}

func isStatus(status int) bool { return status >= 0 && status <= 255 }

// isPlain reports whether words can go into a log or an order as they are.
func isPlain(words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return text.Printable(word) != word })
}

func passesBetweenNodes(kind pb.MessageType) bool {
	switch kind {
	case pb.MsgPreVote, pb.MsgPreVoteResp, pb.MsgVote, pb.MsgVoteResp, pb.MsgTimeoutNow,
		pb.MsgApp, pb.MsgAppResp, pb.MsgSnap, pb.MsgHeartbeat, pb.MsgHeartbeatResp:
		return true
	default:
		return false
	}
}
