package report

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The plot's frame, and colours that colour-blind readers can tell apart.
const left, right, top, bottom, width, height = 80, 580, 50, 400, 780, 460

var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"}

// An axis is logarithmic, so that a power of n is a straight line.
type axis struct{ low, high, from, to float64 }

func (a axis) at(v float64) float64 {
	if a.low == a.high {
		return (a.from + a.to) / 2
	}
	return a.from + (a.to-a.from)*math.Log(v/a.low)/math.Log(a.high/a.low)
}

// A plot is an SVG in the making. Its rows are in order of size.
type plot struct {
	strings.Builder
	rows    []Row
	x, y    axis
	decades int // of the y axis
}

// Plot draws messages against n as an SVG, with a line for each algorithm.
func Plot(rows []Row) string {
	p := newPlot(rows)
	p.frame()
	p.messageGrid()
	p.sizeGrid()
	var drawn []string
	for _, r := range rows {
		if !slices.Contains(drawn, r.Algorithm) {
			p.series(r.Algorithm, len(drawn))
			drawn = append(drawn, r.Algorithm)
		}
	}
	p.add(`</svg>`)
	return p.String()
}

func newPlot(rows []Row) *plot {
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b Row) int { return cmp.Compare(a.Size, b.Size) })
	most := 10.0
	for _, r := range rows {
		most = max(most, r.Messages)
	}
	decades := int(math.Ceil(math.Log10(most)))
	return &plot{
		rows:    rows,
		x:       axis{float64(rows[0].Size), float64(rows[len(rows)-1].Size), left + 15, right - 15},
		y:       axis{1, math.Pow10(decades), bottom, top},
		decades: decades,
	}
}

func (p *plot) add(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *plot) label(x, y float64, anchor, text string) {
	p.add(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y, anchor, html.EscapeString(text))
}

func (p *plot) frame() {
	p.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13">`, width, height)
	p.add(`<rect width="100%%" height="100%%" fill="white"/>`)
	title := "Messages against n, " + p.rows[0].Order + " order"
	if p.rows[0].Runs > 1 {
		title += fmt.Sprintf(", mean of %d runs", p.rows[0].Runs)
	}
	p.label((left+right)/2, top-22, "middle", title)
	p.label((left+right)/2, bottom+42, "middle", "nodes (both axes are logarithmic)")
}

func (p *plot) messageGrid() {
	digits := []string{"1", "10", "100"}
	prefixes := []string{"", "k", "M", "G", "T", "P"}
	for decade := range p.decades + 1 {
		at := p.y.at(math.Pow10(decade))
		p.add(`<path d="M%d %.1fH%d" stroke="#ddd"/>`, left, at, right)
		p.label(left-8, at+4, "end", digits[decade%3]+prefixes[decade/3])
	}
}

func (p *plot) sizeGrid() {
	free := 0.0 // where the next size can be written without touching the last
	for _, r := range p.rows {
		at := p.x.at(float64(r.Size))
		text := fmt.Sprint(r.Size)
		halfWidth := 4.5*float64(len(text)) + 3
		if at-halfWidth >= free {
			p.add(`<path d="M%.1f %dV%d" stroke="#ddd"/>`, at, top, bottom)
			p.label(at, bottom+18, "middle", text)
			free = at + halfWidth
		}
	}
}

// series draws the points, the line and the legend of an algorithm, which is the i-th.
func (p *plot) series(algorithm string, i int) {
	colour := colours[i%len(colours)]
	dashes := "none"
	if i%3 == 2 {
		dashes = "5 5" // this keeps two lines visible where they coincide
	}
	stroke := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"`, colour, dashes)
	var points []string
	for _, r := range p.rows {
		if r.Algorithm != algorithm || r.Messages < 1 {
			continue
		}
		x := p.x.at(float64(r.Size))
		y := p.y.at(r.Messages)
		points = append(points, fmt.Sprintf("%.1f,%.1f", x, y))
		p.add(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"><title>%s, n = %d: %s</title></circle>`, x, y, colour, html.EscapeString(algorithm), r.Size, number(r.Messages))
	}
	p.add(`<polyline points="%s" %s/>`, strings.Join(points, " "), stroke)
	p.add(`<path d="M%d %dh25" %s/>`, right+18, top+8+22*i, stroke)
	p.label(right+50, float64(top+12+22*i), "start", algorithm)
}
