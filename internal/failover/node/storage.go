package node

import (
	"encoding/json"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// storage presents a State as a raft.Storage.
type storage struct{ *State }

func (s storage) InitialState() (*pb.HardState, *pb.ConfState, error) {
	hard := &pb.HardState{Term: new(s.RaftTerm), Vote: new(s.Vote), Commit: new(s.Index)}
	return hard, s.Applied.Roster.confState(), nil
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
		entries = append(entries, encodeEntry(index, s.Log[index-s.Index-1]))
	}
	return entries, nil
}

func (s storage) Snapshot() (*pb.Snapshot, error) {
	metadata := &pb.SnapshotMetadata{Index: new(s.Index), Term: new(s.Applied.RaftTerm), ConfState: s.Applied.Roster.confState()}
	return &pb.Snapshot{Metadata: metadata, Data: must(json.Marshal(s.Applied))}, nil
}

// append adds entries to the log, in place of any that they conflict with.
func (s storage) append(entries []*pb.Entry) {
	for _, e := range entries {
		before := e.GetIndex() - s.Index - 1
		s.Log = append(s.Log[:before], decodeEntry(e))
	}
}

// restore replaces the log with a leader's Raft snapshot.
func (s storage) restore(snapshot *pb.Snapshot) {
	applied := decode[Entry](snapshot.GetData())
	if applied.Roster == nil {
		panic("a snapshot has no roster")
	}
	s.Index = snapshot.GetMetadata().GetIndex()
	s.Applied = applied
	s.Log = nil
}

// proposal is the change that puts a roster in the log.
func (r *Roster) proposal() *pb.ConfChange {
	change := r.confChange()
	change.Context = must(json.Marshal(r))
	return change
}

func (g Grant) proposal() []byte { return must(json.Marshal(g)) }

func encodeEntry(index uint64, entry Entry) *pb.Entry {
	e := &pb.Entry{Index: new(index), Term: new(entry.RaftTerm)}
	switch {
	case entry.Roster != nil:
		e.Type = pb.EntryConfChange.Enum()
		e.Data = must(proto.Marshal(entry.Roster.proposal()))
	case entry.Grant.Term != 0:
		e.Data = entry.Grant.proposal()
	}
	return e
}

func decodeEntry(e *pb.Entry) Entry {
	entry := Entry{RaftTerm: e.GetTerm()}
	switch {
	case e.GetType() == pb.EntryConfChange:
		var change pb.ConfChange
		if err := proto.Unmarshal(e.GetData(), &change); err != nil {
			panic(err)
		}
		entry.Roster = new(decode[Roster](change.GetContext()))
	case len(e.GetData()) > 0:
		entry.Grant = decode[Grant](e.GetData())
	}
	return entry
}

// decode panics on data that no node writes, as the library itself does.
func decode[T Entry | Grant | Roster](data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

// must is for encoding this package's own types, which cannot fail.
func must(data []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return data
}
