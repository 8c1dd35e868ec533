package node

import (
	"encoding/json"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// A Grant lets one node start the command once. It is the only kind of entry in
// the log, and each replaces the one before.
type Grant struct {
	Term   uint64        `json:"term"` // RING_TERM, which is not Raft's term
	Holder ID            `json:"holder"`
	Lease  time.Duration `json:"lease"`
	Pause  time.Duration `json:"pause"` // what came before this start, under --restart
}

// An Entry is one place in the log. A new leader's first has the zero Grant.
type Entry struct {
	RaftTerm uint64 `json:"raft_term"`
	Grant    Grant  `json:"grant,omitzero"`
}

// State is what a node must remember across a crash. Entries are folded into
// Applied as soon as they are committed, so its size is bounded.
type State struct {
	// Serials tells one state file from another, by ID. A node draws its own at
	// random, and notes a peer's when it first hears it. Zero is unknown.
	Serials []uint64 `json:"serials"`

	RaftTerm uint64 `json:"raft_term"`
	Vote     uint64 `json:"vote"`

	Index   uint64  `json:"index"`   // of the last entry that was applied
	Applied Entry   `json:"applied"` // that entry's Raft term, and the last grant up to it
	Log     []Entry `json:"log"`     // the entries after Index

	// Stopped is the greatest term whose command is known to be dead. A term is
	// started only once, so this stays true and needs no consensus.
	Stopped uint64 `json:"stopped"`
}

// NewState is the state of a node that has never run. The serial must not be 0.
func NewState(size int, self ID, serial uint64) *State {
	s := &State{Serials: make([]uint64, size)}
	s.Serials[self] = serial
	return s
}

func (s *State) lastIndex() uint64 { return s.Index + uint64(len(s.Log)) }

// lastGrant is the last grant in the log, whether it is committed or not.
func (s *State) lastGrant() Grant {
	for _, entry := range slices.Backward(s.Log) {
		if entry.Grant.Term != 0 {
			return entry.Grant
		}
	}
	return s.Applied.Grant
}

// append adds entries to the log, in place of any that they conflict with.
func (s *State) append(entries []*pb.Entry) {
	for _, e := range entries {
		before := e.GetIndex() - s.Index - 1
		s.Log = append(s.Log[:before], Entry{e.GetTerm(), decodeGrant(e.GetData())})
	}
}

// applyNext folds the first entry of the log into Applied, and returns it.
func (s *State) applyNext() Entry {
	entry := s.Log[0]
	s.Log = s.Log[1:]
	s.Index++
	s.Applied.RaftTerm = entry.RaftTerm
	if entry.Grant.Term != 0 {
		s.Applied.Grant = entry.Grant
	}
	return entry
}

// restore replaces the log with a leader's Raft snapshot.
func (s *State) restore(snapshot *pb.Snapshot) {
	s.Index = snapshot.GetMetadata().GetIndex()
	s.Applied = Entry{snapshot.GetMetadata().GetTerm(), decodeGrant(snapshot.GetData())}
	s.Log = nil
}

func encodeGrant(g Grant) []byte {
	if g.Term == 0 {
		return nil
	}
	data, _ := json.Marshal(g) // numbers always encode
	return data
}

// decodeGrant panics on data that no node writes, as the library itself does.
func decodeGrant(data []byte) (g Grant) {
	if len(data) == 0 {
		return g
	}
	if err := json.Unmarshal(data, &g); err != nil {
		panic(err)
	}
	return g
}

// storage presents a State as a raft.Storage.
type storage struct{ *State }

func (s storage) InitialState() (*pb.HardState, *pb.ConfState, error) {
	return &pb.HardState{Term: new(s.RaftTerm), Vote: new(s.Vote), Commit: new(s.Index)}, s.members(), nil
}

func (s storage) members() *pb.ConfState {
	members := &pb.ConfState{AutoLeave: new(false)}
	for id := range ID(len(s.Serials)) {
		members.Voters = append(members.Voters, raftID(id))
	}
	return members
}

func (s storage) FirstIndex() (uint64, error) { return s.Index + 1, nil }

func (s storage) LastIndex() (uint64, error) { return s.lastIndex(), nil }

func (s storage) Term(index uint64) (uint64, error) {
	switch {
	case index < s.Index:
		return 0, raft.ErrCompacted
	case index == s.Index:
		return s.Applied.RaftTerm, nil
	case index > s.lastIndex():
		return 0, raft.ErrUnavailable
	}
	return s.Log[index-s.Index-1].RaftTerm, nil
}

// Entries ignores the limit on their size, because the node sets none.
func (s storage) Entries(low, high, _ uint64) ([]*pb.Entry, error) {
	if low <= s.Index {
		return nil, raft.ErrCompacted
	}
	var entries []*pb.Entry
	for index := low; index < high; index++ {
		entry := s.Log[index-s.Index-1]
		entries = append(entries, &pb.Entry{Index: new(index), Term: new(entry.RaftTerm), Data: encodeGrant(entry.Grant)})
	}
	return entries, nil
}

func (s storage) Snapshot() (*pb.Snapshot, error) {
	metadata := &pb.SnapshotMetadata{Index: new(s.Index), Term: new(s.Applied.RaftTerm), ConfState: s.members()}
	return &pb.Snapshot{Metadata: metadata, Data: encodeGrant(s.Applied.Grant)}, nil
}
