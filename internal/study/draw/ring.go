package draw

import (
	"fmt"
	"io"
	"math"
)

// Ring writes one SVG picture of the ring as a circle, in a panel for each
// stage if the run has stages, and otherwise for each unit of time.
func (d *Diagram) Ring(w io.Writer) error {
	panels, err := d.panels(ByStage)
	if err != nil {
		return err
	}
	c := newCanvas(w)
	r := d.newRingView(c, panels)
	size := r.size()
	columns := columnsFor(len(panels), size.x)
	rows := (len(panels) + columns - 1) / columns
	body := point{float64(columns) * size.x, float64(rows) * size.y}
	zoom := max(1, math.Floor(body.x/90)/10) // a wide picture is shrunk to be seen
	top := c.beginFile(d.title(), r.legend(panels), body, zoom).y - body.y
	for i, p := range panels {
		corner := point{float64(i%columns) * size.x, top + float64(i/columns)*size.y}
		c.printf(`<g class="panel" transform="translate(%v)">`, corner)
		c.line("rail grid", point{margin, 0}, point{size.x - margin, 0})
		r.panel(p)
		c.endGroup()
	}
	c.printf("</svg>")
	return c.Flush()
}

// columnsFor fills the rows evenly. It takes the fewest rows that keep the picture
// no wider than a slide, and few enough columns to stay legible.
func columnsFor(panels int, panelWidth float64) int {
	const widest = 3000
	most := min(max(int(widest/panelWidth), 2), 5)
	rows := 1
	for {
		columns := (panels + rows - 1) / rows
		if columns <= min(most, 2*rows+1) {
			return columns
		}
		rows++
	}
}

// A ringView draws panels. The first node is at the top, and the next line of
// the nodes file is clockwise.
type ringView struct {
	*Diagram
	canvas
	ringStyle
	prefix   string  // of every name, which the circles leave out
	radius   float64 // of the ring
	border   point   // the room beside and above the ring, from its nodes' centres
	minWidth float64 // that the headings need
	links    string  // a path, which every panel has
}

// A ringStyle is what depends on the number of nodes.
type ringStyle struct {
	crowded      bool    // there is room for one short caption at a node
	nodeRadius   float64 // of a node's circle
	captionGap   float64 // from that circle; in a crowded ring it clears the labels of messages
	captionClass string
	captionFont  float64
}

const (
	mostUncrowded = 12 // nodes
	longestID     = 9  // characters in a circle
	captionRow    = 16
)

func (d *Diagram) newRingView(c canvas, panels []panel) *ringView {
	nodes := float64(len(d.lanes))
	r := &ringView{Diagram: d, canvas: c, prefix: commonPrefix(d.lanes)}
	r.ringStyle = ringStyle{nodeRadius: 19, captionGap: 6, captionClass: "mid large", captionFont: largeFont}
	link := 112.0 // the distance between neighbours
	if nodes > mostUncrowded {
		r.ringStyle = ringStyle{crowded: true, nodeRadius: 15, captionGap: 16, captionClass: "mid", captionFont: 1}
		link = max(56, 1100/nodes)
	}
	for _, l := range d.lanes {
		r.nodeRadius = max(r.nodeRadius, math.Ceil(idFont*textWidth(r.shortID(l.name))/2)+3)
	}
	link = max(link, 2*r.nodeRadius+26)
	r.radius = math.Ceil(max(link*nodes/(2*math.Pi), 5*r.nodeRadius+5))
	if d.mesh {
		r.radius = max(r.radius, 130) // its arrows and their labels are all inside
	}

	r.border = point{r.nodeRadius + 36, r.nodeRadius + 28}
	for _, p := range panels {
		r.makeRoomFor(p)
	}
	r.links = r.linksPath()
	return r
}

// makeRoomFor enlarges the panels until this one fits. All have the same size.
func (r *ringView) makeRoomFor(p panel) {
	r.minWidth = max(r.minWidth, headingFont*textWidth(p.heading), largeFont*textWidth(p.summary))
	if p.byStage {
		for _, track := range r.tracks(r.journeys(p.messages)) {
			room := r.trackOffset(track) + tokenHeight
			r.border = point{max(r.border.x, room), max(r.border.y, room)}
			r.radius = max(r.radius, room+tokenHeight)
		}
		return
	}
	for _, v := range p.nodes {
		block := r.captionBlock(r.nodeCaptions(v))
		r.border.x = max(r.border.x, r.nodeRadius+r.captionGap+4+math.Ceil(block.x))
		r.border.y = max(r.border.y, r.nodeRadius+r.captionGap+4+block.y)
	}
}

// headingIsInside reports whether the ring has a large, empty middle for the heading.
func (r *ringView) headingIsInside() bool { return r.crowded && !r.mesh }

// headingRoom is the height above the ring that the heading takes.
func (r *ringView) headingRoom() float64 {
	if r.headingIsInside() {
		return 8
	}
	return 56
}

// size is the width and height of a panel.
func (r *ringView) size() point {
	width := max(2*(r.radius+r.border.x+4), math.Ceil(r.minWidth)+2*margin)
	return point{width, r.headingRoom() + 2*(r.radius+r.border.y) + 8}
}

func (r *ringView) centre() point {
	return point{r.size().x / 2, r.headingRoom() + r.border.y + r.radius}
}

// angle is in radians, clockwise from the right. A place counts nodes from the
// top of the ring, and may lie between two.
func (r *ringView) angle(place float64) float64 {
	return 2*math.Pi*place/float64(len(r.lanes)) - math.Pi/2
}

// at is the point at a place, this far outside the ring.
func (r *ringView) at(place, outside float64) point {
	sin, cos := math.Sincos(r.angle(place))
	return r.centre().plus((r.radius+outside)*cos, (r.radius+outside)*sin)
}

// link is the distance round the ring between two neighbours.
func (r *ringView) link() float64 { return 2 * math.Pi * r.radius / float64(len(r.lanes)) }

func (r *ringView) legend(panels []panel) legend {
	l := r.messageLegend(legendEntry{nodeSymbol, "cut halo snapshot", "snapshot taken"})
	for _, p := range panels {
		for _, v := range p.nodes {
			l = l.with(v.look)
		}
	}
	if r.prefix != "" {
		l = append(l, legendEntry{nodeSymbol, "plain", fmt.Sprintf("%s is %s", r.shortID(r.lanes[0].name), r.lanes[0].name)})
	}
	return l
}

func (r *ringView) panel(p panel) {
	r.heading(p)
	r.partitionDiscs(p.partitions)
	r.printf(`<path class="rail grid links" d="%s"/>`, r.links)
	if p.byStage {
		r.drawJourneys(r.journeys(p.messages))
	} else {
		r.drawFlights(p.messages)
	}
	for i, v := range p.nodes {
		r.node(i, v)
		if !p.byStage {
			r.captionNode(i, v)
		}
	}
}

func (r *ringView) heading(p panel) {
	if !r.headingIsInside() {
		r.text("ink heading", point{margin, 28}, p.heading)
		r.text("soft large", point{margin, 47}, p.summary)
		return
	}
	zoom := min(1.3*r.radius/r.minWidth, r.radius/150)
	r.printf(`<g transform="translate(%v) scale(%.1f)">`, r.centre(), float64(whole(10*zoom))/10)
	r.text("ink heading mid", point{0, -24}, p.heading)
	r.text("soft large mid", point{0, -5}, p.summary)
	r.endGroup()
}

// beyond is the centre of a box of this size that just clears a distance from
// the ring, at a place. A negative distance is inside the ring.
func (r *ringView) beyond(place, distance float64, size point) point {
	sin, cos := math.Sincos(r.angle(place))
	half := math.Abs(cos)*size.x/2 + math.Abs(sin)*size.y/2
	return r.at(place, distance+math.Copysign(half, distance))
}
