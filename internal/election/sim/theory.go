package sim

import (
	"math"
	"math/bits"

	"ringcat/internal/election/elect"
)

// A theory is what the literature says of an algorithm. One without an entry
// is still run, counted and explored, and any field may be left out.
type theory struct {
	messages        func(c shape) Formula
	time            func(c shape) Formula // with unit delays, all waking at once
	worst, best     func(size int) []int32
	unproven        bool                     // those orders are extreme only in their growth
	stage           func(*elect.Message) int // the stage that a message with its sender's id opens, or 0
	tolerates       tolerance
	ignoresReceipts bool // its machines do nothing on a receipt, so a run saves time by giving none
}

// A shape is what a formula depends on.
type shape struct {
	n               float64
	rising, falling bool // the ranks, in the direction of sending
	together        bool // all wake at 0
	fifo, lockstep  bool // lockstep: all delays are equal
	votes           bool
}

// A Formula is a prediction. Its zero value says that none is known.
type Formula struct {
	Relation Relation `json:"relation"`
	Text     string   `json:"text"`
	Value    float64  `json:"value"`
	most     float64  // the bound behind a Mean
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

// Admits reports whether a run may have this count.
func (f Formula) Admits(count float64) bool {
	return f.Relation == "" || count == f.most || count < f.most && f.Relation != Exactly
}

func theoryOf(a *elect.Algorithm) theory {
	twice := func(c shape) Formula { return exactly("2n", 2*c.n) }
	switch a.Name {
	case "ring":
		return theory{messages: twice, time: twice, worst: identity, best: identity, tolerates: crashes}
	case "bully":
		return theory{messages: bullyMessages, time: bullyTime, worst: identity, best: identity, tolerates: absences}
	case "all-the-way":
		return theory{
			messages: func(c shape) Formula { return exactly("n^2", c.n*c.n) },
			time:     func(c shape) Formula { return exactly("n", c.n) },
			worst:    identity, best: identity, tolerates: nothing, ignoresReceipts: true,
		}
	case "as-far":
		return theory{messages: asFarMessages, time: twice, worst: falling, best: identity, tolerates: nothing, ignoresReceipts: true}
	case "controlled-distance":
		return theory{
			messages: controlledMessages,
			time:     func(c shape) Formula { return exactly("2n + 2P - 2", 2*c.n+2*math.Exp2(c.log())-2) },
			worst:    bitReversed, best: identity, unproven: true, stage: controlledStage, tolerates: nothing, ignoresReceipts: true,
		}
	}
	return theory{}
}

// log is L, the logarithm of the least power of two P that is n or more.
func (c shape) log() float64 { return float64(bits.Len(uint(c.n) - 1)) }

func bullyMessages(c shape) Formula {
	f := exactly("n^2 - 1", c.n*c.n-1)
	if c.votes {
		f = exactly("n^2 - 1 + 2(n - 1)", f.Value+2*(c.n-1))
	}
	if !c.together {
		f.Relation = AtMost
	}
	return f
}

func bullyTime(c shape) Formula {
	if c.n == 1 {
		return Formula{}
	} else if c.votes {
		return exactly("3", 3)
	}
	return exactly("2", 2)
}

func asFarMessages(c shape) Formula {
	worst := c.n*(c.n+1)/2 + c.n
	switch {
	case !c.together || !c.fifo:
		return atMost("n(n + 1)/2 + n", worst)
	case c.falling:
		return exactly("n(n + 1)/2 + n", worst)
	case c.rising:
		return exactly("3n - 1", 3*c.n-1)
	}
	harmonic := 0.0
	for k := c.n; k > 0; k-- {
		harmonic += 1 / k
	}
	return Formula{Mean, "n H(n) + n", c.n*harmonic + c.n, worst}
}

func controlledMessages(c shape) Formula {
	if c.n > 1 && c.together && c.lockstep && (c.rising || c.falling) {
		return exactly("6n + 4P - 8", 6*c.n+4*math.Exp2(c.log())-8)
	}
	return atMost("8nL + 4n", 8*c.n*c.log()+4*c.n)
}

func controlledStage(m *elect.Message) int {
	if m.Kind != elect.Forth || m.Way != elect.Forward {
		return 0
	}
	return bits.Len32(uint32(m.N))
}

// snapshotMessages is what a mode adds to any election.
func snapshotMessages(mode *elect.Mode, links elect.Links, n float64) (text string, count float64) {
	switch {
	case len(mode.Kinds) == 0:
		return "", 0
	case mode.Kinds[0] != elect.Marker:
		return " + (n - 1)", n - 1
	case links == elect.Mesh:
		return " + n(n - 1)", n * (n - 1)
	case links == elect.TwoWay && n > 2:
		return " + 2n", 2 * n
	}
	return " + n", n
}

func (s *Scenario) shape() shape {
	n, descents, delay, chosen := s.size(), s.Nodes.descents(), s.delay(), !s.Nodes.shuffled
	return shape{
		n: float64(n), rising: chosen && descents <= 1, falling: chosen && descents == n-1, together: s.Wakes == nil,
		fifo: !s.Reorder, lockstep: delay.From == delay.To, votes: !s.NoVotes,
	}
}

// Formulas predict the run. They say nothing of one on the network.
func (s *Scenario) Formulas() (messages, time Formula) {
	if s.Networked() || s.Dormant() {
		return messages, time
	}
	t, c := theoryOf(s.Algorithm), s.shape()
	if t.time != nil && c.together && s.delay() == (Span{Unit, Unit}) && len(s.Mode.Kinds) == 0 {
		time = t.time(c)
	}
	return s.messages(c), time
}

func (s *Scenario) messages(c shape) Formula {
	t := theoryOf(s.Algorithm)
	if t.messages == nil {
		return Formula{}
	}
	f := t.messages(c)
	text, more := snapshotMessages(s.Mode, s.Algorithm.Links, c.n)
	return Formula{f.Relation, f.Text + text, f.Value + more, f.most + more}
}

// Cost estimates the run's messages, and gives the most that an ordinary
// computer gets through in a few minutes and a few GiB.
func (s *Scenario) Cost() (estimate, limit float64) {
	c := s.shape()
	c.together, c.fifo = true, true // late wakers and overtaking only save messages
	estimate = s.messages(c).Value
	if s.Networked() && theoryOf(s.Algorithm).tolerates == crashes {
		estimate = max(estimate, c.n*c.n) // each waiting node repeats its line
	}
	if s.Networked() {
		return estimate, 5e6
	} else if s.Algorithm.Links == elect.Mesh {
		return estimate, 2e7 // most of its messages are in flight at once
	}
	return estimate, 2e9
}
