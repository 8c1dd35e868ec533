package draw

import "fmt"

// tracks gives each journey the first track on which it meets no other that
// goes the same way.
func (r *ringView) tracks(journeys []journey) []int {
	const lastTrack = 3
	passes := func(j journey, lane int) bool { return r.linksBetween(j.origin, lane, j.direction) < j.out.links }
	tracks := make([]int, len(journeys))
	for i, j := range journeys {
		var taken [lastTrack + 1]bool
		for k, earlier := range journeys[:i] {
			if j.direction == earlier.direction && (passes(j, earlier.origin) || passes(earlier, j.origin)) {
				taken[tracks[k]] = true
			}
		}
		for tracks[i] < lastTrack && taken[tracks[i]] {
			tracks[i]++
		}
	}
	return tracks
}

// trackOffset is how far a track is from the ring.
func (r *ringView) trackOffset(track int) float64 { return r.nodeRadius + 18 + float64(track)*26 }

// drawJourneys draws clockwise probes outside the ring and the others inside,
// each with its way back between it and the ring.
func (r *ringView) drawJourneys(journeys []journey) {
	for i, track := range r.tracks(journeys) {
		j := journeys[i]
		origin, direction := float64(j.origin), float64(j.direction)
		outside := direction * r.trackOffset(track)
		pixel := direction * r.radius / (r.radius + outside) / r.link() // along the track, in places
		// Stop short of a node's place, where its own journey begins.
		end := origin + direction*float64(j.out.links) - 9*pixel

		if j.back.last != nil {
			r.beginGroup("bold message "+colourClass(r.colour(j.back.last)), r.legTooltip(j.back))
			r.arcArrow(j.back.last, end, end-direction*float64(j.back.links)+15*pixel, outside-direction*11)
			r.endGroup()
		}
		r.beginGroup("bold message "+colourClass(r.colour(j.out.last)), r.legTooltip(j.out))
		r.line("", r.at(origin, direction*r.nodeRadius), r.at(origin, outside))
		if j.out.last.dropped {
			r.arcArrow(j.out.last, origin, end-(dropRadius+2)*pixel, outside)
			r.dropMark(r.at(end-2*pixel, outside))
		} else {
			r.arcArrow(j.out.last, origin, end, outside)
		}
		if !r.crowded || j.out.links > 1 {
			r.token(r.at(origin, 0), r.at(origin+direction*0.45, outside+direction*2), r.shortID(r.lanes[j.origin].name))
		}
		r.endGroup()
	}
}

func (r *ringView) legTooltip(l leg) string {
	tooltip := fmt.Sprintf("%s %s: %s, to %s", l.last.kind, r.id(l.last), plural(l.links, "hop"), r.lanes[l.last.to].name)
	if l.last.dropped {
		tooltip += ", which drops it"
	}
	return tooltip + l.last.remark()
}
