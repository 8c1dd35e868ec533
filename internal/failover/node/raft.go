package node

import (
	"io"
	"log"
	"math"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// logger drops the library's commentary, and keeps its panics.
var logger = &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)}

// quorumTicks is after how many heartbeats the library deposes a leader that has
// no majority. That is more than a lease, so Node.lead resigns first.
const quorumTicks = 8

// restartRaft makes a follower from the state. To Raft it is as if the node had
// crashed and come back, which is also the only way to make a leader step down.
func (n *Node) restartRaft() {
	// NewRawNode reports a bad configuration by a panic, and never by its error.
	n.raft, _ = raft.NewRawNode(&raft.Config{
		ID:              n.state.ID,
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
		if m.GetTo() != n.state.ID {
			continue // it is for a node that once had this name
		}
		if m.GetType() == pb.MsgHeartbeat && m.GetTerm() >= n.state.RaftTerm && m.GetCommit() > n.state.lastIndex() {
			n.fail(ErrInconsistent) // the leader remembers more of this node's log than the node does
			return
		}
		n.rememberRound(m, line)
		_ = n.raft.Step(m) // it refuses only answers from a node that is no member
		if m.GetType() == pb.MsgVoteResp && n.leadership == nil && n.raft.BasicStatus().RaftState == raft.StateLeader {
			// A grant that is proposed now shares a write and a round trip with the leader's first entry.
			n.changeRole(raft.StateLeader)
			n.fillVacancy()
		}
		n.drainRaft()
		if n.withdrawn {
			return
		}
	}
}

// rememberRound keeps this node's part of the argument in package lease.
func (n *Node) rememberRound(m *pb.Message, line *Line) {
	switch m.GetType() {
	case pb.MsgHeartbeat:
		// Only the answer to a heartbeat with a context can confirm a round.
		if len(m.GetContext()) > 0 {
			n.memory.Saw(n.now)
		}
	case pb.MsgVoteResp:
		n.memory.Told(n.now, line.Silence)
	case pb.MsgApp, pb.MsgSnap:
		// The proposal of a grant is its first round. That of a roster passes the last
		// round on, because two changes in a row can leave a majority that shares
		// no node with the one that confirmed it.
		if len(m.GetEntries()) > 0 || m.GetSnapshot() != nil {
			n.memory.Told(n.now, line.Silence)
		}
	default:
	}
}

// runRaft plays this node's role until there is nothing more to do now.
func (n *Node) runRaft() {
	for n.raft != nil && !n.withdrawn {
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
		oldRoster := n.state.Applied.Roster
		committed := n.store(ready)
		if ready.SoftState != nil {
			n.changeRole(ready.RaftState)
		}
		n.queueAndSave(ready.Messages)
		if n.withdrawn {
			break
		}
		for _, entry := range committed {
			n.apply(entry)
		}
		for _, confirmed := range ready.ReadStates {
			n.confirm(confirmed.RequestCtx)
		}
		n.raft.Advance(ready)
		if n.state.Applied.Roster != oldRoster {
			n.adoptRoster(oldRoster)
		}
		for _, m := range ready.Messages {
			if promisesDisk(m) {
				n.queue(m)
			}
		}
	}
	return worked
}

// store copies Raft's changes into the state, and returns the entries that are
// newly committed. They are folded in before the save, because a node must never
// come back from a crash with a roster that is two behind its log.
func (n *Node) store(ready raft.Ready) (committed []Entry) {
	if !raft.IsEmptySnap(ready.Snapshot) {
		storage{n.state}.restore(ready.Snapshot)
		n.mustSave()
	}
	storage{n.state}.append(ready.Entries)
	if !raft.IsEmptyHardState(ready.HardState) {
		n.state.RaftTerm = ready.GetTerm()
		n.state.Vote = ready.GetVote()
	}
	if ready.MustSync {
		n.mustSave()
	}
	for range ready.CommittedEntries {
		entry := n.state.applyNext()
		committed = append(committed, entry)
		// A grant's commit is not worth a save, since a leader will commit it again.
		if entry.Roster != nil {
			n.mustSave()
		}
	}
	n.lastTerm = max(n.lastTerm, n.state.lastGrant().Term)
	return committed
}

// promisesDisk reports whether a message says that a vote or an entry is on disk.
// Raft is safe only if it is, before anybody, this node included, is told so.
func promisesDisk(m *pb.Message) bool {
	kind := m.GetType()
	return kind == pb.MsgAppResp || kind == pb.MsgVoteResp || kind == pb.MsgPreVoteResp
}

// queueAndSave sends the messages that promise nothing ahead of the save, so that
// the peers' disks work while this one does (section 10.2.1 of the Raft thesis).
func (n *Node) queueAndSave(messages []*pb.Message) {
	asks := false
	for _, m := range messages {
		if !promisesDisk(m) {
			n.queue(m)
			asks = asks || m.GetType() == pb.MsgVote || len(m.GetEntries()) > 0
		}
	}
	if n.saveBy > n.now {
		return
	}
	if asks {
		n.sendLines()
	}
	n.save()
}

// queue holds a message for the next line to its peer. Raft copes with lost
// messages, so the queue of a peer that is out of reach is kept short.
func (n *Node) queue(m *pb.Message) {
	const maxQueued = 16
	place := slices.IndexFunc(n.peers, func(p *peer) bool { return p.id == m.GetTo() })
	if place < 0 {
		return // a newer node has taken over its name
	}
	p := n.peers[place]
	last := len(p.queued) - 1
	if last >= 0 && m.GetType() == pb.MsgHeartbeat && p.queued[last].GetType() == pb.MsgHeartbeat {
		p.queued = p.queued[:last] // a heartbeat says all that the one before it does
	}
	if len(p.queued) == maxQueued {
		p.queued = p.queued[1:]
	}
	p.queued = append(p.queued, m)

	switch m.GetType() {
	case pb.MsgApp:
		n.extend(m)
	case pb.MsgSnap:
		// If it is lost, the peer's answer to the next heartbeat asks for another.
		n.raft.ReportSnapshot(m.GetTo(), raft.SnapshotFinish)
	case pb.MsgTimeoutNow:
		n.recordOffer(p)
	case pb.MsgPreVoteResp:
		if !m.GetReject() {
			n.yieldTo(p)
		}
	case pb.MsgVote, pb.MsgVoteResp:
		if !m.GetReject() {
			n.awaitResult()
		}
	default:
	}
}

// extend adds the rest of the leader's log to an append. The library would hold a
// new leader's grant back until its first entry had been acknowledged.
func (n *Node) extend(m *pb.Message) {
	next := m.GetIndex() + uint64(len(m.GetEntries())) + 1
	if n.leadership == nil || m.GetTerm() != n.state.RaftTerm || len(m.GetEntries()) == 0 {
		return
	}
	rest, _ := storage{n.state}.Entries(next, n.state.lastIndex()+1, 0) // if they are compacted, there are none
	m.Entries = append(slices.Clip(m.GetEntries()), rest...)
}
