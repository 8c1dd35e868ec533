// Package cluster says who the hosts are: their names and addresses, the order
// in which they form a ring, who outranks whom, and how many make a quorum.
package cluster

import "fmt"

// An ID is a node's position in the nodes file, from 0. It says nothing of rank.
type ID int32

// Nobody stands where a node is unknown or there is none.
const Nobody ID = -1

// A Topology is a ring without its names: the order of its nodes, their ranks and its quorum.
type Topology struct {
	Rank   []int32 // by ID; distinct, and the greatest wins
	Quorum int     // how many nodes a decision needs
}

// Majority is the least number that is more than half of n.
func Majority(n int) int { return n/2 + 1 }

// Size is the number of nodes.
func (t *Topology) Size() int { return len(t.Rank) }

// Next is id's successor.
func (t *Topology) Next(id ID) ID {
	if int(id) == t.Size()-1 {
		return 0
	}
	return id + 1
}

// Previous is id's predecessor.
func (t *Topology) Previous(id ID) ID {
	if id == 0 {
		return ID(t.Size() - 1)
	}
	return id - 1
}

// Beats reports whether a would be elected rather than b.
func (t *Topology) Beats(a, b ID) bool { return t.Rank[a] > t.Rank[b] }

// Where lists the nodes that pass a test, in file order.
func (t *Topology) Where(test func(ID) bool) []ID {
	var ids []ID
	for id := range ID(t.Size()) {
		if test(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// CheckQuorum fails unless so many nodes may decide. Two majorities share a
// node and a node takes part once, which is why no run has two coordinators.
func (t *Topology) CheckQuorum(count int) error {
	switch {
	case count >= t.Quorum:
		return nil
	case t.Quorum > Majority(t.Size()):
		return fmt.Errorf("only %d of %d nodes took part, and --require-all needs every one", count, t.Size())
	}
	return fmt.Errorf("only %d of %d nodes took part, and a majority is %d", count, t.Size(), t.Quorum)
}
