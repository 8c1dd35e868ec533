package draw

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"ringcat/internal/election/trace"
)

// palette colours the kinds of message, on a light page, a dark one and a terminal.
var palette = [...]struct{ light, dark, ansi string }{
	{"#0969da", "#58a6ff", "34"},
	{"#c2570c", "#ffa657", "33"},
	{"#1a7f37", "#56d364", "32"},
	{"#0e8a96", "#39c5cf", "36"},
	{"#bf2c86", "#ff8ccb", "35"},
	{"#7340d8", "#bc8cff", "95"},
	{"#59636e", "#9198a1", "39"},
}

// The picture paints its own paper, so it is legible on a page of either theme
// even where the viewer ignores the dark rules.
const (
	lightStyle = `text{font-family:Helvetica,Arial,"Liberation Sans",sans-serif;font-size:11px;fill:currentColor}
.title{font-size:15px;font-weight:bold}.name{font-size:13px;font-weight:bold}.mid{text-anchor:middle}
path{fill:none;stroke:currentColor;stroke-width:1.5;stroke-linecap:round;stroke-linejoin:round}
.head{fill:currentColor;stroke:none}.dash{stroke-dasharray:4 4}.dots{stroke-dasharray:1 5}
.bar{stroke-width:5}.glow{stroke-width:9;opacity:.22}
.paper{fill:#fff;stroke:#d1d9e0}.ink{color:#1f2328}.rail{color:#afb8c1}.cut{color:#d4a72c}
.badge{fill:#f0f3f6;stroke:#afb8c1}.won{fill:#ffdf70;stroke:#9a6700}.down{fill:#ffd8d6;stroke:#cf222e}
`
	darkStyle = `.paper{fill:#0d1117;stroke:#3d444d}.ink{color:#f0f6fc}.rail{color:#59636e}.glow{opacity:.4}
.badge{fill:#212830;stroke:#59636e}.won{fill:#6b4e00;stroke:#e3b341}.down{fill:#67060c;stroke:#ff7b72}
`
)

const margin = 16

type point struct{ x, y float64 }

func (p point) towards(q point, part float64) point {
	return point{p.x + (q.x-p.x)*part, p.y + (q.y-p.y)*part}
}

func (p point) distance(q point) float64 { return math.Hypot(q.x-p.x, q.y-p.y) }

// String rounds to whole pixels, which also hides how processors differ in
// their last digits.
func (p point) String() string { return fmt.Sprint(int(p.x+0.501), " ", int(p.y+0.501)) }

type canvas struct {
	*Diagram
	out        *bufio.Writer
	gap        float64 // between lanes
	left, head float64 // where the first lane begins
}

// SVG writes the diagram as one self-contained picture.
func (d *Diagram) SVG(w io.Writer) error {
	c := &canvas{Diagram: d, out: bufio.NewWriter(w), gap: max(96, min(800/float64(len(d.lanes)), 200))}
	for _, l := range d.lanes {
		c.gap = max(c.gap, 1.35*textWidth(l.name)+margin, textWidth("follows "+l.name)+2*margin)
	}
	c.gap = 2 * math.Ceil(c.gap/2)
	lanes := float64(len(d.lanes)) * c.gap
	width := math.Ceil(max(lanes, 1.6*textWidth(d.title()))) + 2*margin
	legend, bottom := c.legend(width)
	c.left, c.head = (width-lanes+c.gap)/2, bottom+40
	height := c.head + float64(d.height) + 2*margin

	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" role="img">`, width, height)
	c.printf("<title>%s</title>\n<style>\n%s</style>", escape(d.title()), style())
	c.printf(`<rect class="paper" x=".5" y=".5" width="%.0f" height="%.0f" rx="6"/>`, width-1, height-1)
	c.text("ink title", point{margin, 28}, d.title())
	legend()
	c.rails()
	c.cut()
	for _, m := range d.messages {
		c.arrow(m)
	}
	for _, s := range d.steps {
		c.badge(s)
	}
	c.labels()
	c.printf("</svg>")
	return c.out.Flush()
}

func style() string {
	light, dark := lightStyle, darkStyle
	for i, colour := range palette {
		light += fmt.Sprintf(".k%d{color:%s}", i, colour.light)
		dark += fmt.Sprintf(".k%d{color:%s}", i, colour.dark)
	}
	return light + "\n@media (prefers-color-scheme:dark){\n" + dark + "}\n"
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c.out, format+"\n", args...) }

func (c *canvas) text(class string, at point, s string) {
	c.printf(`<text class="%s" transform="translate(%v)">%s</text>`, class, at, escape(s))
}

func (c *canvas) line(class string, from, to point) {
	c.printf(`<path class="%s" d="M%vL%v"/>`, class, from, to)
}

func escape(s string) string {
	for _, pair := range [][2]string{{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}} {
		s = strings.ReplaceAll(s, pair[0], pair[1])
	}
	return s
}

func (c *canvas) at(lane, y int) point {
	return point{c.left + float64(lane)*c.gap, c.head + float64(y)}
}

// legend lays out a key to what this picture has, and returns how to draw it.
func (c *canvas) legend(width float64) (paint func(), bottom float64) {
	type entry struct {
		class, text string
		at          point
	}
	var entries []entry
	at := point{margin, 48}
	add := func(class, text string, shown bool) {
		if !shown {
			return
		} else if at.x+28+textWidth(text) > width-margin {
			at = point{margin, at.y + 18}
		}
		entries = append(entries, entry{class, text, at})
		at.x += 44 + textWidth(text)
	}
	some := func(test func(*message) bool) bool { return slices.ContainsFunc(c.messages, test) }
	for i, kind := range c.kinds {
		add(fmt.Sprint("k", i), kind, some(func(m *message) bool { return m.kind == kind }))
	}
	add("ink dash", "no receipt", some(func(m *message) bool { return m.fate == failed }))
	add("ink crossed", "lost", some(func(m *message) bool { return m.fate == lost }))
	add("cut bar", "snapshot cut", slices.ContainsFunc(c.steps, func(s *step) bool { return s.what == trace.Cut }))
	add("ink glow", "saved as in flight", some(func(m *message) bool { return m.recorded }))
	add("ink dots", "no trace", slices.ContainsFunc(c.lanes, func(l lane) bool { return !l.traced }))
	return func() {
		for _, e := range entries {
			end := point{e.at.x + 20, e.at.y}
			c.line(e.class, e.at, end)
			if e.class == "ink dash" || e.class == "ink crossed" {
				c.cross("ink", end)
			}
			c.text("ink", point{e.at.x + 28, e.at.y + 4}, e.text)
		}
	}, at.y
}

func (c *canvas) rails() {
	ends := slices.Repeat([]int{c.height + margin}, len(c.lanes))
	for _, s := range c.steps {
		if s.what == trace.Crash || s.what == trace.GiveUp {
			ends[s.lane] = s.y
		}
	}
	for i, l := range c.lanes {
		class := "rail"
		if !l.traced {
			class += " dots"
		}
		c.line(class, c.at(i, -2), c.at(i, ends[i]))
		if l.winner {
			c.box("won", c.at(i, -16), 1.35*textWidth(l.name)+14, 20)
		}
		c.text("ink name mid", c.at(i, -11), l.name)
	}
}

// cut joins the points where the nodes took their state.
func (c *canvas) cut() {
	var points []point
	for _, s := range c.steps {
		if s.what == trace.Cut {
			points = append(points, c.at(s.lane, s.y))
		}
	}
	slices.SortStableFunc(points, func(a, b point) int { return int(a.x - b.x) })
	const half = 14
	for i, p := range points {
		c.line("cut bar", point{p.x - half, p.y}, point{p.x + half, p.y})
		if i > 0 {
			c.line("cut dots", point{points[i-1].x + half, points[i-1].y}, point{p.x - half, p.y})
		}
	}
}

// A stroke is a straight part of an arrow.
type stroke struct{ from, to point }

func (c *canvas) strokes(m *message) []stroke {
	span := float64(c.span(m)) * c.gap
	from, to := c.at(m.from, m.top), c.at(m.to, m.bottom)
	var strokes []stroke
	switch {
	case m.from == nobody:
		from = to.towards(point{to.x - span, from.y}, 0.5+0.3*float64(min(m.to, 1)))
	case span == 0:
		turn := point{from.x + c.gap/2, (from.y + to.y) / 2}
		strokes, from = []stroke{{from, turn}}, turn
	case math.Abs(from.x+span-to.x) > 1:
		edge := from.towards(point{from.x + span, to.y}, 0.5)
		strokes, from = []stroke{{from, edge}}, point{to.x - span/2, edge.y}
	}
	if m.fate == failed || m.fate == lost {
		to = to.towards(from, min(44/from.distance(to), 0.5)) // clear of any badge
	}
	return append(strokes, stroke{from, to})
}

func (c *canvas) arrow(m *message) {
	strokes, path := c.strokes(m), ""
	for _, s := range strokes {
		path += fmt.Sprintf("M%vL%v", s.from, s.to)
	}
	sender := "?"
	if m.from != nobody {
		sender = c.lanes[m.from].name
	}
	c.printf(`<g class="k%d"><title>%s</title>`, c.colour(m.kind),
		escape(sender+" to "+c.lanes[m.to].name+": "+c.wording(m)+m.remark()))
	if m.recorded {
		c.printf(`<path class="glow" d="%s"/>`, path)
	}
	if m.fate == failed {
		c.printf(`<path class="dash" d="%s"/>`, path)
	} else {
		c.printf(`<path d="%s"/>`, path)
	}
	if last := strokes[len(strokes)-1]; m.fate == failed || m.fate == lost {
		c.cross("end", last.to)
	} else {
		c.printf(`<path class="head" transform="translate(%v) rotate(%.0f)" d="M0 0l-9 3.5v-7z"/>`, last.to, last.angle())
	}
	c.printf("</g>")
}

// angle is in whole degrees, clockwise from the right.
func (s stroke) angle() float64 {
	return math.Round(math.Atan2(s.to.y-s.from.y, s.to.x-s.from.x) * 180 / math.Pi)
}

func (c *canvas) cross(class string, at point) {
	c.printf(`<path class="%s" d="M%vm-4 -4l8 8m0 -8l-8 8"/>`, class, at)
}

func (c *canvas) box(class string, centre point, width, height float64) {
	c.printf(`<rect class="%s" transform="translate(%v)" width="%.0f" height="%.0f" rx="%.0f"/>`,
		class, point{centre.x - width/2, centre.y - height/2}, width, height, height/2)
}

func (c *canvas) badge(s *step) {
	if !s.badged() {
		return
	}
	class := "badge"
	if s.what == trace.Crash || s.what == trace.GiveUp {
		class = "down"
	} else if s.text == leader {
		class = "won"
	}
	c.box(class, c.at(s.lane, s.y), textWidth(s.text)+12, 16)
	c.text("ink mid", c.at(s.lane, s.y+4), s.text)
}
