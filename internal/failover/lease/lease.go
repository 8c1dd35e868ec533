// Package lease is the rule that keeps two copies of a command from running at
// once. It reads no clock and touches no file or process.
//
// The holder asks the other nodes, in rounds, whether it still leads. Say that
// it sent a round at time t, and that a majority confirmed it. Then:
//
//  1. The holder's command is killed by t + 0.86 leases (Permit).
//  2. Every node of that majority heard the round at t or later, and before it
//     voted for any later leader, because Raft answers no older leader.
//  3. A later leader has the votes of a majority, and two majorities share a
//     node. Each vote says how long ago the voter last heard a round (Silence).
//     So the last round that the new leader knows of is at t or later.
//  4. The new leader starts nothing until 1.085 leases after that (Expiry).
//
// Only lengths of time pass between hosts, so their clocks need not agree. If
// each clock keeps within MaxDrift of true time, the KILL comes by
// t + 0.86/0.915 = 0.94 leases, and the next start after t + 1.085/1.085 = 1
// lease. The gap of 0.06 leases is the time that the KILL has to take effect.
package lease

import "time"

// MaxDrift is how much faster or slower than true time a clock may run. Chrony
// corrects a clock by up to 8.33%, unless it is told otherwise.
const MaxDrift = 0.085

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
	return Permit{TerminateAt: sent + length*78/100, KillAt: sent + length*86/100}
}

// A Memory remembers the last round that a node may have helped to confirm.
type Memory struct{ lastRound Time }

// Saw records a round that the node sent or received. A node must also call it
// when it starts, since it may have confirmed a round just before a crash.
func (m *Memory) Saw(now Time) { m.lastRound = max(m.lastRound, now) }

// Silence is the time since the last round. It must go with every vote.
func (m *Memory) Silence(now Time) time.Duration { return now - m.lastRound }

// Told takes in another node's silence, which came with a vote or with entries of
// the log. A delay makes the round look more recent, which only lengthens the wait.
func (m *Memory) Told(now Time, silence time.Duration) { m.Saw(now - silence) }

// Expiry is when a new leader can be sure that the last holder's command is
// dead. The length is that of the last holder's lease, not of its own.
func (m *Memory) Expiry(length time.Duration) Time { return m.lastRound + length*1085/1000 }
