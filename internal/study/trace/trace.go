// Package trace is the record of a run, real or simulated, that ringctl draw
// pictures. A trace is JSON Lines: a Header, then Events. Each node's events
// are in the order they happened there; clocks of different hosts are unrelated.
package trace

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"unicode/utf8"
)

// Version is the format that this program writes.
const Version = 1

// A Header opens a trace.
type Header struct {
	Version   int      `json:"version"`
	Algorithm string   `json:"algorithm"`
	Snapshot  string   `json:"snapshot"`
	Nodes     []string `json:"nodes"` // all of them, in file order
	// Simulated says that all times are read from one clock, the simulator's.
	Simulated bool `json:"simulated,omitempty"`
	// Faults are the options that would make the same faults again.
	Faults string `json:"faults,omitempty"`
	// Incomplete says why events are missing, if any are.
	Incomplete string `json:"incomplete,omitempty"`
}

// An Event is one thing that happened at one node, or to the network.
type Event struct {
	Node  string  `json:"node"` // empty for Partition and Heal
	Time  float64 `json:"time"` // seconds since the start, or simulated time
	What  What    `json:"event"`
	Peer  string  `json:"peer,omitempty"`
	Kind  string  `json:"kind,omitempty"` // of a message: E, FORTH, MARKER...
	Line  string  `json:"line,omitempty"` // any bytes, as on the wire or as printed
	State string  `json:"state,omitempty"`
	// Base64 holds a Line that is not UTF-8, which JSON cannot. The Writer sets it.
	Base64 string `json:"base64,omitempty"`
	// Malformed says that the writer of the trace found the Line to be no line
	// of the protocol.
	Malformed bool `json:"malformed,omitempty"`

	// ID numbers the messages of a trace from 1. A Receive has the ID of its Send.
	// A broadcast is a Send to each receiver, all with one ID.
	ID       int    `json:"id,omitempty"`
	Fate     Fate   `json:"fate,omitempty"`     // of a Send that has no Receive
	Group    string `json:"group,omitempty"`    // the address of a broadcast or multicast
	Protocol string `json:"protocol,omitempty"` // tcp or udp
	Port     uint16 `json:"port,omitempty"`     // the receiver's

	Stream Stream `json:"stream,omitempty"`

	Side   []string `json:"side,omitempty"`
	Others []string `json:"others,omitempty"`
}

// What is the type of an event.
type What string

// The events, with the fields that each uses.
const (
	Send    What = "send"    // Peer, Kind, Line: one attempt begins
	Failed  What = "failed"  // Peer: the last attempt to that peer got no receipt
	Receive What = "receive" // Kind, Line, and Peer if the sender is known
	Become  What = "state"   // State
	Decide  What = "decide"  // Peer is the coordinator
	Cut     What = "cut"     // the state that the snapshot holds is taken here
	Crash   What = "crash"   // the node stops, and cannot record this itself
	Restart What = "restart" // the node starts again after a Crash, with no memory
	GiveUp  What = "give-up" // the node ends without a decision or a snapshot

	Print     What = "print"     // Stream, Line: the node's program wrote a line
	Hang      What = "hang"      // the node's processes stand still
	Resume    What = "resume"    // they go on, with their memory
	Partition What = "partition" // Side, Others: nothing passes between the two
	Heal      What = "heal"      // Side, Others: that Partition is over
)

// A Fate is why a message that was sent was not received.
type Fate string

// The fates.
const (
	Lost   Fate = "lost"   // the network dropped it, by chance or at a partition
	Unread Fate = "unread" // it reached the host, where no program read it
)

// A Stream is where a line was printed.
type Stream string

// The streams.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// Hung is the State of a Crash after which the host still takes calls.
const Hung = "hung"

// A Writer writes each event with one Write, so a crash cuts off the last line at most.
type Writer struct {
	out *json.Encoder
	err error
}

// NewWriter writes the header, of the current version.
func NewWriter(out io.Writer, h Header) *Writer {
	w := &Writer{out: json.NewEncoder(out)}
	w.out.SetEscapeHTML(false) // so that grep finds "a -> b"
	h.Version = Version
	w.err = w.out.Encode(h)
	return w
}

// Write appends an event, unless an earlier write failed.
func (w *Writer) Write(e Event) {
	if !utf8.ValidString(e.Line) {
		e.Base64 = base64.StdEncoding.EncodeToString([]byte(e.Line))
	}
	if w.err == nil {
		w.err = w.out.Encode(e)
	}
}

// Err is the first error in writing.
func (w *Writer) Err() error { return w.err }
