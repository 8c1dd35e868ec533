package node

import (
	"math/rand/v2"
	"time"

	"ringcat/internal/failover/lease"
)

// Config is what a node must know before it starts.
type Config struct {
	Self  string
	Nodes []Member // this host's nodes file, the best first

	Job     string
	Command string // a digest of the command's words, or "" to agree with any
	Lease   time.Duration
	Every   time.Duration // the time between two runs from cron, or 0
	Restart bool          // start the command again when it exits

	Random *rand.Rand // spreads out the retries of an election

	// LastTerm is a term that is known to have been used, or 0. It keeps the terms
	// growing if the state files have been removed and the clock set back.
	LastTerm uint64
}

// A Host carries out a node's effects. Its methods may ask the node questions,
// but must not give it an event.
type Host interface {
	// Save returns once the state would survive a power cut.
	Save(*State) error
	// Send tries once to deliver a line. The host must then call Delivered,
	// and until it does the node sends nothing more to that name.
	Send(to Member, line *Line)
	// Date reads the calendar. No lease depends on it.
	Date() time.Time

	// Start runs the command for as long as the permit allows. The host must call
	// CannotStart, or else Started and, when all processes have gone, Stopped or Exited.
	Start(term uint64, permit lease.Permit)
	// Renew replaces the permit. It cannot save a command whose permit has run out.
	Renew(lease.Permit)
	// Drain asks the command to end. Its permit is renewed while it does.
	Drain()
	// Stop ends the command within the grace of its permit.
	Stop()

	// Announce reports that a node has been granted a term.
	Announce(Grant)
	// Note reports something that a person may want to know.
	Note(Event)
	// Answer ends a request that was made with Ask.
	Answer(id uint64, answer Answer)
}

// A Delivery says what became of a line.
type Delivery int

// The ways in which a delivery can end.
const (
	Reached     Delivery = iota
	Unreachable          // nothing answered
	Refused              // something answered, with another key, job or version
)
