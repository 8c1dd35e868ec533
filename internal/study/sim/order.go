package sim

import (
	"fmt"
	"math/bits"
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
)

// An Order is a way to put the ids 1..n round the ring.
type Order string

// Ascending ids grow in the direction of sending. Worst and Best depend on the algorithm.
const (
	Ascending  Order = "ascending"
	Descending Order = "descending"
	Random     Order = "random"
	Worst      Order = "worst"
	Best       Order = "best"
)

// Arrange puts the ids 1..size in this order.
func (o Order) Arrange(a *elect.Algorithm, size int, wins cluster.Order, seed uint64) (*Nodes, error) {
	if o == Random {
		return shuffled(size, wins, seed), nil
	}
	ranks := o.ranks(a, wins)
	if ranks == nil {
		return nil, fmt.Errorf("no %s order is known for %s", o, a.Name)
	}
	return fromRanks(ranks(size), wins), nil
}

// ranks is the function that makes the ranks of this order, or nil if none is known.
func (o Order) ranks(a *elect.Algorithm, wins cluster.Order) func(size int) []int32 {
	switch {
	case o == Worst:
		return theoryOf(a).worst
	case o == Best:
		return theoryOf(a).best
	case o == Ascending && wins == cluster.Highest, o == Descending && wins == cluster.Lowest:
		return rising
	default:
		return falling
	}
}

// Caveat says what to tell a user who asks for an extreme that is only a guess.
func (o Order) Caveat(a *elect.Algorithm) string {
	if theoryOf(a).unprovenOrders && (o == Worst || o == Best) {
		return fmt.Sprintf("no %s order is known for %s; this one only has the %[1]s order of growth", o, a.Name)
	}
	return ""
}

// shuffled shuffles the ranks and not the ids, so that --elect changes no count.
func shuffled(size int, wins cluster.Order, seed uint64) *Nodes {
	ranks := rising(size)
	forOrder.of(seed).Shuffle(size, func(i, j int) { ranks[i], ranks[j] = ranks[j], ranks[i] })
	nodes := fromRanks(ranks, wins)
	nodes.shuffled = true
	return nodes
}

func rising(size int) []int32 {
	ranks := make([]int32, size)
	for i := range ranks {
		ranks[i] = int32(i)
	}
	return ranks
}

func falling(size int) []int32 {
	ranks := rising(size)
	slices.Reverse(ranks)
	return ranks
}

// bitReversed spreads the best nodes evenly, so each doubling of the distance
// defeats only half of the candidates.
func bitReversed(size int) []int32 {
	ranks := make([]int32, size)
	next := int32(size)
	width := bits.Len(uint(size - 1))
	for i := range uint64(1) << width {
		place := bits.Reverse64(i) >> (64 - width)
		if place < uint64(size) {
			next--
			ranks[place] = next
		}
	}
	return ranks
}
