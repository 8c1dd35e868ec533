//go:build linux

package wire

import (
	"time"

	"ringcat/internal/lab/network"
)

// A stream is one direction of a TCP connection.
type stream struct {
	flow
	first uint32 // the sequence number of its first byte
	// These count bytes from there.
	sent, received, acknowledged int

	early      map[int]segment // by offset, those sent after one that the switch had no room for
	overtakers map[int]int     // the starts and ends of those that arrived before an earlier one
	receivedAt time.Duration   // when received last grew

	call      *Message // on the caller's side, until either side sends a byte
	pieces    []*piece
	arrived   int  // how many of the pieces have arrived
	closed    bool // by its sender
	abandoned bool // by its receiver, which reads no more

	framing
}

// A piece is a message and its place in a stream.
type piece struct {
	*Message
	end     int
	text    []byte // so far
	isWhole bool
}

// offset is a sequence number's place in the stream.
func (s *stream) offset(sequence uint32) int { return int(int32(sequence - s.first)) }

func (s *stream) newMessage(now time.Duration) *Message {
	return &Message{Path: s.Path, Protocol: TCP, Ports: [2]uint16{s.fromPort, s.toPort}, Sent: now}
}

// segmentSent takes a TCP packet as it leaves its sender.
func (w *Watcher) segmentSent(path network.Path, payload []byte) network.Journey {
	seg, ok := parseSegment(path, payload)
	if !ok {
		return network.Unwatched{}
	}
	if seg.has(syn) {
		w.open(seg)
		return network.Unwatched{}
	}
	s, back := w.streams[seg.flow], w.streams[seg.reverse()]
	if seg.has(rst) && back != nil {
		w.reset(seg, back)
	}
	if s == nil || back == nil {
		return network.Unwatched{}
	}
	if seg.has(ack) && !seg.has(rst) {
		back.acknowledged = max(back.acknowledged, back.offset(seg.acknowledgment))
	}
	if s.offset(seg.sequence)+len(seg.data) > s.sent && len(seg.data) > 0 {
		s.call, back.call = nil, nil
		w.endMessage(back) // an answer ends a message that has no LF
		w.assemble(s, seg)
	}
	if seg.has(fin) {
		s.closed = true
		w.endMessage(s)
	}
	if s.closed && back.closed {
		w.endStream(s)
		w.endStream(back)
	}
	return travellingSegment{seg, w, s, back}
}

// open takes a SYN, of the caller or of the listener.
func (w *Watcher) open(seg segment) {
	s := &stream{flow: seg.flow, first: seg.sequence + 1, early: map[int]segment{}, overtakers: map[int]int{}}
	old := w.streams[seg.flow]
	if old != nil && old.first == s.first {
		return // it was sent again
	}
	w.endStream(old)
	w.streams[seg.flow] = s
	if !seg.has(ack) {
		s.call = s.newMessage(w.departure)
		s.call.Fate = Unanswered
		return
	}
	caller := w.streams[seg.reverse()]
	if caller != nil && caller.call != nil {
		caller.call.Fate, caller.call.Arrived = Empty, w.Now()
	}
}

// assemble adds a segment's new bytes to the stream's messages, in order.
func (w *Watcher) assemble(s *stream, seg segment) {
	w.bytes += len(seg.data)
	offset := s.offset(seg.sequence)
	if offset > s.sent {
		s.early[offset] = seg
		return
	}
	seg.data = seg.data[s.sent-offset:]
	for len(seg.data) > 0 {
		w.frame(s, seg)
		seg = s.early[s.sent]
		delete(s.early, s.sent)
	}
}

// A travellingSegment is the Journey of a segment.
type travellingSegment struct {
	segment
	watcher      *Watcher
	stream, back *stream
}

// Lost does nothing, since TCP will send the bytes again.
func (travellingSegment) Lost(network.Host) {}

// Arrive delivers the segment.
func (t travellingSegment) Arrive(to network.Host, deliver func()) {
	w, s := t.watcher, t.stream
	w.mu.Lock()
	defer w.mu.Unlock()
	now := w.Now()
	deliver()
	switch {
	case w.stopped:
		return
	case t.has(rst):
		s.abandoned = true
		return
	case t.has(ack) && t.back.offset(t.acknowledgment) >= t.back.sent:
		t.back.allAcknowledged(now)
	}
	start := s.offset(t.sequence)
	if s.receive(start, start+len(t.data)) {
		s.receivedAt, w.lastHeard[to] = now, now
		w.noteArrivals(s)
	}
}

// receive reports whether a segment lets the receiver read any further.
func (s *stream) receive(start, end int) bool {
	if end <= s.received || start == end {
		return false
	}
	s.overtakers[start] = max(s.overtakers[start], end)
	if start > s.received {
		return false
	}
	for grew := true; grew; {
		grew = false
		for start, end := range s.overtakers {
			if start <= s.received {
				s.received, grew = max(s.received, end), true
				delete(s.overtakers, start)
			}
		}
	}
	return true
}

// noteArrivals reports the messages that are whole and have arrived whole.
func (w *Watcher) noteArrivals(s *stream) {
	fate := Delivered
	if s.abandoned {
		fate = Unread
	}
	for _, p := range s.pieces[s.arrived:] {
		if !p.isWhole || p.end > s.received {
			return
		}
		p.Arrived = s.receivedAt
		w.decide(p.Message, fate)
		s.arrived++
	}
}

// reset takes an RST, which tells what its sender did not read.
//
// Without ACK it answers bytes that came after the socket was closed. With ACK
// it refuses a call, or it says that a socket was closed with bytes still unread.
// Those are the last message at least. An earlier one counts as read if the host
// has sent anything since it arrived.
func (w *Watcher) reset(seg segment, incoming *stream) {
	answersSYN := seg.has(ack) && seg.sequence == 0
	if answersSYN && incoming.call != nil && incoming.call.Fate == Unanswered {
		incoming.call.Fate = Refused
		w.endStream(incoming)
		delete(w.streams, incoming.flow)
	}
	if answersSYN || incoming.abandoned {
		return
	}
	w.endStream(incoming)
	w.endStream(w.streams[seg.flow])
	incoming.abandoned = true
	for _, p := range incoming.pieces[:incoming.arrived] {
		cameTooLate := p.end > incoming.acknowledged
		leftWaiting := p.end == incoming.received || p.Arrived > w.lastSent[seg.From]
		if !seg.has(ack) && cameTooLate || seg.has(ack) && leftWaiting {
			w.decide(p.Message, Unread)
		}
	}
}

// endStream records whatever is unfinished. The stream may be nil.
func (w *Watcher) endStream(s *stream) {
	if s == nil {
		return
	}
	w.endMessage(s)
	if s.call != nil {
		w.addCall(s.call)
		s.call = nil
	}
}
