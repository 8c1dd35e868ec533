package draw

import (
	"slices"
	"strings"

	"ringcat/internal/study/trace"
)

// A partition is a time during which nothing passes between two sides. Its steps
// belong to no node, and are only filed under the first lane of the first side.
type partition struct {
	sides      [2][]int // of lanes
	begin, end *step    // end is nil if it never heals
}

func (s *step) isOfNetwork() bool { return s.what == trace.Partition || s.what == trace.Heal }

// sideLook is the tint of one side of a partition.
func sideLook(side int) look {
	return [...]look{{"side one", "one side of a partition"}, {"side other", "the other side"}}[side]
}

// networkStep makes the step of a Partition or a Heal.
func (d *Diagram) networkStep(e trace.Event, lanes map[string]int) *step {
	var p partition
	var lists []string
	for i, side := range [][]string{e.Side, e.Others} {
		var names []string
		for _, name := range side {
			p.sides[i] = append(p.sides[i], lanes[name])
			names = append(names, d.short[name])
		}
		lists = append(lists, clip(strings.Join(names, ", "), longestName))
	}
	s := &step{lane: p.sides[0][0], what: e.What, time: e.Time}
	if e.What == trace.Partition {
		s.manner = manner{text: "partition: " + strings.Join(lists, " | "), glyph: "~", look: look{class: "down"}}
		p.begin = s
		d.partitions = append(d.partitions, &p)
		return s
	}
	s.manner = manner{text: "healed: " + strings.Join(lists, " | "), glyph: ".", look: look{class: "led"}}
	for _, open := range d.partitions {
		if open.end == nil && slices.Equal(open.sides[0], p.sides[0]) && slices.Equal(open.sides[1], p.sides[1]) {
			open.end = s
			break
		}
	}
	return s
}

// partitionsAfter lists those in force at the end of a unit of time.
func (d *Diagram) partitionsAfter(tick float64) []*partition {
	return slices.DeleteFunc(slices.Clone(d.partitions), func(p *partition) bool {
		return d.clock.tick(p.begin.moment) > tick || p.end != nil && d.clock.tick(p.end.moment) <= tick
	})
}

// partitionBands tints the lanes of each side, for as long as they are apart.
func (st *spaceTime) partitionBands() {
	for _, p := range st.partitions {
		bottom := st.height + margin/2
		if p.end != nil {
			bottom = p.end.y
		}
		for i, side := range p.sides {
			for _, lane := range side {
				st.printf(`<rect class="%s" transform="translate(%v)" width="%d" height="%d"/>`,
					sideLook(i).class, st.at(lane, p.begin.y).plus(-st.gap/2, 0), whole(st.gap), max(bottom-p.begin.y, 0))
			}
		}
	}
}

// networkMark is a line across all the lanes, with the step's text on it.
func (st *spaceTime) networkMark(s *step) {
	across := stroke{st.at(0, s.y).plus(-st.gap/2, 0), st.at(len(st.lanes)-1, s.y).plus(st.gap/2, 0)}
	middle := across.from.towards(across.to, 0.5)
	text := clip(s.text, max(int(across.length()/7), len("partition")))
	st.beginGroup("ink", s.text)
	st.line("soft dash", across.from, across.to)
	st.pill(s.look.class, middle, textWidth(text)+12, 16)
	st.text("mid", middle.plus(0, 4), text)
	st.endGroup()
}

// partitionDiscs tints the ground under the nodes of each side.
func (r *ringView) partitionDiscs(partitions []*partition) {
	for _, p := range partitions {
		for i, side := range p.sides {
			for _, lane := range side {
				r.circle(sideLook(i).class, r.at(float64(lane), 0), r.nodeRadius+8)
			}
		}
	}
}
