package draw

import (
	"slices"

	"ringcat/internal/study/trace"
)

// A legend is a key to what one picture has.
type legend []legendEntry

type legendEntry struct {
	symbol symbol
	class  string
	text   string
}

type symbol uint8

const (
	lineSymbol symbol = iota
	crossedLineSymbol
	ringedLineSymbol
	nodeSymbol
	dropSymbol
	printSymbol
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
	add(legendEntry{crossedLineSymbol, "ink dash", failed.String()}, func(m *message) bool { return m.fate == failed })
	add(legendEntry{crossedLineSymbol, "ink", lost.String()}, func(m *message) bool { return m.fate == lost })
	add(legendEntry{ringedLineSymbol, "ink", unread.String()}, func(m *message) bool { return m.fate == unread })
	add(legendEntry{dropSymbol, "", "id dropped"}, func(m *message) bool { return m.dropped })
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
	end := start.plus(symbolWidth, 0)
	switch e.symbol {
	case lineSymbol:
		c.line(e.class, start, end)
	case crossedLineSymbol:
		c.line(e.class, start, end)
		c.cross("ink", end)
	case ringedLineSymbol:
		c.line(e.class, start, end)
		c.circle("ink pill", end, 4)
	case nodeSymbol:
		c.circle(e.class, end.plus(-6, 0), 7)
	case printSymbol:
		c.printMark(e.class, end.plus(-4, 0))
	case dropSymbol:
		c.dropMark(end.plus(-4, 0))
	}
}
