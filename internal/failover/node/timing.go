package node

import "time"

// These times decide how promptly a node acts. Safety depends on none of them.

// heartbeatInterval is the time between a leader's rounds, which are nearly all
// that an idle node spends. An outage of half a lease spoils three of them at
// most. The gap between two confirmed rounds is then 3/4 of a lease, which is
// less than the 0.78 that a permit allows.
func (c *Config) heartbeatInterval() time.Duration { return c.Lease * 3 / 16 }

// longestBackoff is the most that the pause before a repeated campaign grows to.
func (c *Config) longestBackoff() time.Duration { return c.Lease / 8 }

// offerTimeout is how long a successor has to take over the leadership.
func (c *Config) offerTimeout() time.Duration { return c.Lease / 8 }

// electionTimeout is how long a silent node is still taken to be up. It is as
// long as a permit, so that no leader is replaced while its command could be saved.
func (c *Config) electionTimeout() time.Duration { return c.Lease * 78 / 100 }

// roundTrip is how long a node waits for an answer that it can do without.
func (c *Config) roundTrip() time.Duration { return min(c.Lease/10, 250*time.Millisecond) }

// startSkew is how long a node that has just started waits for better ones.
func (c *Config) startSkew() time.Duration { return min(c.Lease/2, time.Second) }

// probeTimeout is how long a node has to answer, where much depends on whether it is there.
func (c *Config) probeTimeout() time.Duration { return min(c.electionTimeout(), 3*time.Second) }

const (
	// savePause is how long a change may stay unsaved if nothing depends on it.
	savePause = 50 * time.Millisecond
	// askAgain is the pause before a request is repeated to the leader.
	askAgain = 250 * time.Millisecond
	// statusPatience and changePatience are how long a request waits for word from a leader.
	statusPatience = 1500 * time.Millisecond
	changePatience = 5 * time.Second
	// lately is how long a failure of the command counts against its node.
	lately = 5 * time.Minute

	// stagger separates the campaigns of two nodes that are neighbours in rank.
	stagger = 5 * time.Millisecond
	// firstBackoff is the least pause before a campaign is repeated.
	firstBackoff = 40 * time.Millisecond
	// resendPause is the pause before news is sent again to a peer that missed it.
	resendPause = 100 * time.Millisecond
	// lateStart is how long a job's end is offered to nodes that were not up.
	lateStart = 2 * time.Second
	// leaveTimeout is how long a node that leaves tries to tell the others.
	leaveTimeout = time.Second

	// The pause before a restart doubles from the first to the longest. A run
	// that lasts for the longest pause sets it back to the first.
	firstPause   = 100 * time.Millisecond
	longestPause = 30 * time.Second
)
