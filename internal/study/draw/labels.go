package draw

import "iter"

// mostLabelled is the most arrows that get labels. Every arrow has a tooltip.
const mostLabelled = 1000

// An inkMap says which cells of the page are drawn on.
type inkMap map[cell]bool

type cell struct{ x, y int }

const cellSize = 2 // pixels

// cells yields those of a strip along s, between two heights above it.
func (s stroke) cells(low, high float64) iter.Seq[cell] {
	length := s.length()
	up := point{(s.to.y - s.from.y) / length, (s.from.x - s.to.x) / length}
	return func(yield func(cell) bool) {
		for along := 0.0; along <= length+0.01; along += cellSize {
			p := s.from.towards(s.to, along/length)
			for h := low; h <= high; h += cellSize {
				if !yield(cell{whole(p.x+up.x*h) / cellSize, whole(p.y+up.y*h) / cellSize}) {
					return
				}
			}
		}
	}
}

func (ink inkMap) fill(s stroke, low, high float64) {
	for c := range s.cells(low, high) {
		ink[c] = true
	}
}

func (ink inkMap) fillSquare(centre point, half float64) {
	ink.fill(stroke{centre.plus(-half, 0), centre.plus(half, 0)}, -half, half)
}

func (ink inkMap) isFree(s stroke, low, high float64) bool {
	for c := range s.cells(low, high) {
		if ink[c] {
			return false
		}
	}
	return true
}

// findRoom looks along a stroke for a part that has this width free above it.
// It tries the middle, and then further and further from it on either side.
func (ink inkMap) findRoom(s stroke, width float64) (part stroke, found bool) {
	const stride, furthest = 6, 600
	length, half := s.length(), width/2+3
	for offset := 0.0; offset+half+2 <= length/2 && offset < furthest; offset += stride {
		for _, centre := range []float64{length/2 + offset, length/2 - offset} {
			part = stroke{s.from.towards(s.to, (centre-half)/length), s.from.towards(s.to, (centre+half)/length)}
			if ink.isFree(part, 4, 12) {
				return part, true
			}
		}
	}
	return stroke{}, false
}

// labels writes along each arrow the fullest caption that touches nothing.
func (st *spaceTime) labels() {
	if len(st.messages) > mostLabelled {
		return
	}
	ink := inkMap{}
	for _, m := range st.messages {
		for _, s := range st.strokes(m) {
			ink.fill(s, 0, 0)
			if m.fellShort() {
				ink.fillSquare(s.to, 4)
			}
		}
	}
	for _, s := range st.rows {
		at := st.at(s.lane, s.y)
		if s.hasBadge() {
			half := st.badgeWidth(s) / 2
			ink.fill(stroke{at.plus(-half, 0), at.plus(half, 0)}, -min(half, 8), min(half, 8))
		}
		if s.ticks {
			ink.fill(st.stampPlace(s), -5, 5)
		}
		if s.isOfNetwork() {
			ink.fill(stroke{st.at(0, s.y).plus(-1, 0), st.at(len(st.lanes)-1, s.y)}, -8, 8)
		}
		if s.what == dropsID {
			ink.fillSquare(at, dropRadius)
		}
	}
	for _, m := range st.messages {
		st.label(m, ink)
	}
}

func (st *spaceTime) label(m *message, ink inkMap) {
	for _, caption := range st.captions(m) {
		for _, s := range st.strokes(m) {
			if s.to.x < s.from.x {
				s = stroke{s.to, s.from} // text reads from the left
			}
			under, found := ink.findRoom(s, textWidth(caption))
			if !found {
				continue
			}
			ink.fill(under, 2, 12)
			st.printf(`<text class="%s mid" y="-4" transform="translate(%v) rotate(%d)">%s</text>`,
				colourClass(st.colour(m)), under.from.towards(under.to, 0.5), s.angle(), escape(caption))
			return
		}
	}
}
