// Package trace is the record of a run, real or simulated, that ringctl draw
// pictures. A trace is JSON Lines: a Header, then Events. Each node's events
// are in the order they happened there; clocks of different hosts are unrelated.
package trace

import (
	"encoding/json"
	"io"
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
}

// An Event is one thing that happened at one node.
type Event struct {
	Node  string  `json:"node"`
	Time  float64 `json:"time"` // seconds since the node's start, or simulated time
	What  What    `json:"event"`
	Peer  string  `json:"peer,omitempty"`
	Kind  string  `json:"kind,omitempty"` // of a message: E, FORTH, MARKER...
	Line  string  `json:"line,omitempty"` // as on the wire
	State string  `json:"state,omitempty"`
	// Malformed says that the writer of the trace found the Line to be no line
	// of the protocol.
	Malformed bool `json:"malformed,omitempty"`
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
	h.Version = Version
	w.err = w.out.Encode(h)
	return w
}

// Write appends an event, unless an earlier write failed.
func (w *Writer) Write(e Event) {
	if w.err == nil {
		w.err = w.out.Encode(e)
	}
}

// Err is the first error in writing.
func (w *Writer) Err() error { return w.err }
