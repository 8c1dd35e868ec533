package draw

import (
	"fmt"
	"strings"
)

// mostLabelled is the most arrows that get labels. Every arrow has a tooltip.
const mostLabelled = 1000

// textWidth estimates the pixels that s takes in the small font, for the widest
// face that a viewer is likely to choose.
func textWidth(s string) (width float64) {
	for _, r := range s {
		switch {
		case strings.ContainsRune(" ,.:[]Iijlft", r):
			width += 3.75
		case r >= 'A' && r <= 'Z' || r == 'm' || r == 'w':
			width += 8
		default:
			width += 6.75
		}
	}
	return width
}

// captions are the labels that would do for an arrow, the fullest first.
func (d *Diagram) captions(m *message) []string {
	wording := d.wording(m)
	captions := []string{m.kind}
	if _, rest, found := strings.Cut(wording, " id="); found {
		id, _, _ := strings.Cut(rest, " ")
		captions = []string{m.kind + " " + id, id}
	} else if strings.HasSuffix(m.line, "]") {
		captions = []string{wording, m.kind}
		if commas := strings.Count(m.line, ","); commas > 0 {
			captions = []string{wording, fmt.Sprintf("%s [%d names]", m.kind, commas+1), m.kind}
		}
	}
	if m.fate == duplicate {
		return []string{"duplicate"}
	} else if m.count > 1 {
		times := fmt.Sprint("×", m.count)
		for i := range captions {
			captions[i] += " " + times
		}
		captions = append(captions, times)
	}
	return captions
}

// A space is the cells of the page that have ink in them.
type space map[[2]int]bool

const cell = 2 // pixels

// cells visits those of a strip along s, between two heights above it, until
// visit returns false.
func (s stroke) cells(low, high float64, visit func([2]int) bool) bool {
	length := s.from.distance(s.to)
	up := point{(s.to.y - s.from.y) / length, (s.from.x - s.to.x) / length}
	for along := 0.0; along <= length+0.01; along += cell {
		p := s.from.towards(s.to, along/length)
		for h := low; h <= high; h += cell {
			if !visit([2]int{int(p.x+up.x*h+0.501) / cell, int(p.y+up.y*h+0.501) / cell}) {
				return false
			}
		}
	}
	return true
}

func (taken space) take(s stroke, low, high float64) {
	s.cells(low, high, func(c [2]int) bool { taken[c] = true; return true })
}

func (taken space) free(s stroke, low, high float64) bool {
	return s.cells(low, high, func(c [2]int) bool { return !taken[c] })
}

// labels writes along each arrow the fullest caption that touches nothing.
func (c *canvas) labels() {
	if len(c.messages) > mostLabelled {
		return
	}
	taken := space{}
	for _, m := range c.messages {
		for _, s := range c.strokes(m) {
			taken.take(s, 0, 0)
		}
	}
	for _, s := range c.steps {
		if at, half := c.at(s.lane, s.y), textWidth(s.text)/2+6; s.badged() {
			taken.take(stroke{point{at.x - half, at.y}, point{at.x + half, at.y}}, -8, 8)
		}
	}
	for _, m := range c.messages {
		c.label(m, taken)
	}
}

func (c *canvas) label(m *message, taken space) {
	for _, caption := range c.captions(m) {
		for _, s := range c.strokes(m) {
			if s.to.x < s.from.x {
				s = stroke{s.to, s.from}
			}
			length, half := s.from.distance(s.to), textWidth(caption)/2+1
			// Try the middle, and then further and further from it on either side.
			for i := 0; float64(i/2*6)+half+4 <= length/2 && i < 200; i++ {
				centre := length/2 + float64(i/2*6*(1-i%2*2))
				under := stroke{s.from.towards(s.to, (centre-half)/length), s.from.towards(s.to, (centre+half)/length)}
				if taken.free(under, 4, 12) {
					taken.take(under, 2, 12)
					c.printf(`<text class="k%d mid" y="-4" transform="translate(%v) rotate(%.0f)">%s</text>`,
						c.colour(m.kind), under.from.towards(under.to, 0.5), s.angle(), escape(caption))
					return
				}
			}
		}
	}
}
