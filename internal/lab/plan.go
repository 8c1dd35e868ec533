//go:build linux

package lab

import (
	"slices"
	"time"

	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// A Plan says how to run one command on some hosts.
type Plan struct {
	Hosts   []Host
	Command []string
	Steps   []Step
	// Timeout ends the run that long after its start. With 0 there is no limit.
	Timeout time.Duration
	// Patience ends the run when no host has started or ended, and no message has
	// arrived that was not seen before, for that long. With 0 there is no limit. In
	// a sandbox, time in which a program is computing does not count, up to as long again.
	Patience time.Duration
	// Linger keeps the run going for background jobs after every command has
	// ended, until nothing new has happened for that long.
	Linger time.Duration
	// Until is a regular expression, or empty. The run ends when each live host
	// has printed a line that matches.
	Until string
	// Grace is the time from TERM to KILL when the run ends. With 0 there is no TERM.
	Grace time.Duration

	Conditions network.Conditions
	Watch      bool // record the wire, and what is printed
	Frame      wire.Frame

	Sandbox *Sandbox // nil to run in the caller's working directory, with the caller's rights
	// PrivateDirs gives each host a copy of that directory, if there is no Sandbox.
	PrivateDirs bool
	// KeepFiles asks for Result.Written.
	KeepFiles bool
	// LeaveOut has absolute paths that are neither copied for the hosts nor kept.
	LeaveOut []string
}

// A Step is something that the lab does to the hosts. Steps are taken in order,
// each no earlier than At.
type Step struct {
	At     time.Duration
	Action Action
	Hosts  []network.Host
	Others []network.Host // for Block and Unblock: the side that Hosts are parted from
}

// An Action is the kind of a Step.
type Action int

// The actions.
const (
	Start          Action = iota // start the command, after killing whatever runs on the host
	Crash                        // kill every process of the host
	AwaitListening               // wait until the hosts listen or have ended, for half of Patience at most
	Block
	Unblock // a path opens when each of its Blocks has had an Unblock
	Hang    // stop every process of the host
	Resume  // they go on when each Hang has had a Resume
)

// An Event is something that happened at a host.
type Event struct {
	Time    time.Duration
	Host    network.Host
	What    What
	Text    string       // for Stdout and Stderr: one line, without its LF; for CutOff: what was running
	Unended bool         // for Stdout and Stderr: no LF followed
	Status  int          // for Ended
	Message wire.Message // for OnWire
	Step    Step         // for Fault
}

// What is the kind of an Event.
type What int

// The kinds of event.
const (
	Absent What = iota // nothing has happened at the host; only Result.Last gives this
	Started
	Ended
	Crashed
	CutOff // the command was still running when the run ended
	Stdout
	Stderr
	OnWire
	Fault // a Block, Unblock, Hang or Resume was taken
)

// A Result is what is known when a run is over.
type Result struct {
	Events     []Event // of the kinds Started, Ended, Crashed and CutOff
	Faults     []Event // of the kind Fault
	Printed    []Event // of the kinds Stdout and Stderr, if the plan watches
	Wire       wire.Record
	Conditions network.Conditions // the plan's

	Files   []File // the text that the command wrote, anywhere in a sandbox
	Written []File // the whole files that it wrote in its working directory
	NotKept int    // how many more there are, past the limits

	// Matched and Unmatched are the hosts that have and have not printed what the
	// plan waits for. A host that a step crashed or hung for good need not.
	Matched, Unmatched []network.Host
	// Stopped says why the lab ended the run, and is empty if it ended as planned.
	Stopped string
	// Runaway says that the reason was one of the sandbox's limits.
	Runaway bool
	// SlowToListen says that an AwaitListening step ran out of patience.
	SlowToListen bool
	Starvation   Starvation
}

// Last is the latest event of a host.
func (r *Result) Last(host network.Host) Event {
	for _, event := range slices.Backward(r.Events) {
		if event.Host == host {
			return event
		}
	}
	return Event{Host: host, What: Absent}
}
