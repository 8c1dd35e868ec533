package draw

import (
	"slices"

	"ringcat/internal/study/trace"
)

// A legend is a key to what one picture has.
type legend []legendEntry

// A legendEntry has a symbol, which is a piece of SVG with a %s for its class.
type legendEntry struct{ symbol, class, text string }

// The symbols of a legend. Each begins at 0,0 and is symbolWidth wide.
const (
	lineSymbol        = `<path class="%s" d="M0 0h20"/>`
	crossedLineSymbol = lineSymbol + `<path class="ink" d="M16 -4l8 8m0 -8l-8 8"/>`
	ringedLineSymbol  = lineSymbol + `<circle class="ink pill" cx="20" r="4"/>`
	nodeSymbol        = `<circle class="%s" cx="14" r="7"/>`
	printSymbol       = `<path class="head %s" d="M13 -3h6v6h-6z"/>`
	dropSymbol        = `<g class="%s"><circle class="pill" cx="16" r="5"/><path d="M13 3l6 -6"/></g>`
)

// messageLegend explains the arrows. Each picture shows the snapshot in its own
// way, and gives the entry for that.
func (d *Diagram) messageLegend(snapshot legendEntry) legend {
	var l legend
	add := func(e legendEntry, applies func(*message) bool) {
		if slices.ContainsFunc(d.messages, applies) {
			l = append(l, e)
		}
	}
	for i, kind := range d.kinds {
		add(legendEntry{lineSymbol, colourClass(i), kind}, func(m *message) bool { return m.kind == kind && !m.malformed })
	}
	add(legendEntry{lineSymbol, colourClass(malformedColour), "malformed"}, func(m *message) bool { return m.malformed })
	add(legendEntry{crossedLineSymbol, "ink dash", string(failed)}, func(m *message) bool { return m.fate == failed })
	add(legendEntry{crossedLineSymbol, "ink", string(lost)}, func(m *message) bool { return m.fate == lost })
	add(legendEntry{ringedLineSymbol, "ink", string(unread)}, func(m *message) bool { return m.fate == unread })
	add(legendEntry{dropSymbol, "red", "id dropped"}, func(m *message) bool { return m.dropped })
	if d.hasStep(trace.Cut) {
		l = append(l, snapshot)
	}
	add(legendEntry{lineSymbol, "ink glow snapshot", "saved as in flight"}, func(m *message) bool { return m.recorded })
	if slices.ContainsFunc(d.lanes, func(l lane) bool { return !l.traced }) {
		l = append(l, legendEntry{lineSymbol, "ink dots", "no trace"})
	}
	if d.partitions != nil {
		l = l.with(sideLook(0)).with(sideLook(1))
	}
	return l
}

// with adds a node's look, if that has a name.
func (l legend) with(look look) legend {
	if look.state == "" {
		return l
	}
	return l.withEntry(legendEntry{nodeSymbol, look.class, look.state})
}

// withEntry adds an entry, unless the legend has it or is full.
func (l legend) withEntry(e legendEntry) legend {
	const most = 32
	if len(l) >= most || slices.Contains(l, e) {
		return l
	}
	return append(l, e)
}

const (
	legendRow   = 18
	symbolWidth = 20
)

// places puts the entries in rows, the first of them at y = 0 and the last at depth.
func (l legend) places(width float64) (places []point, depth float64) {
	at := point{margin, 0}
	for _, e := range l {
		size := symbolWidth + 8 + textWidth(e.text)
		if at.x > margin && at.x+size > width-margin {
			at = point{margin, at.y + legendRow}
		}
		places = append(places, at)
		at.x += size + 16
	}
	return places, at.y
}

func (e legendEntry) drawSymbol(c canvas, start point) {
	c.printf(`<g transform="translate(%v)">`+e.symbol+`</g>`, start, e.class)
}
