// Package stream joins a socket to an input and an output, and ends the way nc
// does.
//
// One loop polls all four ends and touches only those that are ready. So
// neither direction holds up the other, the input and output keep their
// blocking mode, and nothing reads the input once a conversation is over.
package stream

import (
	"io"
	"math"
	"time"

	"golang.org/x/sys/unix"
)

// Never is a time limit that does not run out. It is longer than any other.
const Never time.Duration = math.MaxInt64

// Rules say what happens to the bytes, and when a conversation ends. At the
// latest it ends when both the input and the peer have.
type Rules struct {
	Datagrams bool
	Unix      bool
	Listener  bool
	NoInput   bool // never read the input
	SendOnly  bool // drop what arrives, and fail unless the input has ended

	HalfClose    bool          // tell the peer when the input has ended
	EndWithInput bool          // do not wait for the peer then
	EndWithPeer  bool          // do not wait for more input after the peer's end, unless it is a file
	MaxReads     int           // end after this many reads from the socket; 0 for no limit
	Idle         time.Duration // end after this long without traffic, or Never
	AwaitInput   bool          // Idle counts only once the input has ended
	OutputGrace  time.Duration // once the peer has gone, end if the output takes nothing for this long; 0 to wait

	// It is always a failure if input is known not to have reached the peer's host.
	InputStays bool // but what was not sent is not lost, since the next peer gets it
	Strict     bool // so is a reset, an end by Idle, or an input that has not ended

	Interval time.Duration // between lines sent
	CRLF     bool          // send a bare LF as CRLF
	Telnet   bool          // refuse the peer's telnet options

	Record      io.Writer                        // if set, gets a copy of both directions
	Meter       *Meter                           // if set, counts both directions
	AdmitSender func(unix.Sockaddr) bool         // if set, picks datagrams by their sender
	Reply       func(datagram []byte)            // if set, sends in the socket's place
	Note        func(format string, args ...any) // explains a wait to the user
}

// An Ending is why a conversation ended.
type Ending int

// The endings.
const (
	PeerEnded  Ending = iota // it closed or reset, or MaxReads was reached
	InputEnded               // under EndWithInput
	OutputGone               // nobody reads the output any more
	WentIdle
)

// An IncompleteError is a conversation that the peer or the network cut short.
// The input and the output are still usable.
type IncompleteError struct {
	Cause error
	// InputLost means that the input was to arrive whole and part of it is
	// gone, so the next peer would take the rest for all of it.
	InputLost bool
}

func (e *IncompleteError) Error() string { return "the transfer is incomplete: " + e.Cause.Error() }
