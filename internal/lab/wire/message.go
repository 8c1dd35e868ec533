//go:build linux

package wire

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ringcat/internal/lab/network"
)

// A Message is a line that one host sent to another, or a call that carried none.
type Message struct {
	network.Path
	Text          string    // without its LF
	Ports         [2]uint16 // the sender's and the receiver's
	Fate          Fate
	Sent, Arrived time.Duration // of its first byte
	Repeats       int           // how often the same call failed again, with nothing on that path between
}

// A Fate is what became of a message.
type Fate string

// The fates of a line.
const (
	Delivered Fate = "delivered"
	Unread    Fate = "never read" // it reached the host, where no program read it
	Lost      Fate = "lost"       // the network dropped it
)

// The fates of a call that carried no line.
const (
	Refused    Fate = "refused"
	Unanswered Fate = "no answer"
	Empty      Fate = "connected, and sent nothing"
)

// IsLine reports whether the message is a line, and not just a call.
func (m Message) IsLine() bool { return m.Fate == Delivered || m.Fate == Unread || m.Fate == Lost }

// maxText is how much of a line is kept. A longer one ends with "...".
const maxText = 64 << 10

// A Limit is how much a Watcher records.
type Limit struct{ Messages, MiB int }

func (l Limit) String() string { return fmt.Sprintf("%d messages or %d MiB", l.Messages, l.MiB) }

// A flow is one direction between two ports.
type flow struct {
	network.Path
	fromPort, toPort uint16
}

func (f flow) reverse() flow {
	return flow{Path: network.Path{From: f.To, To: f.From}, fromPort: f.toPort, toPort: f.fromPort}
}

// A packet is seen twice: as it leaves its sender, and as it arrives.
type packet struct {
	flow
	time     time.Duration
	arriving bool
}

func (p packet) message(fate Fate) *Message {
	return &Message{Path: p.Path, Ports: [2]uint16{p.fromPort, p.toPort}, Fate: fate, Sent: p.time}
}

// A tracker turns packets into messages.
type tracker struct {
	limit    Limit
	report   func(Message)
	messages []*Message
	bytes    int

	latest    map[network.Path]*Message
	lastSent  map[network.Host]time.Duration // when each host last began a line
	streams   map[flow]*stream
	datagrams map[flow][]*Message // the lines of each flow's latest datagram
}

func newTracker(limit Limit, report func(Message)) *tracker {
	return &tracker{
		limit: limit, report: report,
		latest: map[network.Path]*Message{}, lastSent: map[network.Host]time.Duration{},
		streams: map[flow]*stream{}, datagrams: map[flow][]*Message{},
	}
}

func (t *tracker) full() bool {
	const streamsPerCall = 2
	return len(t.messages) > t.limit.Messages || len(t.streams) > streamsPerCall*t.limit.Messages || t.bytes > t.limit.MiB<<20
}

// beginLine records a line, which counts as lost until it is seen to arrive.
func (t *tracker) beginLine(p packet) *Message {
	m := p.message(Lost)
	t.messages = append(t.messages, m)
	t.latest[m.Path] = m
	t.lastSent[m.From] = m.Sent
	return m
}

// addCall records a call that carried no line. A retry only adds to a count.
func (t *tracker) addCall(m *Message) {
	latest := t.latest[m.Path]
	if latest != nil && latest.Fate == m.Fate && m.Fate != Empty {
		latest.Repeats++
		return
	}
	t.messages = append(t.messages, m)
	t.latest[m.Path] = m
	t.report(*m)
}

func clip(text []byte) string {
	text = bytes.TrimSuffix(text, []byte("\n"))
	if len(text) > maxText {
		return string(text[:maxText]) + "..."
	}
	return string(text)
}

// datagram takes a UDP packet.
func (t *tracker) datagram(p packet, payload []byte) {
	if p.arriving {
		for _, m := range t.datagrams[p.flow] {
			m.Fate, m.Arrived = Delivered, max(p.time, m.Sent)
			t.report(*m)
		}
		return
	}
	t.bytes += len(payload)
	var lines []*Message
	for text := range strings.SplitSeq(clip(payload), "\n") {
		m := t.beginLine(p)
		m.Text = text
		lines = append(lines, m)
	}
	t.datagrams[p.flow] = lines
}

// refuseDatagram takes a host's answer that nobody listens on a UDP port.
func (t *tracker) refuseDatagram(f flow) {
	for _, m := range t.datagrams[f] {
		t.markUnread(m)
	}
}

func (t *tracker) markUnread(m *Message) {
	if m.Fate == Delivered {
		m.Fate = Unread
		t.report(*m)
	}
}

// finish returns every message, in the order in which they were sent.
func (t *tracker) finish() []Message {
	for _, s := range t.streams {
		t.endStream(s)
	}
	var messages []Message
	for _, m := range t.messages {
		messages = append(messages, *m)
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.Sent, b.Sent) })
	for _, m := range messages {
		if m.Fate == Lost {
			t.report(m)
		}
	}
	return messages
}
