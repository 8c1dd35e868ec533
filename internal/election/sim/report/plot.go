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

// Plot draws messages against n as an SVG, with a line for each algorithm.
func Plot(rows []Row) string {
	var algorithms []string
	most := 10.0
	for _, r := range rows {
		if most = max(most, r.Messages); !slices.Contains(algorithms, r.Algorithm) {
			algorithms = append(algorithms, r.Algorithm)
		}
	}
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b Row) int { return cmp.Compare(a.Size, b.Size) })
	x := axis{float64(rows[0].Size), float64(rows[len(rows)-1].Size), left + 15, right - 15}
	decades := int(math.Ceil(math.Log10(most)))
	y := axis{1, math.Pow10(decades), bottom, top}

	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	label := func(x, y float64, anchor, text string) {
		add(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y, anchor, html.EscapeString(text))
	}
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13">`, width, height)
	add(`<rect width="100%%" height="100%%" fill="white"/>`)
	title := "Messages against n, " + rows[0].Order + " order"
	if rows[0].Runs > 1 {
		title += fmt.Sprintf(", mean of %d runs", rows[0].Runs)
	}
	label((left+right)/2, top-22, "middle", title)
	label((left+right)/2, bottom+42, "middle", "nodes (both axes are logarithmic)")
	for decade := range decades + 1 {
		at := y.at(math.Pow10(decade))
		add(`<path d="M%d %.1fH%d" stroke="#ddd"/>`, left, at, right)
		label(left-8, at+4, "end", []string{"1", "10", "100"}[decade%3]+[]string{"", "k", "M", "G", "T", "P"}[decade/3])
	}
	free := 0.0 // where the next size can be written without touching the last
	for _, r := range rows {
		at, text := x.at(float64(r.Size)), fmt.Sprint(r.Size)
		if half := 4.5*float64(len(text)) + 3; at-half >= free {
			add(`<path d="M%.1f %dV%d" stroke="#ddd"/>`, at, top, bottom)
			label(at, bottom+18, "middle", text)
			free = at + half
		}
	}
	for i, name := range algorithms {
		// Dashes keep two lines visible where they coincide.
		colour := colours[i%len(colours)]
		stroke := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"`, colour, []string{"none", "none", "5 5"}[i%3])
		var points []string
		for _, r := range rows {
			if r.Algorithm == name && r.Messages >= 1 {
				px, py := x.at(float64(r.Size)), y.at(r.Messages)
				points = append(points, fmt.Sprintf("%.1f,%.1f", px, py))
				add(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"><title>%s, n = %d: %s</title></circle>`, px, py, colour, html.EscapeString(name), r.Size, number(r.Messages))
			}
		}
		add(`<polyline points="%s" %s/>`, strings.Join(points, " "), stroke)
		add(`<path d="M%d %dh25" %s/>`, right+18, top+8+22*i, stroke)
		label(right+50, float64(top+12+22*i), "start", name)
	}
	add(`</svg>`)
	return svg.String()
}
