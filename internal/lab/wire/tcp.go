//go:build linux

package wire

import (
	"bytes"

	"github.com/gopacket/gopacket/layers"
)

// A stream is one direction of a TCP connection.
type stream struct {
	first uint32 // the sequence number of its first byte
	// These count bytes from there.
	sent, acknowledged int
	early              map[int][]byte // segments that overtook others, by offset

	call    *Message // on the caller's side, until either side sends a byte
	lines   []*line
	arrived int // how many of the lines have arrived
	closed  bool
}

// A line is a message and its place in a stream.
type line struct {
	*Message
	start, end int
	text       []byte // so far
	whole      bool
}

// offset is a sequence number's place in the stream.
func (s *stream) offset(sequence uint32) int { return int(int32(sequence - s.first)) }

// segment takes a TCP packet.
func (t *tracker) segment(p packet, tcp *layers.TCP) {
	if tcp.SYN && !p.arriving {
		t.open(p, tcp)
	}
	s, back := t.streams[p.flow], t.streams[p.reverse()]
	if tcp.RST && !p.arriving {
		t.reset(p.flow, tcp.ACK)
		return
	}
	if s == nil || back == nil || tcp.SYN {
		return
	}
	if p.arriving {
		t.deliver(s, p, s.offset(tcp.Seq)+len(tcp.Payload))
		return
	}
	if tcp.ACK {
		back.acknowledged = max(back.acknowledged, back.offset(tcp.Ack))
	}
	if len(tcp.Payload) > 0 {
		s.call, back.call = nil, nil
		t.endLine(back) // an answer ends a message that has no LF
		t.assemble(s, p, s.offset(tcp.Seq), tcp.Payload)
	}
	if tcp.FIN {
		s.closed = true
		t.endLine(s)
	}
	if s.closed && back.closed {
		t.endStream(s)
		t.endStream(back)
	}
}

// open takes a SYN, of the caller or of the listener.
func (t *tracker) open(p packet, tcp *layers.TCP) {
	s := &stream{first: tcp.Seq + 1}
	old := t.streams[p.flow]
	if old != nil && old.first == s.first {
		return // it was sent again
	}
	t.endStream(old)
	t.streams[p.flow] = s
	if !tcp.ACK {
		s.call = p.message(Unanswered)
		return
	}
	caller := t.streams[p.reverse()]
	if caller != nil && caller.call != nil {
		caller.call.Fate, caller.call.Arrived = Empty, p.time
	}
}

// assemble adds a segment's new bytes to the stream's lines, in order.
func (t *tracker) assemble(s *stream, p packet, offset int, data []byte) {
	t.bytes += len(data)
	if offset > s.sent {
		if s.early == nil {
			s.early = map[int][]byte{}
		}
		s.early[offset] = bytes.Clone(data)
		return
	}
	data = data[min(s.sent-offset, len(data)):]
	for len(data) > 0 {
		for part := range bytes.Lines(data) {
			t.extendLine(s, p, part)
		}
		data = s.early[s.sent]
		delete(s.early, s.sent)
	}
}

// extendLine adds text, with at most one LF and that at its end.
func (t *tracker) extendLine(s *stream, p packet, part []byte) {
	if len(s.lines) == 0 || s.lines[len(s.lines)-1].whole {
		s.lines = append(s.lines, &line{Message: t.beginLine(p), start: s.sent})
	}
	l := s.lines[len(s.lines)-1]
	if len(l.text) <= maxText {
		l.text = append(l.text, part...)
	}
	s.sent += len(part)
	l.end = s.sent
	if bytes.HasSuffix(part, []byte("\n")) {
		t.endLine(s)
	}
}

// endLine takes the stream's last line as whole.
func (t *tracker) endLine(s *stream) {
	if len(s.lines) == 0 || s.lines[len(s.lines)-1].whole {
		return
	}
	l := s.lines[len(s.lines)-1]
	l.Text, l.text, l.whole = clip(l.text), nil, true
	if l.Fate == Delivered {
		t.report(*l.Message)
	}
}

// deliver notes that the stream has reached its receiver, up to an offset.
func (t *tracker) deliver(s *stream, p packet, offset int) {
	for s.arrived < len(s.lines) && s.lines[s.arrived].start < offset {
		l := s.lines[s.arrived]
		l.Fate, l.Arrived = Delivered, max(p.time, l.Sent)
		if l.whole {
			t.report(*l.Message)
		}
		s.arrived++
	}
}

// reset takes an RST, which tells what its sender did not read.
//
// Without ACK it answers bytes that came after the socket was closed. With ACK
// it refuses a call, or it says that a socket was closed with bytes still unread.
// Those are the last line at least. An earlier one counts as read if the host
// has sent anything since it arrived.
func (t *tracker) reset(f flow, withACK bool) {
	incoming := t.streams[f.reverse()]
	if incoming != nil {
		if incoming.call != nil && incoming.call.Fate == Unanswered {
			incoming.call.Fate = Refused
		}
		t.endLine(incoming)
		for i, l := range incoming.lines[:incoming.arrived] {
			cameTooLate := l.end > incoming.acknowledged
			leftWaiting := i == incoming.arrived-1 || l.Arrived > t.lastSent[f.From]
			if !withACK && cameTooLate || withACK && leftWaiting {
				t.markUnread(l.Message)
			}
		}
	}
	for _, side := range []flow{f, f.reverse()} {
		t.endStream(t.streams[side])
		delete(t.streams, side)
	}
}

// endStream records whatever is unfinished. The stream may be nil.
func (t *tracker) endStream(s *stream) {
	if s == nil {
		return
	}
	t.endLine(s)
	if s.call != nil {
		t.addCall(s.call)
		s.call = nil
	}
}
