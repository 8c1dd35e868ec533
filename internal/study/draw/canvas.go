package draw

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"
	"strings"
)

const (
	margin     = 16
	headLength = 9 // of an arrow
)

type point struct{ x, y float64 }

func (p point) towards(q point, part float64) point {
	return point{p.x + (q.x-p.x)*part, p.y + (q.y-p.y)*part}
}

func (p point) plus(x, y float64) point { return point{p.x + x, p.y + y} }

func (p point) distance(q point) float64 { return math.Hypot(q.x-p.x, q.y-p.y) }

// String rounds to whole pixels.
func (p point) String() string { return fmt.Sprint(whole(p.x), " ", whole(p.y)) }

// whole rounds a number. It sends halves up by a safe distance, which hides how
// processors differ in their last digits.
func whole(x float64) int { return int(math.Floor(x + 0.501)) }

// A stroke is a straight part of an arrow.
type stroke struct{ from, to point }

func (s stroke) length() float64 { return s.from.distance(s.to) }

// angle is in degrees, clockwise from the right.
func (s stroke) angle() int {
	return whole(math.Atan2(s.to.y-s.from.y, s.to.x-s.from.x) * 180 / math.Pi)
}

// The sizes of the style's fonts, as multiples of the small one.
const (
	boldFont    = 1.1
	largeFont   = 1.28
	nameFont    = 1.35
	titleFont   = 1.6
	idFont      = 1.65
	headingFont = 2.05
)

// textWidth estimates the pixels that s takes in the small font, for the widest
// face that a viewer is likely to choose.
func textWidth(s string) (width float64) {
	for _, r := range s {
		switch {
		case strings.ContainsRune(" ,.:[]Iijlft", r):
			width += 3.75
		case r >= 'A' && r <= 'Z' || r == 'm' || r == 'w' || r == '=':
			width += 8
		case r >= 0x1100: // from here on, many characters are square
			width += 12
		default:
			width += 6.75
		}
	}
	return width
}

// escape makes text safe as the content of an SVG or HTML element. No text from
// a trace is ever put in an attribute.
func escape(s string) string { return html.EscapeString(s) }

// A canvas writes SVG, an element to a line. Flush reports any error.
type canvas struct{ *bufio.Writer }

func newCanvas(w io.Writer) canvas { return canvas{bufio.NewWriter(w)} }

func (c canvas) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// beginFile begins a picture that stands alone: its style, paper, title and
// legend. The last two are enlarged by zoom, as far as they fit. It leaves room
// for a body at the bottom, and returns the size of the whole.
func (c canvas) beginFile(title string, key legend, body point, zoom float64) point {
	const legendTop = 48
	titleWidth := math.Ceil(titleFont*textWidth(title)) + 2*margin
	width := max(body.x, titleWidth)
	zoom = min(zoom, math.Floor(10*width/titleWidth)/10)
	places, depth := key.places(width / zoom)
	height := math.Ceil(zoom*(legendTop+depth+12)) + body.y

	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`, whole(width), whole(height))
	c.printf("<title>%s</title>\n<style>\n%s</style>", escape(title), style())
	c.printf(`<rect class="paper" x=".5" y=".5" width="%d" height="%d" rx="6"/>`, whole(width)-1, whole(height)-1)
	c.printf(`<g transform="scale(%.1f)">`, zoom)
	c.text("ink title", point{margin, 28}, title)
	for i, place := range places {
		key[i].drawSymbol(c, place.plus(0, legendTop))
		c.text("ink", place.plus(symbolWidth+8, legendTop+4), key[i].text)
	}
	c.endGroup()
	return point{width, height}
}

// beginGroup begins a part of a picture that shows a tooltip.
func (c canvas) beginGroup(class, tooltip string) {
	c.printf(`<g class="%s"><title>%s</title>`, class, escape(tooltip))
}

func (c canvas) endGroup() { c.printf("</g>") }

func (c canvas) text(class string, at point, s string) {
	c.printf(`<text class="%s" transform="translate(%v)">%s</text>`, class, at, escape(s))
}

func (c canvas) line(class string, from, to point) {
	c.printf(`<path class="%s" d="M%vL%v"/>`, class, from, to)
}

func (c canvas) circle(class string, centre point, radius float64) {
	c.printf(`<circle class="%s" transform="translate(%v)" r="%d"/>`, class, centre, whole(radius))
}

// pill is a box with round ends.
func (c canvas) pill(class string, centre point, width, height float64) {
	c.printf(`<rect class="%s" transform="translate(%v)" width="%d" height="%d" rx="%d"/>`,
		class, centre.plus(-width/2, -height/2), whole(width), whole(height), whole(height/2))
}

// shaft draws a message along a path, without its tip.
func (c canvas) shaft(m *message, path string) {
	if m.recorded {
		c.printf(`<path class="glow snapshot" d="%s"/>`, path)
	}
	if m.fate == failed {
		c.printf(`<path class="dash" d="%s"/>`, path)
	} else {
		c.printf(`<path d="%s"/>`, path)
	}
}

// tip ends a message's last stroke in a head, in a small ring if nobody read
// it, or in a cross if it fell short otherwise.
func (c canvas) tip(m *message, last stroke) {
	switch {
	case m.fate == unread:
		c.circle("pill", last.to, 4)
	case m.fellShort():
		c.printf(`<path class="end" d="M%vm-4 -4l8 8m0 -8l-8 8"/>`, last.to)
	default:
		c.printf(`<path class="head" transform="translate(%v) rotate(%d)" d="M0 0l-9 3.5v-7z"/>`, last.to, last.angle())
	}
}

const dropRadius = 5

// dropMark is a circle with a bar through it, where an id is dropped.
func (c canvas) dropMark(at point) {
	c.circle("red pill drop", at, dropRadius)
	c.line("red", at.plus(-3, 3), at.plus(3, -3))
}
