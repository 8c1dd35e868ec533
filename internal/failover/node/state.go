package node

import (
	"slices"
	"time"
)

// A Grant lets one node start the command once. Each replaces the one before.
type Grant struct {
	Term   uint64        `json:"term"` // RING_TERM, which is not Raft's term
	Holder string        `json:"holder"`
	Lease  time.Duration `json:"lease"`
	Pause  time.Duration `json:"pause,omitempty"` // what came before this start, under --restart
	Lost   string        `json:"lost,omitempty"`  // the last holder, if it went before its command had ended

	// Cluster is drawn for the first grant and copied to all later ones. It tells
	// a cluster from one that the same founders have started afresh.
	Cluster uint64 `json:"cluster,omitempty"`
}

// An Entry is one place in the log. It holds a grant, a roster or, as a new
// leader's first does, nothing.
type Entry struct {
	RaftTerm uint64  `json:"raft_term"`
	Grant    Grant   `json:"grant,omitzero"`
	Roster   *Roster `json:"roster,omitempty"`
}

// An Acquaintance is what a node remembers of another's state file.
type Acquaintance struct {
	ID     ID     `json:"id"`
	Serial uint64 `json:"serial"`
	Saves  uint64 `json:"saves"`
}

// State is what a node must remember across a crash. Entries are folded into
// Applied as soon as they are committed, so its size is bounded.
type State struct {
	Founders uint64 `json:"founders"` // a digest of the first members' names
	ID       ID     `json:"id"`       // 0 while the node waits to be admitted

	// Serial is drawn at random, and tells this file from one that replaces it.
	// Saves counts its versions, and tells it from an old copy of itself.
	Serial uint64         `json:"serial"`
	Saves  uint64         `json:"saves"`
	Met    []Acquaintance `json:"met"`

	RaftTerm uint64 `json:"raft_term"`
	Vote     ID     `json:"vote"`

	Index   uint64  `json:"index"`   // of the last entry that was applied
	Applied Entry   `json:"applied"` // that entry's Raft term, and the last grant and roster up to it
	Log     []Entry `json:"log"`     // the entries after Index

	// Stopped is the greatest term whose command is known to be dead. A term is
	// started only once, so this stays true and needs no consensus. Nor does LastRun.
	Stopped uint64 `json:"stopped"`
	LastRun Run    `json:"last_run,omitzero"`
}

// MaxSerial is the limit of a serial, which fits in the 53 bits that every JSON reader keeps.
const MaxSerial = 1 << 52

// NewState is the state of a node that has never run. The serial must not be 0.
func NewState(self string, nodes []Member, serial uint64) *State {
	s := &State{Serial: serial}
	s.found(self, nodes)
	return s
}

// applicantState is the state of a node that waits to be admitted.
func applicantState(serial uint64) *State {
	return &State{Serial: serial, Applied: Entry{Roster: &Roster{}}}
}

// found makes this node one of the founders of a cluster that has yet to start.
func (s *State) found(self string, founders []Member) {
	s.Founders = digest(sortedNames(founders))
	s.Applied.Roster = firstRoster(founders)
	s.ID = s.Applied.Roster.seat(self).ID
	s.Met = nil
}

// isEstablished reports whether this node is part of a cluster that has started.
func (s *State) isEstablished() bool { return s.lastIndex() > 0 || s.Applied.Roster.Version > 0 }

// isFounder reports whether this node means to start a cluster, and knows of none.
func (s *State) isFounder() bool { return s.ID != 0 && !s.isEstablished() }

// acquaintance is what is known of a seat's state file. Its Serial is 0 if nothing is.
func (s *State) acquaintance(seat Seat) Acquaintance {
	for _, met := range s.Met {
		if met.ID == seat.ID && (seat.Serial == 0 || seat.Serial == met.Serial) {
			return met
		}
	}
	return Acquaintance{ID: seat.ID, Serial: seat.Serial}
}

func (s *State) remember(met Acquaintance) {
	s.Met = slices.DeleteFunc(s.Met, func(a Acquaintance) bool { return a.ID == met.ID })
	s.Met = append(s.Met, met)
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

// rosterMayChange reports whether the log has a roster that is not yet applied.
func (s *State) rosterMayChange() bool {
	return slices.ContainsFunc(s.Log, func(e Entry) bool { return e.Roster != nil })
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
	if roster := entry.Roster; roster != nil {
		s.Applied.Roster = roster
		s.Met = slices.DeleteFunc(s.Met, func(a Acquaintance) bool { return a.ID == roster.Removed })
	}
	return entry
}
