package draw

import (
	"fmt"
	"slices"
)

// isMesh reports whether the nodes are no ring. For an unknown algorithm, they
// are a ring if three quarters of the messages go one way round it, or if all go
// to a neighbour and that is not so of every pair. Nodes that read nothing are skipped.
func (d *Diagram) isMesh() bool {
	if d.knowsAlgorithm() {
		return d.header.Algorithm == bully
	}
	var readers []int
	for _, m := range d.messages {
		if m.received != nil && !m.isCall && !slices.Contains(readers, m.to) {
			readers = append(readers, m.to)
		}
	}
	slices.Sort(readers)
	all, forward, backward := 0, 0, 0
	for _, m := range d.messages {
		if m.group != "" {
			return true
		}
		if m.received == nil || m.isCall || m.from == nobody || m.from == m.to {
			continue
		}
		all++
		from, isReader := slices.BinarySearch(readers, m.from)
		if !isReader {
			continue
		}
		switch m.to {
		case readers[(from+1)%len(readers)]:
			forward++
		case readers[(from+len(readers)-1)%len(readers)]:
			backward++
		}
	}
	oneWay := 4*max(forward, backward) >= 3*all
	bothWays := len(readers) > 3 && forward+backward == all
	return !oneWay && !bothWays
}

// linksPath joins the nodes that have a link: all round a ring, and in a mesh
// each pair between which a message passed. A crowded mesh would be all links.
func (r *ringView) linksPath() string {
	if !r.mesh {
		return r.arc(0, float64(len(r.lanes)), 0)
	}
	path := ""
	drawn := map[channel]bool{}
	for _, m := range r.messages {
		link := channel{min(m.from, m.to), max(m.from, m.to)}
		if !r.crowded && m.received != nil && m.from != nobody && !drawn[link] {
			drawn[link] = true
			path += fmt.Sprintf("M%vL%v", r.at(float64(m.from), 0), r.at(float64(m.to), 0))
		}
	}
	return path
}

// linksBetween is the distance round the ring from one lane to another, in a direction.
func (d *Diagram) linksBetween(from, to, direction int) int {
	return ((to-from)*direction + len(d.lanes)) % len(d.lanes)
}
