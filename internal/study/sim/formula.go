package sim

import (
	"slices"

	"ringcat/internal/election/elect"
)

// A Formula is a prediction. Its zero value says that none is known.
type Formula struct {
	Relation Relation `json:"relation"`
	Text     string   `json:"text"`
	Value    float64  `json:"value"`
	most     float64  // what no single run may pass; it differs from Value only for a Mean
}

// A Relation says how a count stands to a formula.
type Relation string

// A Mean is over all orders of the ids.
const (
	Exactly Relation = "exactly"
	AtMost  Relation = "at most"
	Mean    Relation = "on average"
)

func exactly(text string, value float64) Formula { return Formula{Exactly, text, value, value} }
func atMost(text string, value float64) Formula  { return Formula{AtMost, text, value, value} }

func (f Formula) plus(text string, value float64) Formula {
	return Formula{f.Relation, f.Text + " + " + text, f.Value + value, f.most + value}
}

// Admits reports whether a run may have this count.
func (f Formula) Admits(count float64) bool {
	switch f.Relation {
	case Exactly:
		return count == f.Value
	case AtMost, Mean:
		return count <= f.most
	default:
		return true
	}
}

// Formulas predict the run. They say nothing of one on the network.
func (s *Scenario) Formulas() (messages, time Formula) {
	if s.Networked() || s.InitiatorAsleep() {
		return Formula{}, Formula{}
	}
	shape := s.shape()
	return s.messageFormula(shape), s.timeFormula(shape)
}

func (s *Scenario) shape() shape {
	n := s.size()
	descents := s.Nodes.descents()
	delay := s.delay()
	return shape{
		n:           float64(n),
		rising:      !s.Nodes.shuffled && descents <= 1,
		falling:     !s.Nodes.shuffled && descents == n-1,
		together:    s.Wakes == nil,
		oneWakes:    len(s.Wakes) == 1,
		fifo:        !s.Reorder,
		equalDelays: delay.From == delay.To,
		votes:       !s.NoVotes,
	}
}

// messageFormula adds the snapshot mode's messages to the algorithm's.
func (s *Scenario) messageFormula(shape shape) Formula {
	formulaFor := theoryOf(s.Algorithm).messages
	if formulaFor == nil {
		return Formula{}
	}
	election := formulaFor(shape)
	n := shape.n
	switch {
	case s.Mode == elect.Announce:
		return election
	case !s.sendsMarkers():
		return election.plus("(n - 1)", n-1)
	case s.Algorithm.Links == elect.Mesh:
		return election.plus("n(n - 1)", n*(n-1))
	case s.Algorithm.Links == elect.TwoWay && n > 2:
		return election.plus("2n", 2*n)
	default:
		return election.plus("n", n)
	}
}

func (s *Scenario) timeFormula(shape shape) Formula {
	if s.delay() != (Span{From: Unit, To: Unit}) || s.Mode != elect.Announce {
		return Formula{}
	}
	t := theoryOf(s.Algorithm)
	someWakeAtZero := slices.ContainsFunc(s.Wakes, func(m Moment) bool { return m.At == 0 })
	switch {
	case shape.together && t.time != nil:
		return t.time(shape)
	case someWakeAtZero && t.timeIfSomeWake != nil:
		return t.timeIfSomeWake(shape)
	default:
		return Formula{}
	}
}

// Cost estimates the run's messages, and gives the most that an ordinary
// computer gets through in a few minutes and a few GiB.
func (s *Scenario) Cost() (estimate, limit float64) {
	// Waking late and overtaking only save messages.
	shape := s.shape()
	shape.together = true
	shape.fifo = true
	estimate = s.messageFormula(shape).Value
	switch {
	case s.Networked() && s.Algorithm == elect.Ring:
		return max(estimate, shape.n*shape.n), 5e6 // each waiting node repeats its line
	case s.Networked():
		return estimate, 5e6
	case s.Algorithm.Links == elect.Mesh:
		return estimate, 2e7 // most of its messages are in flight at once
	default:
		return estimate, 2e9
	}
}
