package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// A Nodes is the nodes of a ring, in the direction of sending.
type Nodes struct {
	IDs   []uint64 // the numbers that the user knows them by
	Elect ring.Order
	Rank  []int32

	file     *ring.Ring // if they came from a nodes file
	shuffled bool       // so they count as unsorted, even if chance has sorted them
}

// FromIDs ranks the given ids.
func FromIDs(ids []uint64, order ring.Order) (*Nodes, error) {
	places := identity(len(ids))
	slices.SortFunc(places, func(a, b int32) int { return cmp.Compare(ids[a], ids[b]) })
	if order == ring.Lowest {
		slices.Reverse(places)
	}
	r := &Nodes{IDs: ids, Elect: order, Rank: make([]int32, len(ids))}
	for rank, place := range places {
		if rank > 0 && ids[place] == ids[places[rank-1]] {
			return nil, fmt.Errorf("id %d is there twice: ids must differ, since no deterministic rule breaks perfect symmetry", ids[place])
		}
		r.Rank[place] = int32(rank)
	}
	return r, nil
}

// FromFile takes the ids from the names: their numbers if those alone give the
// ranking, as in ukko586, and otherwise their places in it.
func FromFile(file *ring.Ring, order ring.Order) *Nodes {
	r := fromRanks(file.Rank, order)
	var ids []uint64
	for _, node := range file.Nodes {
		if numbers := ring.Numbers(node.Name); len(numbers) == 1 {
			if id, err := ParseNumber(numbers[0]); err == nil {
				ids = append(ids, id)
			}
		}
	}
	if numbered, err := FromIDs(ids, order); err == nil && slices.Equal(numbered.Rank, r.Rank) {
		r = numbered
	}
	r.file = file
	return r
}

func fromRanks(rank []int32, order ring.Order) *Nodes {
	r := &Nodes{IDs: make([]uint64, len(rank)), Elect: order, Rank: rank}
	for i, place := range rank {
		if r.IDs[i] = uint64(place) + 1; order == ring.Lowest {
			r.IDs[i] = uint64(len(rank)) - uint64(place)
		}
	}
	return r
}

// Name is a node's name in its file, or else its id.
func (r *Nodes) Name(id ring.ID) string {
	if r.file != nil {
		return r.file.Name(id)
	}
	return strconv.FormatUint(r.IDs[id], 10)
}

// Names is the ring as far as writing lines and remarks needs it.
func (r *Nodes) Names() *ring.Ring {
	names := &ring.Ring{Nodes: make([]ring.Node, len(r.IDs))}
	for id := range names.Nodes {
		names.Nodes[id].Name = r.Name(ring.ID(id))
	}
	return names
}

// Find looks up an id or a name.
func (r *Nodes) Find(name string) (ring.ID, error) {
	if id, err := ParseNumber(name); err == nil && slices.Contains(r.IDs, id) {
		return ring.ID(slices.Index(r.IDs, id)), nil
	} else if r.file != nil && !arg.Digits(name) {
		return r.file.Find(name)
	}
	return ring.Nobody, fmt.Errorf("no node has the id %s", text.Excerpt(name))
}

// An Order is a way to put the ids 1..n round the ring. It is a flag value.
type Order string

// Ascending ids grow in the direction of sending. Worst and Best depend on the algorithm.
const (
	Ascending  Order = "ascending"
	Descending Order = "descending"
	Random     Order = "random"
	Worst      Order = "worst"
	Best       Order = "best"
)

// Set implements pflag.Value.
func (o *Order) Set(s string) error {
	if !slices.Contains([]Order{Ascending, Descending, Random, Worst, Best}, Order(s)) {
		return errors.New("want ascending, descending, random, worst or best")
	}
	*o = Order(s)
	return nil
}

func (o Order) String() string { return string(o) }

// Type implements pflag.Value.
func (Order) Type() string { return "name" }

// Arrange puts the ids 1..size in this order.
func (o Order) Arrange(a *elect.Algorithm, size int, order ring.Order, seed uint64) (*Nodes, error) {
	switch t := theoryOf(a); {
	case o == Random:
		// The ranks are shuffled, so that --elect changes the ids and no count.
		rank := identity(size)
		forOrder.of(seed).Shuffle(size, func(i, j int) { rank[i], rank[j] = rank[j], rank[i] })
		r := fromRanks(rank, order)
		r.shuffled = true
		return r, nil
	case o == Worst && t.worst != nil:
		return fromRanks(t.worst(size), order), nil
	case o == Best && t.best != nil:
		return fromRanks(t.best(size), order), nil
	case o == Worst || o == Best:
		return nil, fmt.Errorf("no %s order is known for %s", o, a.Name)
	case (o == Ascending) == (order == ring.Highest):
		return fromRanks(identity(size), order), nil
	}
	return fromRanks(falling(size), order), nil
}

// Caveat says what to tell a user who asks for an extreme that is only a guess.
func (o Order) Caveat(a *elect.Algorithm) string {
	if t := theoryOf(a); t.unproven && (o == Worst || o == Best) {
		return fmt.Sprintf("no %s order is known for %s; this one only has the %[1]s order of growth", o, a.Name)
	}
	return ""
}

func identity(size int) []int32 {
	rank := make([]int32, size)
	for i := range rank {
		rank[i] = int32(i)
	}
	return rank
}

func falling(size int) []int32 {
	rank := identity(size)
	slices.Reverse(rank)
	return rank
}

// bitReversed spreads the best nodes evenly, so each doubling of the distance
// defeats only half of the candidates.
func bitReversed(size int) []int32 {
	rank, next, width := make([]int32, size), int32(size), bits.Len(uint(size-1))
	for i := range uint64(1) << width {
		if place := bits.Reverse64(i) >> (64 - width); place < uint64(size) {
			next--
			rank[place] = next
		}
	}
	return rank
}

// descents counts the nodes that outrank their successor: 1 if the ranks rise
// round the ring, and n - 1 if they fall.
func (r *Nodes) descents() (count int) {
	for i, rank := range r.Rank {
		if rank > r.Rank[(i+1)%len(r.Rank)] {
			count++
		}
	}
	return count
}
