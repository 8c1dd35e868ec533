// Package ring holds the rules of the list-collecting ring: who is in it, who
// outranks whom, what an E or C line means and where it goes next. The
// verbs and the state machine get these rules from here.
package ring

import (
	"math"
	"time"
)

// An ID is a node's position in the nodes file, from 0. It says nothing of rank.
type ID int32

// Nobody stands where a node is unknown or there is none.
const Nobody ID = -1

// A Circle is a ring without its names.
type Circle struct {
	Rank   []int32 // by ID; distinct, and the greatest wins
	Quorum int     // how many nodes a decision needs
}

// Majority is the least number that is more than half of n.
func Majority(n int) int { return n/2 + 1 }

// Size is the number of nodes.
func (c *Circle) Size() int { return len(c.Rank) }

// Next is id's successor.
func (c *Circle) Next(id ID) ID {
	if int(id) == c.Size()-1 {
		return 0
	}
	return id + 1
}

// Previous is id's predecessor.
func (c *Circle) Previous(id ID) ID {
	if id == 0 {
		return ID(c.Size() - 1)
	}
	return id - 1
}

// Beats reports whether a would be elected rather than b.
func (c *Circle) Beats(a, b ID) bool { return c.Rank[a] > c.Rank[b] }

// Where lists the nodes that pass a test, in file order.
func (c *Circle) Where(test func(ID) bool) []ID {
	var ids []ID
	for id := range ID(c.Size()) {
		if test(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Timers are the limits of a run, each counted from the node's own start.
type Timers struct {
	// Wait is the largest gap between the first and the last start. Once it
	// has passed the node is "settled": whoever will ever start is listening.
	Wait time.Duration
	// Hop bounds one connection attempt, and is assumed to bound one delivery.
	Hop time.Duration
	// Deadline is when an undecided node gives up.
	Deadline time.Duration
}

// DefaultDeadline allows for the slowest run that is promised to succeed.
func (t Timers) DefaultDeadline(size int) time.Duration {
	if 2*t.Wait.Seconds()+10*float64(size)*t.Hop.Seconds() >= time.Duration(math.MaxInt64).Seconds() {
		return math.MaxInt64
	}
	return 2*t.Wait + 10*time.Duration(size)*t.Hop
}

// Repeat is the pause between the re-sends of a settled node.
func (t Timers) Repeat() time.Duration { return 2 * t.Hop }
