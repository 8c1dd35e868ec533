package draw

import (
	"fmt"
	"slices"
)

// tracks gives each journey the first track on which it meets no other that
// goes the same way.
func (r *ringView) tracks(journeys []journey) []int {
	type stretch struct{ direction, track, from int }
	const lastTrack = 3
	used := map[stretch]bool{}
	var tracks []int
	for _, j := range journeys {
		needs := func(track int) []stretch {
			var stretches []stretch
			for link := range j.out.links {
				stretches = append(stretches, stretch{j.direction, track, (j.origin + j.direction*link + len(r.lanes)) % len(r.lanes)})
			}
			return stretches
		}
		track := 0
		for track < lastTrack && slices.ContainsFunc(needs(track), func(s stretch) bool { return used[s] }) {
			track++
		}
		for _, s := range needs(track) {
			used[s] = true
		}
		tracks = append(tracks, track)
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
