//go:build linux

package wire

import (
	"bytes"
	"net/netip"
	"time"

	"ringcat/internal/lab/network"
)

// A Message is what one host sent to another, or a call that carried nothing.
type Message struct {
	network.Path
	ID       int    // from 1; a broadcast is a Message for each receiver, all with one ID
	Text     string // without a last LF
	Protocol Protocol
	Ports    [2]uint16  // the sender's and the receiver's
	Group    netip.Addr // of a broadcast or multicast
	Fate     Fate

	Sent         time.Duration // its first byte
	Arrived      time.Duration // its last byte
	ArrivedAgain time.Duration // the duplicate of a datagram, or 0
	Repeats      int           // how often the same call failed again, with nothing on that path between
}

// A Protocol is TCP or UDP.
type Protocol string

// The protocols.
const (
	TCP Protocol = "tcp"
	UDP Protocol = "udp"
)

// A Fate is what became of a message.
type Fate string

// The fates of a message with text.
const (
	Delivered Fate = "delivered"
	Unread    Fate = "never read" // it reached the host, where no program read it
	Lost      Fate = "lost"       // the network dropped it
	onItsWay  Fate = ""
)

// The fates of a call that carried nothing.
const (
	Refused    Fate = "refused"
	Unanswered Fate = "no answer"
	Empty      Fate = "connected, and sent nothing"
)

// IsLine reports whether the message has text, and is not just a call.
func (m Message) IsLine() bool { return m.Fate == Delivered || m.Fate == Unread || m.Fate == Lost }

// A Frame says what counts as one message. On TCP, a message also ends when the
// other side answers or the sender closes.
type Frame string

// The frames.
const (
	Guess      Frame = ""         // a datagram; on TCP a line, or a write that stands alone
	ByLine     Frame = "line"     // a line, in a datagram too
	ByWrite    Frame = "write"    // a datagram; on TCP a write, or those that the kernel sent together
	ByDatagram Frame = "datagram" // a datagram; on TCP all that is sent in one turn
)

// maxText is how much of a message is kept. A longer one ends with "...".
const maxText = 64 << 10

var lineFeed = []byte("\n")

func clip(text []byte) string {
	text = bytes.TrimSuffix(text, lineFeed)
	if len(text) > maxText {
		return string(text[:maxText]) + "..."
	}
	return string(text)
}
