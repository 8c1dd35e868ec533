//go:build linux

package wire

import (
	"bytes"
	"time"
)

// pause is how long a stream must be idle for its last write to stand alone.
const pause = 25 * time.Millisecond

// fullSegment is the least that a segment holds when more is waiting behind it.
const fullSegment = 1448

// framing is what tells where a stream's messages end, which TCP does not.
type framing struct {
	hasLines  bool          // it has carried an LF
	endsWrite bool          // its last segment ended a write
	sentAt    time.Duration // when that was sent
	// idleSince is when the sender learned that all had arrived, or 0. Until
	// then its kernel may be holding the rest of a message back.
	idleSince time.Duration
}

func (f *framing) allAcknowledged(now time.Duration) {
	if f.idleSince == 0 {
		f.idleSince = now
	}
}

func (f *framing) hasPaused(now time.Duration) bool {
	return f.endsWrite && f.idleSince != 0 && now-f.idleSince > pause
}

// stoodAlone reports whether a stream's last write was a message, given the next
// bytes. So it was if a pause followed, or news from any host where there are no lines.
func (w *Watcher) stoodAlone(s *stream, next []byte) bool {
	if len(bytes.Trim(next, "\r\n")) == 0 {
		return false
	}
	heardSince := !s.hasLines && s.endsWrite && w.lastHeard[s.From] > s.sentAt
	return heardSince || s.hasPaused(w.departure)
}

// frame adds the next segment of a stream to its messages.
func (w *Watcher) frame(s *stream, seg segment) {
	s.hasLines = s.hasLines || bytes.Contains(seg.data, lineFeed)
	if w.Frame == Guess && w.stoodAlone(s, seg.data) {
		w.endMessage(s)
	}
	s.endsWrite, s.sentAt, s.idleSince = seg.has(psh) && len(seg.data) < fullSegment, w.Now(), 0
	if w.Frame == ByWrite || w.Frame == ByDatagram {
		w.extendMessage(s, seg.data)
		if w.Frame == ByWrite && s.endsWrite {
			w.endMessage(s)
		}
		return
	}
	for line := range bytes.Lines(seg.data) {
		w.extendMessage(s, line)
		if bytes.HasSuffix(line, lineFeed) {
			w.endMessage(s)
		}
	}
}

// extendMessage adds bytes to the stream's last message, or begins one.
func (w *Watcher) extendMessage(s *stream, data []byte) {
	if !w.unended[s] {
		w.unended[s] = true
		m := s.newMessage(w.departure)
		m.ID = w.newID()
		w.add(m)
		s.pieces = append(s.pieces, &piece{Message: m})
	}
	p := s.pieces[len(s.pieces)-1]
	if len(p.text) <= maxText {
		p.text = append(p.text, data...)
	}
	s.sent += len(data)
	p.end = s.sent
}

// endMessage takes the stream's last message as whole.
func (w *Watcher) endMessage(s *stream) {
	if !w.unended[s] {
		return
	}
	delete(w.unended, s)
	p := s.pieces[len(s.pieces)-1]
	p.Text, p.text, p.isWhole = clip(p.text), nil, true
	w.noteArrivals(s)
}
