package draw

import "strings"

// commonPrefix is the "ukko" of ukko1 and ukko2: what all names have before a number.
func commonPrefix(lanes []lane) string {
	const digits = "0123456789"
	prefix := strings.TrimRight(lanes[0].name, digits)
	for _, l := range lanes {
		if l.name == prefix || strings.TrimRight(l.name, digits) != prefix {
			return ""
		}
	}
	if len(prefix) == 1 {
		return "" // n1 is short enough
	}
	return prefix
}

func (r *ringView) shortID(name string) string {
	return clip(strings.TrimPrefix(name, r.prefix), longestID)
}

// shorten leaves the common prefix out of the names in some text.
func (r *ringView) shorten(text string) string {
	if r.prefix == "" {
		return text
	}
	for _, l := range r.lanes {
		text = strings.ReplaceAll(text, l.name, strings.TrimPrefix(l.name, r.prefix))
	}
	return text
}

func (r *ringView) node(lane int, v nodeView) {
	at, name := r.at(float64(lane), 0), r.lanes[lane].name
	tooltip := name
	if v.state != "" {
		tooltip += ": " + v.state
	}
	if v.dropped != nil {
		tooltip += "; " + v.drops()
	}
	if v.printed != nil {
		tooltip += "; " + v.printed.text
	}
	r.beginGroup("node", tooltip)
	if v.saved {
		r.circle("cut halo snapshot", at, r.nodeRadius+3)
	}
	r.circle(v.look.class, at, r.nodeRadius)
	r.text("ink id mid", at.plus(0, 6), r.shortID(name))
	if v.dropped != nil {
		r.dropMark(r.at(float64(lane), -r.nodeRadius-3))
	}
	r.endGroup()
}

type caption struct{ class, text string }

// nodeCaptions are the rows of text beside a node. In a crowded ring the colour
// tells the state, and a mark alone tells of a drop.
func (r *ringView) nodeCaptions(v nodeView) []caption {
	var captions []caption
	if v.state != "" && v.state != stateRunning && !r.crowded {
		captions = append(captions, caption{"ink", r.shorten(v.state)})
	}
	switch {
	case v.note == nil:
	case r.crowded:
		captions = append(captions, caption{colourClass(0), v.note.brief()})
	default:
		for part := range strings.SplitSeq(v.note.text, ", ") {
			captions = append(captions, caption{colourClass(0), part})
		}
	}
	if v.dropped != nil && !r.crowded {
		captions = append(captions, caption{"red", clip(r.shorten(v.drops()), longestWord)})
	}
	if v.stamp != nil && (!r.crowded || r.Clocks == Lamport) {
		captions = append(captions, caption{"ink stamp", r.stampText(v.stamp)})
	}
	if v.printed != nil && !r.crowded {
		captions = append(captions, caption{v.printed.look.class, `"` + clip(v.printed.line, longestWord) + `"`})
	}
	return captions
}

// captionBlock is the width and height of a node's captions.
func (r *ringView) captionBlock(captions []caption) point {
	block := point{0, float64(len(captions)) * captionRow}
	for _, c := range captions {
		block.x = max(block.x, r.captionFont*textWidth(c.text))
	}
	return block
}

// captionNode writes a node's captions outside the ring.
func (r *ringView) captionNode(lane int, v nodeView) {
	captions := r.nodeCaptions(v)
	block := r.captionBlock(captions)
	top := r.beyond(float64(lane), r.nodeRadius+r.captionGap, block).plus(0, -block.y/2)
	for row, c := range captions {
		r.text(c.class+" "+r.captionClass, top.plus(0, float64(row)*captionRow+12), c.text)
	}
}
