package draw

import (
	_ "embed" // for the parts of the page
	"io"
	"sort"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.html
	pageControls string
	//go:embed page.js
	pageScript string
)

// HTML writes one self-contained page, with the ring beside the space-time
// diagram. Every panel is drawn here. The page's script only chooses among them.
func (d *Diagram) HTML(w io.Writer) error {
	panels, err := d.panels(ByTime)
	if err != nil {
		return err
	}
	c := newCanvas(w)
	r := d.newRingView(c, panels)
	key := r.legend(panels)
	if !panels[0].byStage {
		d.crop()
	}
	st := d.newSpaceTime(c, laneStyle{annotated: true, byClock: true, narrow: true, compact: d.Compact || r.crowded})

	c.printf(`<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">`)
	c.printf("<title>%s</title>\n<style>\n%s%s</style>\n</head>\n<body>", escape(d.title()), style(), pageStyle)

	c.printf("<header>\n<h1>%s</h1>\n<ul>", escape(d.title()))
	for _, e := range st.legend() {
		key = key.withEntry(e)
	}
	for _, e := range key {
		c.printf(`<li><svg viewBox="0 -9 %d 18" aria-hidden="true">`, symbolWidth+6)
		e.drawSymbol(c, point{2, 0})
		c.printf("</svg>%s</li>", escape(e.text))
	}
	c.printf("</ul>\n</header>\n<main>")

	c.printf(`<section id="ring" aria-label="The nodes">`)
	for i, p := range panels {
		top, bottom := st.extent(p)
		hidden := " hidden"
		if i == 0 {
			hidden = ""
		}
		c.printf(`<div class="panel" data-top="%d" data-bottom="%d"%s><svg viewBox="0 0 %v" role="img">`, top, bottom, hidden, r.size())
		r.panel(p)
		c.printf("</svg></div>")
	}
	c.printf("</section>")

	width := whole(st.width())
	c.printf(`<section id="diagram" aria-label="The space-time diagram" tabindex="0" style="--width:%dpx">`, width)
	c.printf(`<svg id="names" viewBox="0 %d %d %d">`, -whole(st.namesHeight()), width, whole(st.namesHeight()))
	st.names()
	c.printf(`</svg>`)
	c.printf(`<svg id="lanes" viewBox="0 0 %d %d" role="img">`, width, whole(st.bodyHeight()))
	c.printf(`<rect id="present" width="%d"/>`, width)
	st.body()
	c.printf(`<rect id="future" width="%d"/>`, width)
	c.printf("</svg>\n</section>\n</main>")

	c.printf("%s<script>\n%s</script>\n</body>\n</html>", pageControls, pageScript)
	return c.Flush()
}

// extent is the part of the space-time diagram that a panel shows.
func (st *spaceTime) extent(p panel) (top, bottom int) {
	const pad = 9 // half a badge
	if p.byStage {
		top = st.height
		for _, m := range p.messages {
			top = min(top, m.top)
			bottom = max(bottom, m.bottom)
		}
		return min(top, bottom) - pad, bottom + pad
	}
	next := sort.Search(len(st.ticks), func(i int) bool { return st.ticks[i].number > p.tick })
	if next > 0 {
		top = max(st.ticks[next-1].y-pad, 0)
	}
	if next == len(st.ticks) {
		return top, whole(st.bodyHeight())
	}
	return top, max(top, st.ticks[next].y-pad/2)
}
