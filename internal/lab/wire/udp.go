//go:build linux

package wire

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"

	"ringcat/internal/lab/network"
)

const udpHeaderSize = 8

// A datagram is sent as one fragment or several, to one host or several.
type datagram struct {
	destination netip.Addr
	bytes       []byte // so far, with the UDP header
	fragments   int    // so far
	isWhole     bool
	copies      map[network.Host]*datagramCopy
}

// A datagramCopy is a datagram on its way to one host.
type datagramCopy struct {
	messages []*Message // once the datagram is whole
	arrived  []int      // the numbers of the fragments that wait for the rest
	isLost   bool
}

// A fragment is the Journey of one packet of a datagram.
type fragment struct {
	*datagram
	watcher *Watcher
	number  int
}

// fragmentSent takes a UDP packet. A host sends a datagram's fragments in order.
func (w *Watcher) fragmentSent(from network.Host, to []network.Host, packet network.Packet) network.Journey {
	if w.fragments[from] == nil {
		w.fragments[from] = map[uint16]*datagram{}
	}
	offset, isLast := packet.Fragment()
	d := w.fragments[from][packet.ID()]
	if offset == 0 && len(packet.Payload()) >= udpHeaderSize {
		d = &datagram{destination: packet.Destination(), copies: map[network.Host]*datagramCopy{}}
		for _, host := range to {
			d.copies[host] = &datagramCopy{}
		}
		w.fragments[from][packet.ID()] = d
	}
	if d == nil || offset != len(d.bytes) || d.destination != packet.Destination() {
		return network.Unwatched{} // the switch had no room for an earlier fragment, and says so
	}
	d.bytes = append(d.bytes, packet.Payload()...)
	d.fragments++
	w.bytes += len(packet.Payload())
	if isLast {
		delete(w.fragments[from], packet.ID())
		w.datagramSent(from, to, d)
	}
	return fragment{d, w, d.fragments}
}

func (w *Watcher) datagramSent(from network.Host, to []network.Host, d *datagram) {
	d.isWhole = true
	model := Message{Protocol: UDP, Sent: w.departure, Ports: [2]uint16{binary.BigEndian.Uint16(d.bytes), binary.BigEndian.Uint16(d.bytes[2:])}}
	if w.IsGroup(d.destination) {
		model.Group = d.destination
	}
	texts := []string{clip(d.bytes[udpHeaderSize:])}
	if w.Frame == ByLine {
		texts = strings.Split(texts[0], "\n")
	}
	for _, text := range texts {
		model.ID, model.Text = w.newID(), text
		for _, host := range to {
			m, c := model, d.copies[host]
			m.Path = network.Path{From: from, To: host}
			w.add(&m)
			c.messages = append(c.messages, &m)
			if c.isLost {
				w.decide(&m, Lost)
			}
		}
	}
}

// Lost loses the whole datagram, since a host can use no part of one.
func (f fragment) Lost(to network.Host) {
	f.watcher.mu.Lock()
	defer f.watcher.mu.Unlock()
	f.copies[to].isLost = true
	for _, m := range f.copies[to].messages {
		f.watcher.decide(m, Lost)
	}
}

// Arrive delivers a fragment. If that completes the datagram, the host's counts
// from before and after tell whether a socket took it.
func (f fragment) Arrive(to network.Host, deliver func()) {
	w, c := f.watcher, f.copies[to]
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(c.arrived, f.number) {
		c.arrived = append(c.arrived, f.number)
	}
	if !f.isWhole || len(c.arrived) < f.fragments || w.stopped {
		deliver()
		return
	}
	c.arrived = nil

	meter := w.Meters[to]
	ignored, before, now := meter.Ignores(f.destination), meter.Recent(), w.Now()
	deliver()
	taken := !ignored && meter.Datagrams().Discarded == before.Discarded
	if taken {
		w.lastHeard[to] = now
		w.inboxes[to].add(c.messages, before.Read)
	}
	for _, m := range c.messages {
		switch {
		case taken && m.Fate == Delivered:
			m.ArrivedAgain = now
			w.Report(*m)
		case taken:
			m.Arrived = now
			w.decide(m, Delivered)
		case m.Fate != Delivered:
			m.Arrived = now
			w.decide(m, Unread)
		}
	}
}

// An inbox holds the datagrams that a host's sockets have taken since its
// programs were last known to have read them all.
type inbox struct {
	datagrams  [][]*Message
	readBefore int // the host's count at that time
}

// unread is how many of them are unread, given the host's count.
func (i *inbox) unread(read int) int { return max(0, len(i.datagrams)-(read-i.readBefore)) }

func (i *inbox) add(datagram []*Message, read int) {
	if i.unread(read) == 0 {
		*i = inbox{readBefore: read}
	}
	i.datagrams = append(i.datagrams, datagram)
}

// Killed says that a host has no process left, so what it has not read it never will.
func (w *Watcher) Killed(host network.Host) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.emptyInbox(host)
}

// emptyInbox marks the datagrams that were left in a host's sockets. The kernel
// tells only how many. A socket is read in order, so on one port they are the last.
func (w *Watcher) emptyInbox(host network.Host) {
	box := w.inboxes[host]
	w.inboxes[host] = inbox{}
	if len(box.datagrams) == 0 {
		return
	}
	unread := box.unread(w.Meters[host].Datagrams().Read)
	port := box.datagrams[0][0].Ports[1]
	severalPorts := slices.ContainsFunc(box.datagrams, func(d []*Message) bool { return d[0].Ports[1] != port })
	if severalPorts && unread < len(box.datagrams) {
		w.uncertain += unread
		return
	}
	for _, m := range slices.Concat(box.datagrams[len(box.datagrams)-unread:]...) {
		if m.ArrivedAgain != 0 {
			m.ArrivedAgain = 0
		} else {
			w.decide(m, Unread)
		}
	}
}
