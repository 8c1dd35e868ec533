package draw

import (
	"slices"

	"ringcat/internal/study/trace"
)

// A laneStyle says how much is written on the lanes, and how the steps are spread down them.
type laneStyle struct {
	compact   bool // badges are dots
	narrow    bool // a stage's badge leaves out its distance, which the ring beside it gives
	annotated bool // annotations get room; otherwise they move no other step
	byClock   bool // each step is below all those of earlier moments
}

// Distances down a space-time diagram, in pixels.
const (
	meshHop = 56 // the fall of an arrow to a neighbour where any two nodes talk, and arrows are crowded
	perLane = 18 // more for each lane that an arrow passes
)

// A layout is the steps of a diagram, each with its y.
type layout struct {
	*Diagram
	laneStyle
	hop   int // the fall of an arrow to a neighbour in a ring
	apart int // between two arrows on a lane
	badge int // either side of a badge

	rows   []*step // from the top
	ticks  []tick  // if byClock
	height int

	last     []*step         // on each lane
	lastSend map[channel]int // the y of the last send on each channel
	untraced int             // the y of the last arrival at a lane without a trace
	printed  int             // the least y of the next printed line
	floor    int             // the least y of a step at the present moment
	lowest   int             // the greatest y of a step so far
}

// A tick is a line across the diagram where a unit of time begins. Units in
// which nothing happens have none.
type tick struct {
	number float64 // of whole units
	y      int
	time   float64 // of its first step, as the trace gives it
}

// place gives each step the least y that is below its causes.
func (d *Diagram) place(s laneStyle) *layout {
	l := &layout{Diagram: d, laneStyle: s, last: make([]*step, len(d.lanes)), lastSend: map[channel]int{}}
	l.hop, l.apart, l.badge = 26, 14, 12
	if s.compact {
		l.hop, l.apart, l.badge = 16, 11, 9
	}
	l.floor = l.apart
	l.rows = slices.Clone(d.steps)
	if s.byClock {
		l.rows = d.byMoment()
	}
	for i, step := range l.rows {
		if s.byClock && (i == 0 || step.moment > l.rows[i-1].moment) {
			l.advance(i)
		}
		l.placeStep(step)
	}
	slices.SortStableFunc(l.rows, func(a, b *step) int { return a.y - b.y })
	return l
}

// advance lowers the floor for the moment that begins at this row. It makes the
// messages that arrive at that moment arrive level with each other.
func (l *layout) advance(row int) {
	moment := l.rows[row].moment
	number := l.clock.tick(moment)
	if row == 0 {
		l.ticks = append(l.ticks, tick{number, l.floor, l.rows[row].time})
		return
	}
	before := l.rows[row-1].moment
	const longestWait = 3 // in flights; a longer wait takes no more room
	flights := min((moment-before)/l.clock.flight, longestWait)
	l.floor = max(l.lowest, l.floor+int(flights*float64(l.hop)))
	for _, s := range l.rows[row:] {
		if s.moment > moment {
			break
		}
		if s.what == trace.Receive && s.message.sent != nil && s.message.sent.moment < moment {
			l.floor = max(l.floor, s.message.sent.y+l.fall(s.message))
		}
	}
	if number == l.clock.tick(before) {
		return
	}
	l.floor = max(l.floor, l.lowest+l.hop)
	if l.rows[row].isOfNetwork() {
		l.floor = max(l.floor, l.height+2*l.badge)
	}
	pastTick := max(moment-number*l.clock.unit, 0) / (moment - before)
	l.ticks = append(l.ticks, tick{number, l.floor - int(pastTick*float64(l.floor-l.lowest)), l.rows[row].time})
}

func (l *layout) placeStep(s *step) {
	m, before := s.message, l.last[s.lane]
	s.y = l.floor
	if s.what == dropsID || s.isAnnotation() && !l.annotated {
		if before != nil {
			s.y = max(s.y, before.y)
		}
		return
	}
	if before != nil {
		s.y = max(s.y, before.y+l.room(before, s))
	}
	switch {
	case s.isOfNetwork():
		s.y = max(s.y, l.height+2*l.badge)
		l.floor = s.y + 2*l.badge
	case s.what == trace.Print:
		s.y = max(s.y, l.printed)
		l.printed = s.y + printedRow
	case s.what == trace.Send:
		y, used := l.lastSend[m.channel()]
		if used {
			s.y = max(s.y, y+l.apart)
		}
		l.lastSend[m.channel()] = s.y
		m.top = s.y
		m.bottom = s.y + l.fall(m)
		if m.fate == arrived && m.received == nil {
			l.untraced = max(l.untraced, m.bottom)
		}
		l.height = max(l.height, m.bottom)
	case s.what == trace.Receive && m.sent != nil:
		s.y = max(s.y, m.sent.y+l.fall(m))
		m.top = m.sent.y
		m.bottom = s.y
	case s.what == trace.Receive:
		s.y = max(s.y, l.untraced+l.fall(m))
		m.top = s.y - l.fall(m)
		m.bottom = s.y
	}
	l.last[s.lane] = s
	l.lowest = max(l.lowest, s.y)
	l.height = max(l.height, s.y)
}

// room is the space between two steps of a lane. What a node sends at once
// leaves from the point where the line before it arrived.
func (l *layout) room(before, s *step) int {
	const atOnce = 0.1 // seconds
	switch {
	case before.hasBadge() && s.hasBadge():
		return 2*l.badge - 4
	case l.annotated && before.isDropped() && s.hasBadge():
		return l.badge + 3 // clear of the mark
	case before.hasBadge() || s.hasBadge():
		return l.badge
	case s.ticks, s.what == trace.Print, before.what == trace.Print:
		return l.apart
	case s.what == trace.Receive, s.time-before.time > atOnce, before.what == trace.Send && s.what == trace.Cut:
		return l.apart
	}
	return 0
}

func (s *step) hasBadge() bool {
	return s.message == nil && s.what != trace.Cut && s.what != dropsID && s.what != trace.Print && !s.isOfNetwork()
}

func (s *step) isDropped() bool { return s.what == trace.Receive && s.message.dropped }

// fall is the least height of an arrow.
func (l *layout) fall(m *message) int {
	const mostLanes = 8
	passed := min(max(abs(l.span(m))-1, 0), mostLanes)
	if l.watched {
		passed /= 2 // its rounds are many, and have few arrows each
	}
	if l.mesh {
		return meshHop + passed*perLane
	}
	return l.hop + passed*perLane
}

// span is how many lanes to the right a message goes. Between the ends of a
// ring it goes off one side of the page and comes back on the other.
func (d *Diagram) span(m *message) int {
	if m.from == nobody {
		return 1
	}
	span, ends := m.to-m.from, len(d.lanes)-1
	if !d.mesh && ends > 1 && abs(span) == ends {
		return -span / ends
	}
	return span
}
