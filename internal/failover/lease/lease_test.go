package lease

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

// A skewed clock reads origin at true time 0, and runs at a rate of its own.
type skewed struct {
	origin Time
	rate   float64
}

func drawClock(t *rapid.T) skewed {
	return skewed{drawDuration(t, 0, 1000*time.Hour), rapid.Float64Range(1-MaxDrift, 1+MaxDrift).Draw(t, "rate")}
}

func drawDuration(t *rapid.T, least, most time.Duration) time.Duration {
	return time.Duration(rapid.Int64Range(int64(least), int64(most)).Draw(t, "duration"))
}

func (c skewed) at(trueTime time.Duration) Time {
	return c.origin + time.Duration(float64(trueTime)*c.rate)
}

func (c skewed) when(reading Time) time.Duration {
	return time.Duration(float64(reading-c.origin) / c.rate)
}

// This is the argument of the package comment, on three clocks.
func TestTheKillComesWellBeforeTheNextStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		holder, voter, leader := drawClock(t), drawClock(t), drawClock(t)
		length := drawDuration(t, time.Second, time.Hour)
		heard := drawDuration(t, 0, length) // the round is sent at 0
		voted := heard + drawDuration(t, 0, 2*length)
		counted := voted + drawDuration(t, 0, length)

		var atVoter, atLeader Memory
		atVoter.Saw(voter.at(heard))
		atLeader.Told(leader.at(counted), atVoter.Silence(voter.at(voted)))
		start := max(counted, leader.when(atLeader.Expiry(length)))
		kill := holder.when(Confirmed(holder.at(0), length).KillAt)
		if start-kill < length*6/100 {
			t.Fatalf("KILL at %v and the next start at %v, with a lease of %v", kill, start, length)
		}
	})
}
