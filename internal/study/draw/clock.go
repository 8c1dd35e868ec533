package draw

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"ringcat/internal/study/trace"
)

// A clock gives every step a moment, so that steps on different lanes can be
// compared. In a simulated run the moment is the simulator's time. Otherwise it
// is a round: a message arrives at least one round after it was sent.
type clock struct {
	simulated bool
	unit      float64 // between two ticks of the axis, and between two panels
	flight    float64 // the longest time that a message took
}

// roundingError is how far apart two times may be, and still count as equal.
const roundingError = 1e-8

// tick is the number of whole units in a moment.
func (c clock) tick(moment float64) float64 { return math.Floor(moment/c.unit + roundingError) }

// word is what the clock counts.
func (c clock) word() string {
	if c.simulated {
		return "time"
	}
	return "round"
}

// seconds is a watcher's time, as exactly as rounds keep to it.
func seconds(time float64) string {
	return clip(strconv.FormatFloat(time, 'f', 2, 64), longestWord) + " s"
}

func number(x float64) string { return strconv.FormatFloat(x, 'g', 12, 64) }

// fromSimulator also knows the traces that lack the header's flag. Only the
// simulator both puts several nodes in one trace and names a snapshot mode.
func fromSimulator(run *trace.Run) bool {
	return run.Simulated || run.Ordered && run.Snapshot != ""
}

// timesAdvance reports whether the events' times could be those of one clock.
func timesAdvance(events []trace.Event) bool {
	const latest = 1e12
	now := 0.0
	for _, e := range events {
		if e.Time < now {
			return false
		}
		now = e.Time
	}
	return now > 0 && now < latest
}

func (d *Diagram) setClock(run *trace.Run) {
	d.clock = clock{unit: 1, flight: 1}
	if !fromSimulator(run) || !timesAdvance(run.Events) {
		d.countRounds()
		return
	}
	d.clock.simulated = true
	last := make([]float64, len(d.lanes))
	for _, s := range d.steps {
		s.moment = max(s.time, last[s.lane])
		if s.what == trace.Receive && s.message.sent != nil {
			// Only a faulty trace has a receive before its send.
			s.moment = max(s.moment, s.message.sent.moment)
		}
		last[s.lane] = s.moment
	}
	longest := 0.0
	for _, m := range d.messages {
		if m.fate == arrived && m.sent != nil && m.received != nil {
			longest = max(longest, m.received.moment-m.sent.moment)
		}
	}
	const shortest = 1e-6
	if longest >= shortest {
		d.clock.flight = longest
	}
	for d.clock.unit > 2*d.clock.flight {
		d.clock.unit /= 10
	}
}

// What a watcher's times tell, in seconds.
const (
	together = 0.01 // steps closer than this may be drawn in either order, if neither caused the other
	pause    = 0.1  // a silence this long ends a round
)

// countRounds gives each step the earliest round that follows its causes and,
// if the trace tells, is not before that of any earlier step.
func (d *Diagram) countRounds() {
	last := make([]float64, len(d.lanes))
	latest := 0.0
	earlier, floor := 0, 0.0 // how many steps are known to be earlier, and their latest round
	untraced := 0.0          // when a lane without a trace last took a line
	for i, s := range d.steps {
		for d.ordered && earlier < i && (!d.watched || s.time-d.steps[earlier].time >= together) {
			floor = max(floor, d.steps[earlier].moment)
			earlier++
		}
		if i > 0 && (s.isOfNetwork() || d.watched && s.time-d.steps[i-1].time >= pause) {
			floor = latest + 1
		}
		m := s.message
		s.moment = max(last[s.lane], floor)
		switch {
		case s.stops() || s.revives():
			s.moment = max(last[s.lane]+1, s.moment) // so that a panel shows the node as it was before
		case s.what == trace.Receive && m.sent != nil:
			s.moment = max(s.moment, m.sent.moment+1)
		case s.what == trace.Receive:
			s.moment = max(s.moment, untraced+1)
		case s.what == trace.Send && m.fate == arrived && m.received == nil:
			untraced = max(untraced, s.moment+1)
		}
		last[s.lane] = s.moment
		latest = max(latest, s.moment)
	}
}

// byMoment lists the steps from the earliest, each still after its causes.
func (d *Diagram) byMoment() []*step {
	steps := slices.Clone(d.steps)
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(a.moment, b.moment) })
	return steps
}
