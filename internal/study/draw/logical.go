package draw

import (
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/study/trace"
)

// Clocks is a kind of logical clock. The zero value is none.
type Clocks string

// The clocks of Lamport (1978), and of Fidge and Mattern (1988).
const (
	Lamport Clocks = "lamport"
	Vector  Clocks = "vector"
)

// A stamp is the value of a logical clock. A vector clock has a counter for each
// lane, and a Lamport clock is the same with one counter that all lanes use.
type stamp []int32

// stampSteps gives each step the value that its node's clock has after it.
func (d *Diagram) stampSteps() {
	size := 1
	if d.Clocks == Vector {
		size = len(d.lanes)
	}
	zero := make(stamp, size)
	clocks := slices.Repeat([]stamp{zero}, len(d.lanes))
	lastSent := make([]*message, len(d.lanes))
	for _, s := range d.steps {
		m := s.message
		switch s.what {
		case trace.Partition, trace.Heal:
			continue
		case trace.Restart:
			clocks[s.lane] = zero
		case trace.Become:
			if d.watched && s.text == stateStarts { // a program that had ended by itself may start again
				clocks[s.lane] = zero
			}
		case trace.Print:
			s.ticks = d.Tick != nil && d.Tick.MatchString(s.line)
		case trace.Send:
			s.ticks = !m.isCall && !m.isCopyOf(lastSent[s.lane])
			lastSent[s.lane] = m
		case trace.Receive:
			s.ticks = !m.isCall
		default:
		}
		if s.ticks {
			next := slices.Clone(clocks[s.lane])
			if s.what == trace.Receive && m.sent != nil {
				next.merge(m.sent.stamp)
			}
			next[s.lane%size]++
			clocks[s.lane] = next
		}
		s.stamp = clocks[s.lane]
	}
}

func (s stamp) merge(carried stamp) {
	for i, count := range carried {
		s[i] = max(s[i], count)
	}
}

// isCopyOf reports whether two messages are one broadcast, on its way to two nodes.
func (m *message) isCopyOf(other *message) bool { return other != nil && m.id != 0 && m.id == other.id }

// stampText is 3 or [1,0,2], or "" if no clocks are wanted.
func (d *Diagram) stampText(s stamp) string {
	switch {
	case s == nil:
		return ""
	case d.Clocks == Lamport:
		return fmt.Sprint(s[0])
	}
	return strings.ReplaceAll(fmt.Sprint(s), " ", ",")
}
