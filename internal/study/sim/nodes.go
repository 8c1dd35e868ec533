package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// Nodes are the nodes of a simulated run, in the direction of sending.
type Nodes struct {
	IDs   []uint64 // the numbers that the user knows them by
	Elect cluster.Order
	Rank  []int32

	file     *cluster.Ring // if they came from a nodes file
	shuffled bool          // they count as unsorted, even if chance has sorted them
}

// FromIDs ranks the given ids.
func FromIDs(ids []uint64, order cluster.Order) (*Nodes, error) {
	places := rising(len(ids))
	slices.SortFunc(places, func(a, b int32) int { return cmp.Compare(ids[a], ids[b]) })
	if order == cluster.Lowest {
		slices.Reverse(places)
	}
	nodes := &Nodes{IDs: ids, Elect: order, Rank: make([]int32, len(ids))}
	for rank, place := range places {
		if rank > 0 && ids[place] == ids[places[rank-1]] {
			return nil, fmt.Errorf("id %d is there twice: ids must differ, since no deterministic rule breaks perfect symmetry", ids[place])
		}
		nodes.Rank[place] = int32(rank)
	}
	return nodes, nil
}

// FromFile takes the ids from the names: their numbers if those alone give the
// ranking, as in ukko586, and otherwise their places in it.
func FromFile(file *cluster.Ring, order cluster.Order) *Nodes {
	nodes, err := FromIDs(numbersInNames(file), order)
	if err != nil || !slices.Equal(nodes.Rank, file.Rank) {
		nodes = fromRanks(file.Rank, order)
	}
	nodes.file = file
	return nodes
}

// numbersInNames is nil unless every name has exactly one number.
func numbersInNames(file *cluster.Ring) []uint64 {
	var ids []uint64
	for _, node := range file.Nodes {
		numbers := cluster.Numbers(node.Name)
		if len(numbers) != 1 {
			return nil
		}
		id, err := ParseNumber(numbers[0])
		if err != nil {
			return nil
		}
		ids = append(ids, id)
	}
	return ids
}

// fromRanks gives out the ids 1..n so that they have these ranks.
func fromRanks(ranks []int32, order cluster.Order) *Nodes {
	nodes := &Nodes{IDs: make([]uint64, len(ranks)), Elect: order, Rank: ranks}
	for i, rank := range ranks {
		if order == cluster.Lowest {
			nodes.IDs[i] = uint64(len(ranks)) - uint64(rank)
		} else {
			nodes.IDs[i] = uint64(rank) + 1
		}
	}
	return nodes
}

// Name is a node's name in its file, or else its id.
func (n *Nodes) Name(id cluster.ID) string {
	if n.file != nil {
		return n.file.Name(id)
	}
	return strconv.FormatUint(n.IDs[id], 10)
}

// Names is a ring that has only names, which is enough to write lines and explanations.
func (n *Nodes) Names() *cluster.Ring {
	names := &cluster.Ring{Nodes: make([]cluster.Node, len(n.IDs))}
	for id := range names.Nodes {
		names.Nodes[id].Name = n.Name(cluster.ID(id))
	}
	return names
}

// Find looks up an id or a name.
func (n *Nodes) Find(name string) (cluster.ID, error) {
	id, err := ParseNumber(name)
	if err == nil && slices.Contains(n.IDs, id) {
		return cluster.ID(slices.Index(n.IDs, id)), nil
	}
	if n.file != nil && !arg.Digits(name) {
		return n.file.Find(name)
	}
	return cluster.Nobody, fmt.Errorf("no node has the id %s", text.Excerpt(name))
}

// descents counts the nodes that outrank their successor: 1 if the ranks rise
// round the ring, and n - 1 if they fall.
func (n *Nodes) descents() int {
	count := 0
	for i, rank := range n.Rank {
		if rank > n.Rank[(i+1)%len(n.Rank)] {
			count++
		}
	}
	return count
}
