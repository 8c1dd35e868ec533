package failover

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"ringcat/internal/common/text"
	"ringcat/internal/failover/node"
)

// In version 1 the members were fixed, and a node was known by its place in their
// sorted names. Those places, counted from 1, are still the founders' IDs.
type recordVersion1 struct {
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"`
	State struct {
		Serials  []uint64        `json:"serials"`
		RaftTerm uint64          `json:"raft_term"`
		Vote     uint64          `json:"vote"`
		Index    uint64          `json:"index"`
		Applied  entryVersion1   `json:"applied"`
		Log      []entryVersion1 `json:"log"`
		Stopped  uint64          `json:"stopped"`
	} `json:"state"`
}

type entryVersion1 struct {
	RaftTerm uint64 `json:"raft_term"`
	Grant    struct {
		Term   uint64        `json:"term"`
		Holder uint          `json:"holder"`
		Lease  time.Duration `json:"lease"`
		Pause  time.Duration `json:"pause"`
	} `json:"grant"`
}

// migrateVersion1 keeps the node's vote and log. So to Raft, the nodes of two
// versions are one cluster with a partition in it, and only one side can have a majority.
func migrateVersion1(body []byte, nodes []node.Member) (record, error) {
	var old recordVersion1
	if json.Unmarshal(body, &old) != nil || !old.isWhole() {
		return record{}, errDamaged
	}
	// The file has no addresses, so the nodes file must still list every member.
	founders := slices.DeleteFunc(slices.Clone(nodes), func(m node.Member) bool { return !slices.Contains(old.Nodes, m.Name) })
	if len(founders) != len(old.Nodes) {
		return record{}, fmt.Errorf("was saved when the nodes were %s\nhint: put them back, start this node, and then change them with ringlead apply",
			text.Excerpt(strings.Join(old.Nodes, " ")))
	}

	state := node.NewState(old.Name, founders, old.State.Serials[slices.Index(old.Nodes, old.Name)])
	for place, serial := range old.State.Serials {
		if serial != 0 && old.Nodes[place] != old.Name {
			state.Met = append(state.Met, node.Acquaintance{ID: node.ID(place + 1), Serial: serial})
		}
	}
	state.RaftTerm = old.State.RaftTerm
	state.Vote = old.State.Vote
	state.Index = old.State.Index
	state.Applied.RaftTerm = old.State.Applied.RaftTerm
	state.Applied.Grant = old.grantOf(old.State.Applied)
	for _, entry := range old.State.Log {
		state.Log = append(state.Log, node.Entry{RaftTerm: entry.RaftTerm, Grant: old.grantOf(entry)})
	}
	state.Stopped = old.State.Stopped
	return record{old.Name, state}, nil
}

func (r *recordVersion1) isWhole() bool {
	hasNoHolder := func(e entryVersion1) bool { return e.Grant.Holder >= uint(len(r.Nodes)) }
	return slices.Contains(r.Nodes, r.Name) && len(r.State.Serials) == len(r.Nodes) &&
		!hasNoHolder(r.State.Applied) && !slices.ContainsFunc(r.State.Log, hasNoHolder)
}

func (r *recordVersion1) grantOf(entry entryVersion1) node.Grant {
	old := entry.Grant
	if old.Term == 0 {
		return node.Grant{}
	}
	return node.Grant{Term: old.Term, Holder: r.Nodes[old.Holder], Lease: old.Lease, Pause: old.Pause}
}
