package draw

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// arc is a path round the ring between two places, this far outside it.
func (r *ringView) arc(from, to, outside float64) string {
	sweep := 1 // clockwise
	if to < from {
		sweep = 0
	}
	// Rounding the ends of a longer piece would move its middle off the circle.
	pieces := math.Ceil(6*math.Abs(to-from)/float64(len(r.lanes)) - roundingError)
	path := fmt.Sprint("M", r.at(from, outside))
	for i := 1.0; i <= pieces; i++ {
		path += fmt.Sprintf("A%d %[1]d 0 0 %d %v", whole(r.radius+outside), sweep, r.at(from+(to-from)*i/pieces, outside))
	}
	return path
}

// arcArrow draws a message along an arc.
func (r *ringView) arcArrow(m *message, from, to, outside float64) {
	r.shaft(m, r.arc(from, to, outside))
	r.tip(m, stroke{r.at(to-math.Copysign(headLength/r.link(), to-from), outside), r.at(to, outside)})
}

const tokenHeight = 20

func tokenSize(text string) point {
	return point{max(tokenHeight, largeFont*textWidth(text)+8), tokenHeight}
}

// token is the label of a message. The page slides it to its place from start.
func (r *ringView) token(start, at point, text string) {
	r.printf(`<g class="token" data-from="%v">`, point{start.x - at.x, start.y - at.y})
	r.pill("pill", at, tokenSize(text).x, tokenHeight)
	r.text("large mid", at.plus(0, 5), text)
	r.endGroup()
}

// A bundle is the messages of one panel that one arrow stands for.
type bundle []*message

// bundles joins the messages that would be drawn alike in the same place.
func (r *ringView) bundles(messages []*message) []bundle {
	type key struct {
		channel
		colour, direction int
		fate              fate
		recorded          bool
	}
	var bundles []bundle
	index := map[key]int{}
	for _, m := range messages {
		k := key{m.channel(), r.colour(m), r.direction(m), m.fate, m.recorded}
		i, found := index[k]
		if !found {
			i = len(bundles)
			index[k] = i
			bundles = append(bundles, nil)
		}
		bundles[i] = append(bundles[i], m)
	}
	return bundles
}

// direction is 1 or -1 for a message that follows the ring to a neighbour, and
// 0 for one that cuts across it.
func (r *ringView) direction(m *message) int {
	if r.mesh || m.from == nobody {
		return 0
	}
	for _, direction := range []int{m.direction(), -m.direction()} {
		if r.linksBetween(m.from, m.to, direction) == 1%len(r.lanes) { // a lone node is its own neighbour
			return direction
		}
	}
	return 0
}

// bundleLabel is the fullest caption that fits a width, or else the shortest.
func (r *ringView) bundleLabel(b bundle, width float64) string {
	captions := r.captions(b[0])
	if len(b) > 1 {
		var shortest []string
		for _, m := range b {
			own := r.captions(m)
			shortest = append(shortest, own[len(own)-1])
		}
		times := fmt.Sprint("×", len(b))
		captions = []string{clip(strings.Join(shortest, " "), longestLine), times}
		if len(slices.Compact(shortest)) == 1 {
			captions[0] = shortest[0] + " " + times
		}
	}
	label := ""
	for _, caption := range captions {
		label = r.shortenLine(b[0], caption)
		if tokenSize(label).x <= width {
			break
		}
	}
	return label
}

// shortenLine shortens the names in a message's text, unless their spelling may
// be what makes it malformed.
func (r *ringView) shortenLine(m *message, text string) string {
	if m.malformed {
		return text
	}
	return r.shorten(text)
}

func (r *ringView) bundleTooltip(b bundle) string {
	const most = 20
	var lines []string
	for _, m := range b[:min(len(b), most)] {
		lines = append(lines, r.tooltip(m))
	}
	return strings.Join(lines, "\n")
}

// drawFlights draws the messages of a unit of time.
func (r *ringView) drawFlights(messages []*message) {
	const mostLabelledChords, mostBold = 4, 64
	bundles := r.bundles(messages)
	chords := 0
	for _, b := range bundles {
		if r.direction(b[0]) == 0 {
			chords++
		}
	}
	class := "bold message "
	if chords > mostBold {
		class = "thin message "
	}
	labelWidth := min(r.link()-2*r.nodeRadius+8, r.border.x+r.radius*0.2, 96) // between neighbours, and within the panel
	if len(bundles) > len(r.lanes) {
		labelWidth = 2 * tokenHeight // or the labels would hide the arrows
	}
	type way struct {
		channel
		direction int
	}
	earlier := map[way]float64{} // how many arrows have gone each way
	for _, b := range bundles {
		m := b[0]
		w := way{m.channel(), r.direction(m)}
		r.beginGroup(class+colourClass(r.colour(m)), r.bundleTooltip(b))
		if w.direction == 0 {
			r.chord(b, earlier[w], chords <= mostLabelledChords)
		} else {
			r.hop(b, earlier[w], r.bundleLabel(b, labelWidth))
		}
		r.endGroup()
		earlier[w]++
	}
	if len(messages) == 1 && chords == 0 {
		r.spellOut(messages[0], r.bundleLabel(messages, labelWidth))
	}
}

// hop draws an arrow to a neighbour: outside the ring if it goes clockwise, and
// inside if not. It lies beyond those that went the same way earlier.
func (r *ringView) hop(b bundle, earlier float64, label string) {
	m := b[0]
	from, direction := float64(m.from), float64(r.direction(m))
	clearance := (r.nodeRadius + 3) / r.link()
	outside := direction * (5 + 7*earlier)
	reach := 1 - clearance
	if m.fellShort() {
		reach -= (reach - clearance) / 4
	}
	r.arcArrow(m, from+direction*clearance, from+direction*reach, outside)

	at := r.beyond(from+direction/2, outside+direction*4, tokenSize(label))
	// Further labels stack up or down, whichever leads away from the arrows.
	away := direction * math.Copysign(tokenHeight, at.y-r.centre().y+0.5)
	r.token(r.at(from, 0), at.plus(0, away*earlier), label)
}

// A curve is a quadratic Bezier curve.
type curve struct{ start, bend, end point }

func (c curve) at(part float64) point {
	return c.start.towards(c.bend, part).towards(c.bend.towards(c.end, part), part)
}

// chordCurve bows to its left, so that two arrows in opposite directions do not
// cover each other. An arrow from an unknown sender comes from the centre.
func (r *ringView) chordCurve(m *message, earlier float64) curve {
	from, to := r.centre(), r.at(float64(m.to), 0)
	if m.from == m.to { // a loop, inside the ring
		place, sideways := float64(m.to), 12/r.link()
		return curve{r.at(place-sideways, -r.nodeRadius), to.towards(from, 0.8), r.at(place+sideways, -r.nodeRadius)}
	}
	if m.from != nobody {
		from = r.at(float64(m.from), 0)
	}
	bow := (16 + 20*earlier) / from.distance(to)
	bend := from.towards(to, 0.5).plus((to.y-from.y)*bow, (from.x-to.x)*bow)
	return curve{
		start: from.towards(bend, (r.nodeRadius+2)/from.distance(bend)),
		bend:  bend,
		end:   to.towards(bend, (r.nodeRadius+4)/to.distance(bend)),
	}
}

// chord draws an arrow across the ring.
func (r *ringView) chord(b bundle, earlier float64, labelled bool) {
	m := b[0]
	c := r.chordCurve(m, earlier)
	if m.fellShort() {
		c.end = c.end.towards(c.bend, 0.2)
	}
	r.shaft(m, fmt.Sprintf("M%vQ%v %v", c.start, c.bend, c.end))
	r.tip(m, stroke{c.bend, c.end})
	length := c.start.distance(c.bend) + c.bend.distance(c.end)
	label := r.bundleLabel(b, 0.7*length)
	if labelled && tokenSize(label).x < 0.9*length {
		r.token(c.start, c.at(min(0.45+0.25*earlier, 0.8)), label)
	}
}

// spellOut writes a panel's only message in the middle of the ring, unless its
// label says enough.
func (r *ringView) spellOut(m *message, label string) {
	line := r.shortenLine(m, r.wording(m))
	if label == line || r.id(m) != "" {
		return
	}
	width := 1.45 * (r.radius - r.nodeRadius)
	mostRows := int(width / captionRow * 0.4)
	var rows []string
	for word := range strings.FieldsSeq(line) {
		word = clip(word, int(width/10))
		last := len(rows) - 1
		if last >= 0 && largeFont*textWidth(rows[last]+" "+word) <= width {
			rows[last] += " " + word
		} else {
			rows = append(rows, word)
		}
	}
	if len(rows) > mostRows {
		rows = append(rows[:mostRows-1], "...")
	}
	top := r.centre().plus(0, 12-float64(len(rows))*captionRow/2)
	if r.headingIsInside() {
		top = r.centre().plus(0, 2*captionRow)
	}
	for i, row := range rows {
		r.text("large mid "+colourClass(r.colour(m)), top.plus(0, float64(i)*captionRow), row)
	}
}
