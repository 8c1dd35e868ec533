package draw

import (
	"fmt"
	"slices"

	"ringcat/internal/study/trace"
)

// The stages of different candidates overlap in time. A stage's panel gathers
// what belongs to that stage, whenever it happened.

// A journey is the way of one id round the ring in one direction, in one stage.
type journey struct {
	origin    int // the candidate's lane
	direction int
	out, back leg
}

// A leg is the outward or the homeward part of a journey.
type leg struct {
	links int      // how many it set out on
	last  *message // on the last of those; nil if there are none
}

// extend adds a message to a leg that began at the lane start. Another attempt
// on the same link replaces one that fell short.
func (d *Diagram) extend(l *leg, start int, m *message) {
	links := d.linksBetween(start, m.from, m.direction()) + 1
	if links > l.links || links == l.links && l.last.fellShort() {
		l.links = links
		l.last = m
	}
}

// journeys follows the ids that these messages carry.
func (d *Diagram) journeys(messages []*message) []journey {
	var journeys []journey
	for _, m := range messages {
		origin := slices.Index(d.header.Nodes, m.field("id"))
		if origin < 0 {
			continue
		}
		direction := m.direction()
		if m.kind == kindBack {
			direction = -direction
		}
		i := slices.IndexFunc(journeys, func(j journey) bool { return j.origin == origin && j.direction == direction })
		if i < 0 && m.kind != kindBack {
			i = len(journeys)
			journeys = append(journeys, journey{origin: origin, direction: direction})
		}
		switch {
		case m.kind != kindBack:
			d.extend(&journeys[i].out, origin, m)
		case i >= 0:
			d.extend(&journeys[i].back, journeys[i].out.last.to, m)
		}
	}
	return journeys
}

// stagePanels makes a panel for each stage of controlled distance, and a last
// one for the announcement. A FORTH or a BACK belongs to the stage of the latest
// probe that its candidate has sent.
func (d *Diagram) stagePanels() []panel {
	reached := make([]int, len(d.lanes)) // the last stage that each node began
	latest := map[string]int{}           // the same at each step, by id
	probes := map[int][]*message{}       // by stage
	var notices []*message
	final := d.firstViews()
	for _, s := range d.steps {
		final[s.lane].apply(s, d)
		m := s.message
		switch {
		case s.what == beginsStage:
			reached[s.lane] = max(reached[s.lane], s.number)
			latest[d.header.Nodes[s.lane]] = s.number
		case s.what != trace.Send:
		case m.kind == kindNotify:
			notices = append(notices, m)
		case m.kind == kindForth || m.kind == kindBack:
			stage := latest[m.field("id")]
			probes[stage] = append(probes[stage], m)
		}
	}
	stages := slices.Max(reached)
	var panels []panel
	for stage := 1; stage <= stages; stage++ {
		if d.Only.has(float64(stage)) {
			panels = append(panels, d.stagePanel(stage, reached, probes[stage]))
		}
	}
	if len(notices) == 0 || !d.Only.has(float64(stages+1)) {
		return panels
	}
	for i := range final {
		final[i].dropped = nil
	}
	summary := plural(countSent(notices), "message")
	return append(panels, panel{heading: "announcement", summary: summary, nodes: final, byStage: true, messages: notices})
}

// stagePanel shows who began a stage, and who of those went on from it.
func (d *Diagram) stagePanel(stage int, reached []int, messages []*message) panel {
	views := d.firstViews()
	began, remaining := 0, 0
	for i, l := range d.lanes {
		if reached[i] >= stage {
			began++
		}
		var now look
		switch {
		case !l.traced:
			now = views[i].look
		case reached[i] > stage:
			now = look{"s0", "goes on"}
			remaining++
		case reached[i] == stage && l.winner:
			now = look{"won", stateLeader}
			remaining++
		case reached[i] == stage:
			now = look{"s2", "stops here"}
		default:
			now = look{"out", "out already"}
		}
		views[i] = nodeView{look: now, state: now.state}
	}
	return panel{
		heading:  stageName(stage),
		summary:  fmt.Sprintf("%s, %s, %d remaining", plural(began, "candidate"), plural(countSent(messages), "message"), remaining),
		nodes:    views,
		byStage:  true,
		messages: messages,
	}
}
