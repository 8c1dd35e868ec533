// Package lease is the rule that keeps two copies of a command from running at
// once. It reads no clock and touches no file or process.
//
// The holder asks the other nodes, in rounds, whether it still leads. Say that
// it sent a round at time t, and that a majority confirmed it. Then:
//
//  1. The holder's command is killed by t + 0.9 leases (Permit).
//  2. Every node of that majority heard the round at t or later, and before it
//     voted for any later leader, because Raft answers no older leader.
//  3. A later leader has the votes of a majority, and two majorities share a
//     node. Each vote says how long ago the voter last heard a round (Silence).
//     So the last round that the new leader knows of is at t or later.
//  4. The new leader starts nothing until a whole lease after that (Expiry).
//
// Only lengths of time pass between hosts, so their clocks need not agree. If
// each clock keeps within MaxDrift of true time, the KILL comes by
// t + 0.9/0.98 = 0.919 leases, and the next start after t + 1/1.02 = 0.980
// leases. The gap of 0.06 leases is the time that the KILL has to take effect.
package lease

import "time"

// MaxDrift is how much faster or slower than true time a clock may run.
const MaxDrift = 0.02

// A Time is a reading of one host's clock, counted from any origin. The clock
// must never be set, and must count the time that the host is suspended.
type Time = time.Duration

// A Permit says how long a command may run.
type Permit struct {
	TerminateAt Time // when every process of the command gets TERM
	KillAt      Time // when those that are left get KILL
}

// Grace is the time between TERM and KILL.
func (p Permit) Grace() time.Duration { return p.KillAt - p.TerminateAt }

// Confirmed is the permit that the holder earns when a majority confirms a
// round. It counts from the sending, since the answers may have been delayed.
func Confirmed(sent Time, length time.Duration) Permit {
	return Permit{TerminateAt: sent + length*8/10, KillAt: sent + length*9/10}
}

// A Witness remembers the last round that a node may have helped to confirm.
type Witness struct{ lastRound Time }

// Saw records a round that the node sent or received. A node must also call it
// when it starts, since it may have confirmed a round just before a crash.
func (w *Witness) Saw(now Time) { w.lastRound = max(w.lastRound, now) }

// Silence is the time since the last round. It must go with every vote.
func (w *Witness) Silence(now Time) time.Duration { return now - w.lastRound }

// Voted takes in the silence that came with a vote. A vote that was delayed
// makes the round look more recent, which only lengthens the wait.
func (w *Witness) Voted(now Time, silence time.Duration) { w.Saw(now - silence) }

// Expiry is when a new leader can be sure that the last holder's command is
// dead. The length is that of the last holder's lease, not of its own.
func (w *Witness) Expiry(length time.Duration) Time { return w.lastRound + length }
