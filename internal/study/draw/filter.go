package draw

import (
	"slices"

	"ringcat/internal/study/trace"
)

// keep leaves out the messages, and the steps of no message, that fail their tests.
func (d *Diagram) keep(wantsMessage func(*message) bool, wantsStep func(*step) bool) {
	d.messages = slices.DeleteFunc(d.messages, func(m *message) bool { return !wantsMessage(m) })
	var steps []*step
	for i, s := range d.steps {
		m := s.message
		if s.what == dropsID {
			m = d.steps[i-1].message
		}
		if m != nil && wantsMessage(m) || m == nil && wantsStep(s) {
			steps = append(steps, s)
		}
	}
	d.steps = steps
}

// grep keeps the messages and printed lines that match.
func (d *Diagram) grep() {
	d.keep(
		func(m *message) bool { return d.Grep.MatchString(m.line) },
		func(s *step) bool { return s.what != trace.Print || d.Grep.MatchString(s.line) },
	)
	if len(d.messages) == 0 && !d.hasStep(trace.Print) {
		d.Notes = append(d.Notes, "no message or printed line matches --grep")
	}
}

// crop keeps what happens in the units of time that Only selects, with each
// message that is sent or received then. Faults stay, since they shape the lanes.
func (d *Diagram) crop() {
	wanted := map[*step]bool{} // by send, so that a duplicate keeps its original
	for _, m := range d.messages {
		wanted[m.sent] = wanted[m.sent] || d.isChosen(m.sent) || d.isChosen(m.received)
	}
	d.keep(
		func(m *message) bool { return m.sent != nil && wanted[m.sent] || d.isChosen(m.received) },
		func(s *step) bool { return d.isChosen(s) || s.stops() || s.revives() || s.isOfNetwork() },
	)
}

func (d *Diagram) isChosen(s *step) bool {
	return s != nil && d.Only.has(d.clock.tick(s.moment)*d.clock.unit)
}

// extentHint tells which numbers --only can take.
func (d *Diagram) extentHint() string {
	last := 0.0
	for _, s := range d.steps {
		last = max(last, s.moment)
	}
	return "hint: --only FIRST-LAST takes a part of the " + d.clock.word() + "s 0 to " + number(d.clock.tick(last)*d.clock.unit)
}
