package config

import (
	"slices"
	"strconv"
	"strings"

	"ringcat/internal/cluster"
)

// A Variable is one entry of an environment. An empty value means that it is unset.
type Variable struct{ Name, Value string }

// Linux refuses to run a program that has a variable of 128 KiB.
const maxMembersLength = 127 << 10

// Outcome is what a command is told of the election before it. The members are
// the nodes that took part, or nil if this node does not know them.
func Outcome(r *cluster.Ring, self, coordinator cluster.ID, members []cluster.ID) []Variable {
	role := "follower"
	if self == coordinator {
		role = "coordinator"
	}
	var size, rank, names string
	if members != nil {
		followers := slices.DeleteFunc(slices.Clone(members), func(id cluster.ID) bool { return id == coordinator })
		ordered := append([]cluster.ID{coordinator}, followers...)
		size = strconv.Itoa(len(ordered))
		rank = strconv.Itoa(slices.Index(ordered, self))
		names = r.Names(ordered, ",")
	}
	if len(names) > maxMembersLength {
		names = ""
	}
	return []Variable{
		{"RING_COORDINATOR", r.Name(coordinator)},
		{"RING_COORDINATOR_ADDRESS", r.Nodes[coordinator].Host()},
		{"RING_SELF", r.Name(self)},
		{"RING_ROLE", role},
		{"RING_SIZE", size},
		{"RING_RANK", rank},
		{"RING_MEMBERS", names},
	}
}

// Environment applies variables to a list of NAME=VALUE entries.
func Environment(entries []string, variables []Variable) []string {
	entries = slices.Clone(entries)
	for _, v := range variables {
		entries = slices.DeleteFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, v.Name+"=") })
		if v.Value != "" {
			entries = append(entries, v.Name+"="+v.Value)
		}
	}
	return entries
}
