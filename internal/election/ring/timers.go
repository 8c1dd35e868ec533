package ring

import (
	"math"
	"time"
)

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
