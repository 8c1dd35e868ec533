package draw

import (
	"slices"

	"ringcat/internal/study/trace"
)

// fold makes one arrow of a run of attempts that went nowhere, and one of a run
// of re-sends. A waiting node makes hundreds of either. Messages that the trace
// numbers, or that advance a clock, keep an arrow each.
func (d *Diagram) fold() {
	latest := map[channel]*message{}      // the last arrow that is drawn
	lines := make([]string, len(d.lanes)) // the last line that each lane sent
	resends := make([]int, len(d.lanes))  // how often that line has arrived again
	for _, s := range d.steps {
		if s.what == trace.Restart {
			// What is sent to or by the new process is no repeat.
			for other := range d.lanes {
				delete(latest, channel{s.lane, other})
				delete(latest, channel{other, s.lane})
			}
		}
		if s.what != trace.Send {
			continue
		}
		m := s.message
		if m.line != lines[s.lane] {
			lines[s.lane] = m.line
			resends[s.lane] = 0
		}
		before := latest[m.channel()]
		alike := before != nil && before.line == m.line && before.fate == m.fate
		if s.ticks || m.id != 0 && m.fate != failed {
			alike = false
		}
		if alike && m.fate == arrived {
			resends[s.lane]++
		}
		// The first re-send keeps an arrow of its own, apart from the original.
		if alike && (m.fate != arrived || resends[s.lane] > 1) {
			before.count++
			m.count = 0
		} else {
			latest[m.channel()] = m
		}
	}
	d.steps = slices.DeleteFunc(d.steps, func(s *step) bool { return s.message != nil && s.message.folded() })
	d.messages = slices.DeleteFunc(d.messages, (*message).folded)
}

// folded reports whether another arrow stands for this one, or for the one that
// it duplicates.
func (m *message) folded() bool {
	return m.count == 0 || m.sent != nil && m.sent.message.count == 0
}
