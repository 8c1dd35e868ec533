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
func (l *leg) extend(m *message, start, size int) {
	before := ((m.from-start)*m.direction() + size) % size // the links behind it
	if before+1 > l.links || before+1 == l.links && l.last.fellShort() {
		l.links = before + 1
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
			journeys[i].out.extend(m, origin, len(d.lanes))
		case i >= 0:
			journeys[i].back.extend(m, journeys[i].out.last.to, len(d.lanes))
		}
	}
	return journeys
}

// stagePanels makes a panel for each stage of controlled distance, and a last
// one for the announcement.
func (d *Diagram) stagePanels() []panel {
	reached := make([]int, len(d.lanes)) // the last stage that each node began
	final := d.firstViews()
	for _, s := range d.steps {
		final[s.lane].apply(s, d)
		if s.what == beginsStage {
			reached[s.lane] = max(reached[s.lane], s.number)
		}
	}
	stages := slices.Max(reached)
	var panels []panel
	for stage := 1; stage <= stages; stage++ {
		if d.Only.has(float64(stage)) {
			panels = append(panels, d.stagePanel(stage, reached, final))
		}
	}
	notices := d.sentWhere(func(m *message) bool { return m.kind == kindNotify })
	if len(notices) == 0 || !d.Only.has(float64(stages+1)) {
		return panels
	}
	for i := range final {
		final[i].note = nil
		final[i].dropped = nil
	}
	return append(panels, panel{
		heading:  "announcement",
		summary:  plural(countSent(notices), "message"),
		nodes:    final,
		journeys: d.journeys(notices),
		byStage:  true,
		messages: notices,
	})
}

// sentWhere lists the messages that have a send of their own and pass a test.
func (d *Diagram) sentWhere(test func(*message) bool) []*message {
	var messages []*message
	for _, s := range d.steps {
		if s.what == trace.Send && test(s.message) {
			messages = append(messages, s.message)
		}
	}
	return messages
}

// stagePanel shows who began a stage, and who of those went on from it.
func (d *Diagram) stagePanel(stage int, reached []int, final []nodeView) panel {
	views := make([]nodeView, len(d.lanes))
	began, remaining := 0, 0
	for i, l := range d.lanes {
		if reached[i] >= stage {
			began++
		}
		var now look
		switch {
		case !l.traced:
			now = final[i].look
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
	messages := d.sentWhere(func(m *message) bool { return m.stage == stage })
	return panel{
		heading:  stageName(stage),
		summary:  fmt.Sprintf("%s, %s, %d remaining", plural(began, "candidate"), plural(countSent(messages), "message"), remaining),
		nodes:    views,
		journeys: d.journeys(messages),
		byStage:  true,
		messages: messages,
	}
}
