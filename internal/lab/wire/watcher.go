//go:build linux

// Package wire tells what the hosts send each other, from the packets that a
// network.Switch carries. It needs nothing of the programs, and changes no byte.
package wire

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/lab/network"
)

// A Record is all that a Watcher saw.
type Record struct {
	Messages []Message // in the order in which they were sent
	// Incomplete says what is missing or uncertain, and is empty if nothing is.
	Incomplete string
}

// A Limit is how much a Watcher records.
type Limit struct{ Messages, MiB int }

func (l Limit) String() string { return fmt.Sprintf("%d messages or %d MiB", l.Messages, l.MiB) }

// A Meter asks a host's kernel about datagrams. See network.Meter.
type Meter interface {
	Datagrams() network.Datagrams
	Recent() network.Datagrams
	Ignores(address netip.Addr) bool
}

// Settings are what a Watcher needs.
type Settings struct {
	Frame   Frame
	Limit   Limit
	Meters  []Meter // by host
	IsGroup func(netip.Addr) bool
	Now     func() time.Duration
	// Report is called with each message once its text and fate are known, and
	// again if it arrives twice or proves to be unread.
	Report func(Message)
}

// A Watcher turns packets into messages. Any goroutine may call its methods.
type Watcher struct {
	Settings

	mu        sync.Mutex
	stopped   bool
	departure time.Duration // of the latest packet
	messages  []*Message
	lastID    int
	bytes     int
	uncertain int // datagrams that nobody read, and that cannot be told from others

	latest    map[network.Path]*Message
	lastSent  map[network.Host]time.Duration // when each host last began a message
	lastHeard map[network.Host]time.Duration // when data last reached it
	streams   map[flow]*stream
	unended   map[*stream]bool // the streams whose last message may go on
	fragments map[network.Host]map[uint16]*datagram
	inboxes   []inbox
}

// NewWatcher makes a Watcher. Its method Sent is the Tap of a switch.
func NewWatcher(settings Settings) *Watcher {
	return &Watcher{
		Settings: settings,
		latest:   map[network.Path]*Message{}, lastSent: map[network.Host]time.Duration{}, lastHeard: map[network.Host]time.Duration{},
		streams: map[flow]*stream{}, unended: map[*stream]bool{},
		fragments: map[network.Host]map[uint16]*datagram{}, inboxes: make([]inbox, len(settings.Meters)),
	}
}

// Sent takes a packet, which left its sender at that time.
func (w *Watcher) Sent(from network.Host, to []network.Host, packet network.Packet, at time.Duration) network.Journey {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.departure = at
	switch {
	case w.stopped || w.isFull():
		return network.Unwatched{}
	case packet.Protocol() == unix.IPPROTO_TCP:
		return w.segmentSent(network.Path{From: from, To: to[0]}, packet.Payload())
	case packet.Protocol() == unix.IPPROTO_UDP:
		return w.fragmentSent(from, to, packet)
	default:
		return network.Unwatched{}
	}
}

// Full reports whether the hosts have sent more than the limit.
func (w *Watcher) Full() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.isFull()
}

func (w *Watcher) isFull() bool {
	const streamsPerCall = 2
	return len(w.messages) > w.Limit.Messages || len(w.streams) > streamsPerCall*w.Limit.Messages || w.bytes > w.Limit.MiB<<20
}

// Tick lets time pass, which may show that a message without LF is whole.
func (w *Watcher) Tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s := range w.unended {
		if w.Frame == Guess && s.hasPaused(w.Now()) {
			w.endMessage(s)
		}
	}
}

// Stop returns the record. Every host must have been killed.
func (w *Watcher) Stop() Record {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	for _, s := range w.streams {
		w.endStream(s)
	}
	for host := range w.inboxes {
		w.emptyInbox(network.Host(host))
	}
	slices.SortStableFunc(w.messages, func(a, b *Message) int { return cmp.Compare(a.Sent, b.Sent) })
	var record Record
	for _, m := range w.messages {
		if m.Fate == onItsWay {
			w.decide(m, Lost)
		}
		record.Messages = append(record.Messages, *m)
	}
	if w.uncertain > 0 {
		record.Incomplete = fmt.Sprintf("%d of the datagrams that reached a socket were never read, and the kernel does not tell which", w.uncertain)
	}
	if w.isFull() {
		record.Incomplete = "the hosts sent more than " + w.Limit.String()
	}
	return record
}

func (w *Watcher) newID() int {
	w.lastID++
	return w.lastID
}

// add records a message that has text.
func (w *Watcher) add(m *Message) {
	w.messages = append(w.messages, m)
	w.latest[m.Path] = m
	w.lastSent[m.From] = m.Sent
}

// addCall records a call that carried no text. A retry only adds to a count.
func (w *Watcher) addCall(m *Message) {
	latest := w.latest[m.Path]
	if latest != nil && latest.Fate == m.Fate && m.Fate != Empty {
		latest.Repeats++
		return
	}
	m.ID = w.newID()
	w.messages = append(w.messages, m)
	w.latest[m.Path] = m
	w.Report(*m)
}

// decide gives a message a fate, and reports it if that is news.
func (w *Watcher) decide(m *Message, fate Fate) {
	if m.Fate != fate {
		m.Fate = fate
		w.Report(*m)
	}
}
