package series

import (
	"errors"
	"io"
	"math"

	"ringcat/internal/common/cli"
	"ringcat/internal/study/sim"
	"ringcat/internal/study/trace"
)

// These limits keep a run from taking hours, or filling the disk.
const (
	MostNodes          = 10_000_000
	MostRuns           = 1_000_000_000
	mostTracedMessages = 1_000_000
)

var errTraceTooLong = cli.Exit{Status: 2, Err: errors.New("the trace would pass its limit of 256 MiB\n" + smallerHint)}

const smallerHint = "hint: choose a smaller --size, or add --force to run it anyway"

func (p *Plan) checkCost(s *sim.Scenario) error {
	if p.Explore {
		s.Wait = sim.Unit // most schedules are on the network
	}
	estimate, limit := p.cost(s)
	if estimate > limit {
		return tooLong(s, "would take about", estimate, limit)
	}
	if p.Trace != "" && !p.Force && s.TracedListBytes() > trace.MaxBytes {
		return errTraceTooLong
	}
	return nil
}

// cost gives the messages that a run is likely to send, and the most that it may.
func (p *Plan) cost(s *sim.Scenario) (estimate, limit float64) {
	if p.Force {
		return 0, math.Inf(1)
	}
	estimate, limit = s.Cost()
	if p.Trace != "" {
		limit = mostTracedMessages
	}
	return estimate, limit
}

func tooLong(s *sim.Scenario, verb string, messages, limit float64) error {
	return cli.Usagef("%s on %d nodes %s %.3g messages, and the limit for such a run is %.3g\n%s",
		s.Algorithm.Name, len(s.Nodes.IDs), verb, messages, limit, smallerHint)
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
