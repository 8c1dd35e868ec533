package draw

import (
	"fmt"
	"io"
	"math"
	"slices"

	"ringcat/internal/common/cli"
	"ringcat/internal/study/trace"
)

// SVG writes the space-time diagram as one self-contained picture.
func (d *Diagram) SVG(w io.Writer) error {
	hint := d.extentHint()
	d.crop()
	if d.Only.text != "" && !slices.ContainsFunc(d.steps, d.isChosen) {
		return cli.Usagef("nothing happens in %s %s\n%s", d.clock.word(), d.Only.text, hint)
	}
	c := newCanvas(w)
	byClock := d.clock.simulated || d.watched || d.Grep != nil || d.Only.text != ""
	st := d.newSpaceTime(c, laneStyle{annotated: true, byClock: byClock, compact: d.Compact})
	size := c.beginFile(d.title(), st.legend(), point{st.width(), st.namesHeight() + st.bodyHeight()}, 1)
	st.origin = point{math.Floor((size.x - st.width()) / 2), size.y - st.bodyHeight()}
	st.names()
	st.body()
	c.printf("</svg>")
	return c.Flush()
}

// A spaceTime draws a layout: a lane for each node, with time running down.
type spaceTime struct {
	*layout
	canvas
	nameWidth float64 // of the longest name, with the box round a winner's
	gap       float64 // between lanes
	axis      float64 // the width of the time axis, or 0
	stamps    float64 // the width of the longest stamp, or 0
	column    float64 // the width of the printed lines, or 0
	origin    point   // the top left corner of the body, which the names stand on
}

func (d *Diagram) newSpaceTime(c canvas, style laneStyle) *spaceTime {
	st := &spaceTime{layout: d.place(style), canvas: c}
	for _, l := range d.lanes {
		st.nameWidth = max(st.nameWidth, math.Ceil(nameFont*textWidth(l.name)+10))
	}
	st.column = st.printedWidth()
	for _, s := range st.steps {
		if s.ticks {
			st.stamps = max(st.stamps, st.stampWidth(s))
		}
	}
	st.gap = 2 * math.Ceil(max(st.laneGap(), st.stamps+margin)/2)
	for _, t := range st.ticks {
		st.axis = max(st.axis, 28, math.Ceil(textWidth(st.tickLabel(t)))+8)
	}
	return st
}

func (st *spaceTime) laneGap() float64 {
	shared := (800 - st.column/2) / float64(len(st.lanes))
	if st.compact {
		return max(30, min(shared, 64))
	}
	gap := max(96, min(shared, 200))
	if st.narrow {
		gap *= 0.8
	}
	for _, l := range st.lanes {
		gap = max(gap, nameFont*textWidth(l.name)+margin, textWidth("follows "+l.name)+margin)
	}
	for _, s := range st.steps {
		if s.hasBadge() {
			gap = max(gap, st.badgeWidth(s)+4)
		}
	}
	return gap
}

// left is where the lanes begin, after the axis and the first lane's stamps.
func (st *spaceTime) left() float64 { return margin + st.axis + max(st.stamps+headLength-st.gap/2, 0) }

func (st *spaceTime) width() float64 {
	return st.left() + float64(len(st.lanes))*st.gap + st.column + margin
}

func (st *spaceTime) bodyHeight() float64 { return float64(st.height) + 2*margin }

func (st *spaceTime) at(lane, y int) point {
	return st.origin.plus(st.left()+(float64(lane)+0.5)*st.gap, float64(y))
}

// legend also explains the dots that stand for badges in a compact diagram.
func (st *spaceTime) legend() legend {
	l := st.messageLegend(legendEntry{lineSymbol, "cut bar snapshot", "snapshot cut"})
	for _, s := range st.steps {
		if st.compact && s.hasBadge() {
			l = l.with(s.look)
		}
		if s.what == trace.Print {
			l = l.withEntry(legendEntry{printSymbol, s.look.class, s.look.state})
		}
	}
	return l
}

func (st *spaceTime) namesHeight() float64 {
	if st.nameWidth > st.gap {
		return st.nameWidth + 8
	}
	return 28
}

// names heads the lanes and the axis.
func (st *spaceTime) names() {
	if st.axis > 0 {
		st.text("soft", st.origin.plus(8, -11), st.clock.word())
	}
	for i, l := range st.lanes {
		width := nameFont*textWidth(l.name) + 10
		if st.nameWidth > st.gap { // for want of room, the names read upwards
			st.printf(`<g transform="translate(%v) rotate(-90)">`, st.at(i, -4).plus(0, -width/2))
		} else {
			st.printf(`<g transform="translate(%v)">`, st.at(i, -16))
		}
		if l.winner {
			st.pill("won", point{}, max(width, 22), 20)
		}
		st.text("ink name mid", point{0, 5}, l.name)
		st.endGroup()
	}
}

// body is everything below the names.
func (st *spaceTime) body() {
	st.partitionBands()
	st.timeAxis()
	st.rails()
	st.cut()
	for _, m := range st.messages {
		st.arrow(m)
	}
	for _, s := range st.rows {
		st.mark(s)
	}
	st.labels()
	for _, s := range st.rows {
		if s.ticks {
			place := st.stampPlace(s)
			st.text("ink stamp mid", place.from.towards(place.to, 0.5).plus(0, 4), st.stampText(s.stamp))
		}
	}
}

func (st *spaceTime) stampWidth(s *step) float64 {
	return math.Ceil(boldFont*textWidth(st.stampText(s.stamp))) + 10
}

// stampPlace is beside a step, on the side that its arrow leaves free. If
// two stamps would not fit between two lanes, all are on the left.
func (st *spaceTime) stampPlace(s *step) stroke {
	at, width := st.at(s.lane, s.y), st.stampWidth(s)
	if 2*st.stamps > st.gap {
		return stroke{at.plus(-width-headLength/2, 0), at.plus(-headLength/2, 0)}
	}
	if s.what == trace.Send && st.span(s.message) < 0 || s.what == trace.Receive && st.span(s.message) > 0 {
		return stroke{at, at.plus(width, 0)}
	}
	return stroke{at.plus(-width, 0), at}
}

func (st *spaceTime) tickLabel(t tick) string {
	if st.watched {
		return number(t.number) + " at " + seconds(t.time)
	}
	return number(t.number * st.clock.unit)
}

// timeAxis is dotted where it skips units in which nothing happens.
func (st *spaceTime) timeAxis() {
	for i, t := range st.ticks {
		left := st.origin.plus(margin/2+st.axis, float64(t.y))
		st.line("rail grid", left.plus(-3, 0), st.origin.plus(st.width()-margin-st.column, float64(t.y)))
		st.text("soft right", left.plus(-6, 4), st.tickLabel(t))
		if i == 0 {
			continue
		}
		class, before := "soft", st.ticks[i-1]
		if t.number > before.number+1 {
			class += " dots"
		}
		st.line(class, left.plus(0, float64(before.y-t.y)), left)
	}
}

// rails draws each lane, with a gap for as long as its node is down.
func (st *spaceTime) rails() {
	const top, down = -2, -1
	since := slices.Repeat([]int{top}, len(st.lanes)) // the y from which each node is up
	for _, s := range st.rows {
		if s.stops() && since[s.lane] != down {
			st.line("rail", st.at(s.lane, since[s.lane]), st.at(s.lane, s.y))
			since[s.lane] = down
		}
		if s.revives() && since[s.lane] == down {
			since[s.lane] = s.y
		}
	}
	for i, l := range st.lanes {
		class := "rail"
		if !l.traced {
			class += " dots"
		}
		if since[i] != down {
			st.line(class, st.at(i, since[i]), st.at(i, st.height+margin))
		}
	}
}

// cut draws a bar where a node took its state, and joins each lane's last bar
// to its neighbour's.
func (st *spaceTime) cut() {
	half := min(14, st.gap/4)
	last := make([]*step, len(st.lanes))
	for _, s := range st.rows {
		if s.what == trace.Cut {
			at := st.at(s.lane, s.y)
			st.line("cut bar snapshot", at.plus(-half, 0), at.plus(half, 0))
			last[s.lane] = s
		}
	}
	last = slices.DeleteFunc(last, func(s *step) bool { return s == nil })
	for i := 1; i < len(last); i++ {
		left, right := last[i-1], last[i]
		st.line("cut dots snapshot", st.at(left.lane, left.y).plus(half, 0), st.at(right.lane, right.y).plus(-half, 0))
	}
}

// strokes are the one or two straight parts of a message's arrow.
func (st *spaceTime) strokes(m *message) []stroke {
	span := float64(st.span(m)) * st.gap
	from, to := st.at(m.from, m.top), st.at(m.to, m.bottom)
	middle := (from.y + to.y) / 2
	var strokes []stroke
	switch {
	case m.from == nobody:
		reach := 0.8 // of the way to the lane on the left
		if m.to == 0 {
			reach = 0.5
		}
		from = to.towards(point{to.x - span, from.y}, reach)
	case m.from == m.to:
		turn := point{from.x + st.gap/2, middle}
		strokes = []stroke{{from, turn}}
		from = turn
	case st.span(m) != m.to-m.from: // it leaves one side and returns on the other
		strokes = []stroke{{from, point{from.x + span/2, middle}}}
		from = point{to.x - span/2, middle}
	}
	if m.fellShort() {
		const clearOfBadge = 44
		to = to.towards(from, min(clearOfBadge/from.distance(to), 0.5))
	}
	if m.dropped {
		to = to.towards(from, dropRadius/from.distance(to))
	}
	return append(strokes, stroke{from, to})
}

func (st *spaceTime) arrow(m *message) {
	strokes, path := st.strokes(m), ""
	for _, s := range strokes {
		path += fmt.Sprintf("M%vL%v", s.from, s.to)
	}
	class := colourClass(st.colour(m))
	if st.mesh && len(st.messages) > max(mostLabelled, len(st.lanes)*len(st.ticks)) {
		class += " thin"
	}
	st.beginGroup(class, st.tooltip(m))
	st.shaft(m, path)
	st.tip(m, strokes[len(strokes)-1])
	st.endGroup()
}

const dotRadius = 7

// mark draws a step that is no part of an arrow or of the cut.
func (st *spaceTime) mark(s *step) {
	at := st.at(s.lane, s.y)
	tooltip := st.lanes[s.lane].name + ": " + s.text
	switch {
	case s.what == dropsID:
		st.beginGroup("red", tooltip)
		st.dropMark(at)
		st.endGroup()
	case s.what == trace.Print:
		st.printed(s)
	case s.isOfNetwork():
		st.networkMark(s)
	case !s.hasBadge():
	case st.compact:
		st.beginGroup("ink", tooltip)
		st.circle(s.look.class, at, dotRadius)
		if s.isAnnotation() {
			st.text("tiny mid", at.plus(0, 3), fmt.Sprint(s.number))
		}
		st.endGroup()
	default:
		st.pill(badgeClass(s), at, st.badgeWidth(s), 16)
		st.text("ink mid", at.plus(0, 4), st.badgeText(s))
	}
}

func (st *spaceTime) badgeText(s *step) string {
	if st.narrow && s.what == beginsStage {
		return s.brief()
	}
	return s.text
}

func (st *spaceTime) badgeWidth(s *step) float64 {
	if st.compact {
		return 2 * dotRadius
	}
	return textWidth(st.badgeText(s)) + 12
}

// badgeClass keeps colour for the steps that matter most.
func badgeClass(s *step) string {
	if slices.Contains([]string{"down", "note", "won"}, s.look.class) {
		return s.look.class
	}
	return "badge"
}
