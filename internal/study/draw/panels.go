package draw

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ringcat/internal/common/cli"
	"ringcat/internal/study/trace"
)

// A Grouping says what one panel shows. The zero value leaves the choice
// to the picture.
type Grouping string

// The two groupings.
const (
	ByStage Grouping = "stage"
	ByTime  Grouping = "time"
)

// A Range selects panels by the stage, time or round in their headings. The
// zero value selects all.
type Range struct {
	text        string
	first, last float64
}

// Set reads N or FIRST-LAST.
func (r *Range) Set(s string) error {
	firstText, lastText, isPair := strings.Cut(s, "-")
	if !isPair {
		lastText = firstText
	}
	first, firstErr := strconv.ParseFloat(firstText, 64)
	last, lastErr := strconv.ParseFloat(lastText, 64)
	isDecimal := strings.Trim(firstText+lastText, "0123456789.") == ""
	if firstErr != nil || lastErr != nil || !isDecimal || first > last {
		return errors.New("want a number or a rising range, such as 3 or 3-8")
	}
	*r = Range{s, first, last}
	return nil
}

func (r *Range) has(x float64) bool {
	return r.text == "" || x > r.first-roundingError && x < r.last+roundingError
}

// The limits of one picture or page. A browser could not show more.
const (
	maxPanels = 1000
	maxArrows = 100_000
)

// A panel is the ring in one stage, or in one unit of time.
type panel struct {
	heading, summary string
	nodes            []nodeView
	messages         []*message // those of the stage, or those under way in the unit of time
	byStage          bool
	partitions       []*partition // in force at the end of the unit of time
	tick             float64      // the number of the unit of time
}

// A nodeView is a node as one panel shows it.
type nodeView struct {
	look    look
	state   string   // in full, as in "follows 8"
	note    *step    // its latest stage or count, while that matters
	dropped []string // the ids that it dropped in this unit of time
	printed *step    // its last printed line of this unit of time
	stamp   stamp
	saved   bool // it has taken its snapshot
}

func (v nodeView) drops() string { return clip("drops "+strings.Join(v.dropped, ", "), longestLine) }

// panels divides the run up. Unless told otherwise, it groups as the caller prefers.
func (d *Diagram) panels(preferred Grouping) (panels []panel, err error) {
	hasStages := d.hasStep(beginsStage)
	if d.By == ByStage && !hasStages {
		return nil, cli.Usagef("this run has no stages: only controlled distance has them\nhint: use --by time")
	}
	if hasStages && cmp.Or(d.By, preferred) == ByStage {
		panels = d.stagePanels()
	} else {
		panels, err = d.timePanels()
	}
	if err == nil && len(panels) == 0 {
		err = cli.Usagef("no panel is numbered %s\nhint: --only takes the numbers in the panels' headings", d.Only.text)
	}
	return panels, err
}

// firstViews are the nodes before anything has happened.
func (d *Diagram) firstViews() []nodeView {
	// A trace of the network alone does not say that a node sleeps.
	start := look{class: "plain"}
	if d.hasStep(trace.Become) && !d.watched {
		start.state = stateAsleep
	}
	views := make([]nodeView, len(d.lanes))
	for i, l := range d.lanes {
		views[i] = nodeView{look: start, state: start.state}
		if !l.traced {
			views[i] = nodeView{look: look{class: "plain dots"}, state: "no trace"}
		}
	}
	return views
}

// apply brings a node's view up to date with one of its steps.
func (v *nodeView) apply(s *step, d *Diagram) {
	switch s.what {
	case trace.Send, dropsID, trace.Partition, trace.Heal:
	case trace.Print:
		v.printed = s
	case trace.Receive:
		if s.message.dropped {
			v.dropped = append(v.dropped, d.id(s.message))
		}
	case trace.Cut:
		v.saved = true
	case beginsStage, countsID:
		v.note = s
	case trace.Restart:
		*v = nodeView{look: s.look, state: s.look.state}
	default:
		v.changeState(s)
	}
	if s.stamp != nil {
		v.stamp = s.stamp
	}
}

func (v *nodeView) changeState(s *step) {
	v.look = s.look
	v.state = v.look.state
	if s.what == trace.Decide {
		v.state = s.text // which names the coordinator
	}
	stillCandidate := s.what == trace.Become && s.text != stateDefeated
	if v.note != nil && v.note.what == beginsStage && !stillCandidate {
		v.note = nil
	}
}

// timePanels makes a panel for each unit of time in which something happens. It
// shows the nodes at the end of the unit, and every message under way during it.
func (d *Diagram) timePanels() ([]panel, error) {
	steps := map[float64][]*step{} // by tick
	for _, s := range d.byMoment() {
		tick := d.clock.tick(s.moment)
		steps[tick] = append(steps[tick], s)
	}
	departures := map[float64][]*message{} // by tick
	for _, m := range d.messages {
		tick := d.clock.tick(d.departure(m))
		departures[tick] = append(departures[tick], m)
	}
	ticks := slices.AppendSeq(slices.Collect(maps.Keys(steps)), maps.Keys(departures))
	if len(ticks) == 0 {
		ticks = []float64{0}
	}
	slices.Sort(ticks)

	var panels []panel
	var flights []*message
	views := d.firstViews()
	sent, arrows := 0, 0
	for _, tick := range slices.Compact(ticks) {
		for i := range views {
			views[i].dropped = nil
			views[i].printed = nil
		}
		for _, s := range steps[tick] {
			views[s.lane].apply(s, d)
		}
		flights = slices.DeleteFunc(flights, func(m *message) bool { return !d.stillUnderWay(m, tick) })
		flights = append(flights, departures[tick]...)
		sent += countSent(departures[tick])
		if !d.Only.has(tick * d.clock.unit) {
			continue
		}
		arrows += len(flights)
		if len(panels) == maxPanels || arrows > maxArrows {
			return nil, cli.Usagef("more than the limit of 1,000 panels or 100,000 arrows\n%s", d.extentHint())
		}
		heading := d.clock.word() + " " + number(tick*d.clock.unit)
		if d.watched && steps[tick] != nil {
			heading += " at " + seconds(steps[tick][0].time)
		}
		panels = append(panels, panel{
			heading:    heading,
			partitions: d.partitionsAfter(tick),
			summary:    fmt.Sprintf("%d in flight, %d sent so far", len(flights), sent),
			nodes:      slices.Clone(views),
			messages:   slices.Clone(flights),
			tick:       tick,
		})
	}
	return panels, nil
}

// departure is when a message set out. Where no send tells, it is a unit before
// the message arrived.
func (d *Diagram) departure(m *message) float64 {
	if m.sent != nil && m.fate != duplicate {
		return m.sent.moment
	}
	earliest := 0.0
	if m.sent != nil {
		earliest = m.sent.moment
	}
	return max(earliest, m.received.moment-d.clock.unit)
}

// stillUnderWay reports whether a message that set out in an earlier unit of
// time arrives after this one has begun.
func (d *Diagram) stillUnderWay(m *message, tick float64) bool {
	return m.received != nil && m.received.moment/d.clock.unit > tick+roundingError
}

// countSent counts messages as the simulator does: without failed attempts and duplicates.
func countSent(messages []*message) int {
	sent := 0
	for _, m := range messages {
		if m.fate != failed && m.fate != duplicate {
			sent += m.count
		}
	}
	return sent
}
