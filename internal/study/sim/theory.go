package sim

import (
	"math"
	"math/bits"

	"ringcat/internal/election/elect"
)

// A theory is what the literature says of an algorithm. An algorithm without
// one is still run, counted and explored, and any field may be left out.
type theory struct {
	messages func(shape) Formula
	// The times are for unit delays. The first is for all nodes waking at once,
	// and the second for some waking, the earliest at time 0.
	time, timeIfSomeWake func(shape) Formula

	worst, best    func(size int) []int32 // the ranks that cost most and least
	unprovenOrders bool                   // those are extreme only in their order of growth

	// stage is the stage that a message with its sender's id opens, or 0.
	stage func(*elect.Message) int
	// ignoresReceipts lets a run without faults save time by giving none.
	ignoresReceipts bool
}

func theoryOf(a *elect.Algorithm) theory {
	switch a.Name {
	case elect.Ring.Name:
		return theory{
			messages: twiceRound,
			time:     twiceRound,
			worst:    rising,
			best:     rising,
		}
	case "bully":
		return theory{
			messages: bullyMessages,
			time:     bullyTime,
			worst:    rising,
			best:     rising,
		}
	case "all-the-way":
		return theory{
			messages:        func(s shape) Formula { return exactly("n^2", s.n*s.n) },
			time:            func(s shape) Formula { return exactly("n", s.n) },
			timeIfSomeWake:  allTheWayTimeIfSomeWake,
			worst:           rising,
			best:            rising,
			ignoresReceipts: true,
		}
	case "as-far":
		return theory{
			messages:        asFarMessages,
			time:            twiceRound,
			worst:           falling,
			best:            rising,
			ignoresReceipts: true,
		}
	case "controlled-distance":
		return theory{
			messages:        controlledMessages,
			time:            controlledTime,
			worst:           bitReversed,
			best:            rising,
			unprovenOrders:  true,
			stage:           controlledStage,
			ignoresReceipts: true,
		}
	}
	return theory{}
}

// A shape is what a formula depends on.
type shape struct {
	n               float64
	rising, falling bool // the ranks, in the direction of sending
	together        bool // all wake at 0
	oneWakes        bool // only one wakes unasked
	fifo            bool
	equalDelays     bool
	votes           bool
}

// log is L, the logarithm of P.
func (s shape) log() float64 { return float64(bits.Len(uint(s.n) - 1)) }

// power is P, the least power of two that is n or more.
func (s shape) power() float64 { return math.Exp2(s.log()) }

func twiceRound(s shape) Formula { return exactly("2n", 2*s.n) }

func bullyMessages(s shape) Formula {
	f := exactly("n^2 - 1", s.n*s.n-1)
	if s.votes {
		f = f.plus("2(n - 1)", 2*(s.n-1))
	}
	if !s.together {
		f.Relation = AtMost
	}
	return f
}

func bullyTime(s shape) Formula {
	switch {
	case s.n == 1:
		return Formula{}
	case s.votes:
		return exactly("3", 3)
	default:
		return exactly("2", 2)
	}
}

// The first id wakes the last node after n - 1 hops, unless that wakes sooner,
// and the last node's own id then goes round in n.
func allTheWayTimeIfSomeWake(s shape) Formula {
	f := exactly("2n - 1", 2*s.n-1)
	if !s.oneWakes {
		f.Relation = AtMost
	}
	return f
}

func asFarMessages(s shape) Formula {
	worst := s.n*(s.n+1)/2 + s.n
	switch {
	case !s.together || !s.fifo:
		return atMost("n(n + 1)/2 + n", worst)
	case s.falling:
		return exactly("n(n + 1)/2 + n", worst)
	case s.rising:
		return exactly("3n - 1", 3*s.n-1)
	}
	harmonic := 0.0
	for k := s.n; k > 0; k-- {
		harmonic += 1 / k
	}
	return Formula{Relation: Mean, Text: "n H(n) + n", Value: s.n*harmonic + s.n, most: worst}
}

func controlledMessages(s shape) Formula {
	sorted := s.rising || s.falling
	if s.n > 1 && s.together && s.equalDelays && sorted {
		return exactly("6n + 4P - 8", 6*s.n+4*s.power()-8)
	}
	return atMost("8nL + 4n", 8*s.n*s.log()+4*s.n)
}

func controlledTime(s shape) Formula { return exactly("2n + 2P - 2", 2*s.n+2*s.power()-2) }

func controlledStage(m *elect.Message) int {
	if m.Kind != elect.Forth || m.Way != elect.Forward {
		return 0
	}
	return bits.Len32(uint32(m.N))
}
