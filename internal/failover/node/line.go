package node

import (
	"errors"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
)

// A Line is all that one node tells another at one time: how it stands, and the
// Raft messages that were waiting. Lines may be lost, late or repeated.
type Line struct {
	From       ID     `json:"from"`
	Serial     uint64 `json:"serial"`                // of the sender's state file
	YourSerial uint64 `json:"your_serial,omitempty"` // the receiver's, if the sender knows it
	Hello      bool   `json:"hello,omitempty"`       // the sender wants a line back

	RaftTerm uint64        `json:"raft_term"`
	Leads    bool          `json:"leads,omitempty"`
	Leaving  bool          `json:"leaving,omitempty"`
	Silence  time.Duration `json:"silence"` // see lease.Witness

	LastTerm uint64 `json:"last_term"`
	Holds    uint64 `json:"holds,omitempty"` // the term of the sender's own command
	Stopped  uint64 `json:"stopped"`         // see State
	Exit     *Exit  `json:"exit,omitempty"`

	Messages []*pb.Message `json:"raft,omitempty"`
}

// Check refuses a line that no peer of this node would write.
func (l *Line) Check(self ID, size int) error {
	known := func(id ID) bool { return id >= 0 && int(id) < size }
	if !known(l.From) || l.Serial == 0 || l.Silence < 0 {
		return errors.New("it is not from one of the nodes")
	}
	if l.From == self {
		return errors.New("it claims to be from this node")
	}
	if e := l.Exit; e != nil && (!known(e.Holder) || e.Status < 0 || e.Status > 255 || e.Pause < 0 || e.Ago < 0) {
		return errors.New("its exit is out of range")
	}
	for _, m := range l.Messages {
		if m.GetFrom() != raftID(l.From) || m.GetTo() != raftID(self) {
			return errors.New("it is meant for another node")
		}
		if !passesBetweenNodes(m.GetType()) || m.GetTerm() == 0 {
			return errors.New("its Raft message is not one that nodes send")
		}
	}
	return nil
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
