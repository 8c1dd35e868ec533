//go:build linux

package wire

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"ringcat/internal/lab/network"
)

// The hosts.
const (
	a network.Host = iota
	b
	c
)

var broadcast = netip.MustParseAddr("10.77.0.255")

// A kernel counts datagrams as Linux does.
type kernel struct {
	counts    network.Datagrams
	listening bool
}

func (k *kernel) Datagrams() network.Datagrams    { return k.counts }
func (k *kernel) Recent() network.Datagrams       { return k.counts }
func (k *kernel) Ignores(address netip.Addr) bool { return address.IsMulticast() }

func (k *kernel) take() {
	if !k.listening {
		k.counts.Discarded++
	}
}

// A bench plays the switch and the hosts, on a clock that moves only when it is told to.
type bench struct {
	*Watcher
	now     time.Duration
	kernels [3]kernel
	next    [2]uint32 // each side's sequence number, on the one connection from a to b
}

func newBench(frame Frame) *bench {
	n := &bench{next: [2]uint32{1<<32 - 3, 5000}} // the caller's numbers are about to wrap
	n.Watcher = NewWatcher(Settings{
		Frame: frame, Limit: Limit{Messages: 1000, MiB: 1}, Meters: []Meter{&n.kernels[a], &n.kernels[b], &n.kernels[c]},
		IsGroup: func(address netip.Addr) bool { return address == broadcast || address.IsMulticast() },
		Now:     func() time.Duration { n.now += time.Microsecond; return n.now },
		Report:  func(Message) {},
	})
	return n
}

func ipPacket(protocol byte, destination netip.Addr, fragment uint16, payload []byte) network.Packet {
	header := make([]byte, 20)
	header[0], header[9] = 0x45, protocol
	binary.BigEndian.PutUint16(header[6:], fragment)
	copy(header[16:], destination.AsSlice())
	return append(header, payload...)
}

// leave sends a segment, and returns what makes it arrive.
func (n *bench) leave(from network.Host, flags byte, data string) (arrive func()) {
	to := 1 - from
	header := make([]byte, 20)
	binary.BigEndian.PutUint16(header, 7000+uint16(from))
	binary.BigEndian.PutUint16(header[2:], 7000+uint16(to))
	binary.BigEndian.PutUint32(header[4:], n.next[from])
	binary.BigEndian.PutUint32(header[8:], n.next[to])
	header[12], header[13] = 5<<4, flags
	n.next[from] += uint32(len(data))
	if flags&(syn|fin) != 0 {
		n.next[from]++
	}
	journey := n.Sent(from, []network.Host{to}, ipPacket(unix.IPPROTO_TCP, to.Address(), 0, append(header, data...)), n.Now())
	return func() { journey.Arrive(to, func() {}) }
}

func (n *bench) connect() *bench {
	n.leave(a, syn, "")()
	n.leave(b, syn|ack, "")()
	return n
}

// write sends some bytes, which arrive and are acknowledged.
func (n *bench) write(from network.Host, data string) {
	n.leave(from, psh|ack, data)()
	n.leave(1-from, ack, "")()
}

// datagram sends one from a, and gives the journey of each fragment.
func (n *bench) datagram(destination netip.Addr, port byte, text string, to ...network.Host) (journeys []network.Journey) {
	const fragmentSize, moreFragments = 1480, 0x2000
	parts := slices.Collect(slices.Chunk(append([]byte{0, 1, 0, port, 0, 0, 0, 0}, text...), fragmentSize))
	for i, part := range parts {
		field := uint16(i * fragmentSize / 8)
		if i < len(parts)-1 {
			field |= moreFragments
		}
		journeys = append(journeys, n.Sent(a, to, ipPacket(unix.IPPROTO_UDP, destination, field, part), n.Now()))
	}
	return journeys
}

// deliver has a datagram of one fragment go from a to b.
func (n *bench) deliver(port byte, text string) {
	n.datagram(b.Address(), port, text, b)[0].Arrive(b, n.kernels[b].take)
}

// story ends the run, and tells each message's text and fate.
func (n *bench) story() string {
	var told []string
	for _, m := range n.Stop().Messages {
		told = append(told, fmt.Sprintf("%q %s", m.Text, m.Fate))
	}
	return strings.Join(told, ", ")
}

func (n *bench) want(t *testing.T, story string) {
	t.Helper()
	if got := n.story(); got != story {
		t.Errorf("got  %s\nwant %s", got, story)
	}
}

func TestFramesOfTCP(t *testing.T) {
	for frame, story := range map[Frame]string{
		Guess:      `"one" delivered, "two" delivered, "three" delivered, "four" delivered`,
		ByLine:     `"onetwo" delivered, "three" delivered, "four" delivered`,
		ByWrite:    `"on" delivered, "e" delivered, "two\nthree" delivered, "four" delivered`,
		ByDatagram: `"onetwo\nthree" delivered, "four" delivered`,
	} {
		n := newBench(frame).connect()
		n.write(a, "on")
		n.write(a, "e")
		n.now += time.Second
		n.write(a, "two\nthree")
		n.write(b, "four")
		n.want(t, story)
	}
}

func TestOnlyTheSendersOwnPauseEndsAMessage(t *testing.T) {
	n := newBench(Guess).connect()
	arrive := n.leave(a, psh|ack, "held ")
	n.now += time.Second // the sender's kernel waits for the acknowledgment
	n.Tick()
	arrive()
	n.leave(b, ack, "")()
	n.write(a, "back")
	n.now += time.Second
	n.write(a, "\n")
	n.want(t, `"held back" delivered`)
}

// However a stream is cut, reordered and repeated, its lines arrive once, and none before its last byte.
func TestLinesSurviveTheNetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[a-z]{0,9}`), 1, 8).Draw(t, "lines")
		n := newBench(Guess).connect()
		var arrivals []func()
		for part := range slices.Chunk([]byte(strings.Join(lines, "\n")+"\n"), rapid.IntRange(1, 12).Draw(t, "size")) {
			arrivals = append(arrivals, n.leave(a, ack, string(part)))
			if rapid.Bool().Draw(t, "sent again") {
				n.next[a] -= uint32(len(part))
				n.leave(a, ack, string(part)) // and this copy is lost
			}
		}
		var lastArrival time.Duration
		for _, arrive := range rapid.Permutation(arrivals).Draw(t, "order") {
			lastArrival = n.now
			arrive()
			arrive()
		}
		messages := n.Stop().Messages
		if !slices.EqualFunc(messages, lines, func(m Message, line string) bool { return m.Text == line && m.Fate == Delivered }) {
			t.Fatalf("got %v", messages)
		}
		if last := messages[len(messages)-1]; last.Arrived <= lastArrival {
			t.Fatalf("the last line arrived at %v, before a segment that came after %v", last.Arrived, lastArrival)
		}
	})
}

func TestLineBehindAGapIsLost(t *testing.T) {
	n := newBench(Guess).connect()
	n.write(a, "one\n")
	n.leave(a, psh|ack, "two\n")
	n.leave(a, psh|ack, "three\n")()
	n.want(t, `"one" delivered, "two" lost, "three" lost`)
}

func TestResetTellsWhatWasNotRead(t *testing.T) {
	n := newBench(Guess).connect()
	n.write(a, "question\n")
	n.write(b, "answer\n")
	n.write(a, "thanks\n")
	n.leave(b, rst|ack, "")()
	n.want(t, `"question" delivered, "answer" delivered, "thanks" never read`)
}

func TestRefusalsAreCounted(t *testing.T) {
	n := newBench(Guess)
	for range 3 {
		n.leave(a, syn, "")()
		n.next[b] = 0
		n.leave(b, rst|ack, "")()
	}
	if messages := n.Stop().Messages; len(messages) != 1 || messages[0].Fate != Refused || messages[0].Repeats != 2 {
		t.Errorf("got %v", messages)
	}
}

func TestFragmentsMakeOneMessage(t *testing.T) {
	text := strings.Repeat("x", 4000) + "\nsecond line"
	for lost, fate := range map[int]Fate{-1: Delivered, 0: Lost, 2: Lost} {
		n := newBench(Guess)
		for i, journey := range slices.Backward(n.datagram(b.Address(), 9, text, b)) {
			if i == lost {
				journey.Lost(b)
			} else {
				journey.Arrive(b, func() {})
			}
		}
		n.kernels[b].counts.Read++
		n.want(t, fmt.Sprintf("%q %s", text, fate))
	}
}

func TestDatagramByLine(t *testing.T) {
	n := newBench(ByLine)
	n.deliver(9, "one\ntwo\n")
	n.want(t, `"one" never read, "two" never read`)
}

func TestDatagramsLeftInASocketAreUnread(t *testing.T) {
	n := newBench(Guess)
	n.deliver(9, "too early")
	n.kernels[b].listening = true
	n.deliver(9, "read")
	n.deliver(9, "left")
	n.kernels[b].counts.Read++
	n.Killed(b)
	n.deliver(9, "read after a restart")
	n.kernels[b].counts.Read++
	n.want(t, `"too early" never read, "read" delivered, "left" never read, "read after a restart" delivered`)
}

func TestDoubtIsAdmitted(t *testing.T) {
	n := newBench(Guess)
	n.kernels[b].listening = true
	n.deliver(8, "to one socket")
	n.deliver(9, "to another")
	n.kernels[b].counts.Read++
	if said := n.Stop().Incomplete; !strings.HasPrefix(said, "1 of the datagrams") {
		t.Errorf("got %q", said)
	}
}

func TestBroadcastHasAFateAtEachHost(t *testing.T) {
	n := newBench(Guess)
	journey := n.datagram(broadcast, 9, "all", b, c)[0]
	journey.Lost(c)
	for range 2 {
		journey.Arrive(b, func() { n.kernels[b].counts.Read++ })
	}
	n.datagram(netip.MustParseAddr("239.1.1.1"), 9, "a group that b has not joined", b)[0].Arrive(b, func() {})
	m := n.Stop().Messages
	if m[0].ID != m[1].ID || m[0].Group != broadcast || m[0].ArrivedAgain <= m[0].Arrived {
		t.Errorf("want one broadcast, which came to b twice: %v", m)
	}
	n.want(t, `"all" delivered, "all" lost, "a group that b has not joined" never read`)
}

func TestMessageIsTimedByItsDeparture(t *testing.T) {
	n := newBench(Guess)
	n.now = time.Second
	n.Sent(a, []network.Host{b}, ipPacket(unix.IPPROTO_UDP, b.Address(), 0, make([]byte, 8)), time.Millisecond)
	if sent := n.Stop().Messages[0].Sent; sent != time.Millisecond {
		t.Errorf("got %v", sent)
	}
}

func TestRecordPastTheLimitSaysSo(t *testing.T) {
	n := newBench(Guess)
	delivered := 0
	for range 1100 {
		n.datagram(b.Address(), 9, "x", b)[0].Arrive(b, func() { delivered++ })
	}
	if said := n.Stop().Incomplete; delivered != 1100 || said != "the hosts sent more than 1000 messages or 1 MiB" {
		t.Errorf("%d were delivered, and the record says %q", delivered, said)
	}
}
