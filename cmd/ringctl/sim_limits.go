package main

import (
	"io"
	"math"

	"ringcat/internal/common/cli"
	"ringcat/internal/study/sim"
	"ringcat/internal/study/trace"
)

// How ringctl sim keeps a run from taking hours, or filling the disk.

const simMostTracedMessages = 1_000_000

var errTraceTooLong = cli.Usagef("the trace would pass its limit of %d MiB\n%s", trace.MaxBytes>>20, simSmallerHint)

const simSmallerHint = "hint: choose a smaller --size, or add --force to run it anyway"

// checkRuns looks at the first run of each algorithm and size, before any run
// begins. It warns of a run that may surprise, and refuses one that would not finish.
func (p *simPlan) checkRuns() error {
	for _, algorithm := range p.algorithms {
		if caveat := p.order.Caveat(algorithm); caveat != "" {
			p.Note(caveat)
		}
		for _, size := range p.sizes {
			s, err := p.scenario(algorithm, size, 0)
			if err != nil {
				return err
			}
			if s.InitiatorAsleep() {
				p.Note("only the first node, " + s.Nodes.Name(0) + ", begins the ring algorithm, and --wake leaves it asleep")
			}
			if err := p.checkCost(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *simPlan) checkCost(s *sim.Scenario) error {
	if p.given("explore") {
		s.Wait = sim.Unit // most schedules are on the network
	}
	estimate, limit := p.cost(s)
	if estimate > limit {
		return simTooLong(s, "would take about", estimate, limit)
	}
	if p.given("trace") && !p.force && s.TracedListBytes() > trace.MaxBytes {
		return errTraceTooLong
	}
	return nil
}

// cost gives the messages that a run is likely to send, and the most that it may.
func (p *simPlan) cost(s *sim.Scenario) (estimate, limit float64) {
	if p.force {
		return 0, math.Inf(1)
	}
	estimate, limit = s.Cost()
	if p.given("trace") {
		limit = simMostTracedMessages
	}
	return estimate, limit
}

func simTooLong(s *sim.Scenario, verb string, messages, limit float64) error {
	return cli.Usagef("%s on %d nodes %s %.3g messages, and the limit for such a run is %.3g\n%s",
		s.Algorithm.Name, len(s.Nodes.IDs), verb, messages, limit, simSmallerHint)
}

// A limitedTrace stops a trace that outgrows its limit, which no estimate can rule out.
type limitedTrace struct {
	out     io.Writer
	written int
}

func (l *limitedTrace) Write(event []byte) (int, error) {
	l.written += len(event)
	if l.written > trace.MaxBytes {
		return 0, errTraceTooLong
	}
	return l.out.Write(event)
}
