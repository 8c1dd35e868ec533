package node

import (
	"errors"
	"io"
	"log"
	"math"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// ErrInconsistent means that Raft has been told something that cannot be true
// if every node has kept its state.
var ErrInconsistent = errors.New("this node's state does not fit the other nodes'")

// raftID numbers the nodes from 1, since 0 is the library's Nobody.
func raftID(id ID) uint64 { return uint64(id + 1) }

func nodeID(id uint64) ID { return ID(id) - 1 }

// quietLogger drops the library's commentary, and keeps its panics.
type quietLogger struct{ *raft.DefaultLogger }

func (quietLogger) Infof(string, ...any) {}

var logger = quietLogger{&raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)}}

// quorumTicks is after how many heartbeats the library deposes a leader that has
// no majority. That is more than a lease, so Node.lead resigns first.
const quorumTicks = 8

// restartRaft makes a follower from the state. To Raft it is as if the node had
// crashed and come back, which is also the only way to make a leader step down.
func (n *Node) restartRaft() {
	// NewRawNode reports a bad configuration by a panic, and never by its error.
	n.raft, _ = raft.NewRawNode(&raft.Config{
		ID:              raftID(n.Self),
		Storage:         storage{n.state},
		Applied:         n.state.Index,
		HeartbeatTick:   1,
		ElectionTick:    quorumTicks,
		PreVote:         true,
		CheckQuorum:     true,
		ReadOnlyOption:  raft.ReadOnlySafe,
		MaxSizePerMsg:   math.MaxUint64,
		MaxInflightMsgs: 8,
		Logger:          logger,

		DisableProposalForwarding: true,
	})
}

// step gives Raft the messages of a line.
func (n *Node) step(line *Line) {
	for _, m := range line.Messages {
		switch m.GetType() {
		case pb.MsgHeartbeat:
			if m.GetTerm() >= n.state.RaftTerm && m.GetCommit() > n.state.lastIndex() {
				// The leader remembers more of this node's log than the node does.
				n.fail(ErrInconsistent)
				return
			}
			// Only the answer to a heartbeat with a context can confirm a round.
			if len(m.GetContext()) > 0 {
				n.witness.Saw(n.now)
			}
		case pb.MsgVoteResp:
			n.witness.Voted(n.now, line.Silence)
		default:
		}
		_ = n.raft.Step(m) // it refuses only messages that a Line cannot hold
		n.drainRaft()
		if n.withdrawn {
			return
		}
	}
}

// runRaft plays this node's role until there is nothing more to do now.
func (n *Node) runRaft() {
	for !n.withdrawn {
		if n.leadership != nil {
			n.lead()
		} else {
			n.follow()
		}
		if !n.drainRaft() {
			return
		}
	}
}

// drainRaft carries out what Raft has asked for, and reports whether there was anything.
func (n *Node) drainRaft() (worked bool) {
	for !n.withdrawn && n.raft.HasReady() {
		worked = true
		ready := n.raft.Ready()
		n.store(ready)
		// Raft is safe only if a vote or an entry is on disk before anybody, this
		// node included, is told of it.
		n.save()
		if n.withdrawn {
			break
		}
		if ready.SoftState != nil {
			n.changeRole(ready.RaftState)
		}
		for range ready.CommittedEntries {
			n.apply(n.state.applyNext())
		}
		for _, confirmed := range ready.ReadStates {
			n.confirm(confirmed.RequestCtx)
		}
		n.raft.Advance(ready)
		for _, m := range ready.Messages {
			n.queue(m)
		}
	}
	return worked
}

// store copies Raft's changes into the state. A commit alone is not worth a
// save, since the entries are on disk and a leader will commit them again.
func (n *Node) store(ready raft.Ready) {
	if !raft.IsEmptySnap(ready.Snapshot) {
		n.state.restore(ready.Snapshot)
		n.unsaved = true
	}
	n.state.append(ready.Entries)
	if !raft.IsEmptyHardState(ready.HardState) {
		n.state.RaftTerm = ready.GetTerm()
		n.state.Vote = ready.GetVote()
	}
	if ready.MustSync {
		n.unsaved = true
	}
	n.lastTerm = max(n.lastTerm, n.state.lastGrant().Term)
}

// queue holds a message for the next line to its peer. Raft copes with lost
// messages, so the queue of a peer that is out of reach is kept short.
func (n *Node) queue(m *pb.Message) {
	const maxQueued = 16
	p := &n.peers[nodeID(m.GetTo())]
	last := len(p.queued) - 1
	if last >= 0 && m.GetType() == pb.MsgHeartbeat && p.queued[last].GetType() == pb.MsgHeartbeat {
		p.queued = p.queued[:last] // a heartbeat says all that the one before it does
	}
	if len(p.queued) == maxQueued {
		p.queued = p.queued[1:]
	}
	p.queued = append(p.queued, m)

	switch m.GetType() {
	case pb.MsgSnap:
		// If it is lost, the peer's answer to the next heartbeat asks for another.
		n.raft.ReportSnapshot(m.GetTo(), raft.SnapshotFinish)
	case pb.MsgTimeoutNow:
		n.recordOffer(nodeID(m.GetTo()))
	case pb.MsgPreVoteResp:
		if !m.GetReject() {
			n.yieldTo(nodeID(m.GetTo()))
		}
	case pb.MsgVote, pb.MsgVoteResp:
		if !m.GetReject() {
			n.awaitResult()
		}
	default:
	}
}
