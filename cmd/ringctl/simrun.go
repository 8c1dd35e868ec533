package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/sim"
	"ringcat/internal/election/sim/report"
)

// compare runs every algorithm at every size. A broken promise does not stop
// it, since the report shows how the promise was broken.
func (p *simPlan) compare() error {
	var rows []report.Row
	var s *sim.Scenario
	var result *sim.Result
	var broken error
	for _, size := range p.sizes {
		for _, algorithm := range p.algorithms {
			var tally report.Tally
			for run := range p.repeats {
				var err error
				if s, err = p.scenario(algorithm, size, run); err != nil {
					return err
				} else if result, err = p.playTraced(s, run); err != nil {
					return err
				}
				tally.Add(s, result)
				if err := s.Check(result); err != nil && broken == nil {
					broken = simBroken(s, err, p.repeats > 1)
				}
			}
			rows = append(rows, tally.Row(string(p.order)))
		}
	}
	var out string
	switch {
	case p.trace == "-":
	case p.json:
		out = report.JSON(rows)
	case p.csv:
		out = report.CSV(rows)
	case p.svg:
		out = report.Plot(rows)
	case len(rows) == 1 && p.repeats == 1:
		out = report.Run(rows[0], s, result)
	default:
		out = report.Table(rows)
	}
	p.progress.clear()
	_, err := io.WriteString(p.stdout, out)
	return cmp.Or(err, broken)
}

func simBroken(s *sim.Scenario, promise error, replay bool) error {
	err := fmt.Errorf("%s broke a promise: %w", s.Algorithm.Name, promise)
	if replay {
		err = fmt.Errorf("%w\nreplay: %s", err, simReplay(s))
	}
	return err
}

func simReplay(s *sim.Scenario) string { return "ringctl sim " + strings.Join(s.Args(), " ") }

func (p *simPlan) exploreAll() error {
	for _, algorithm := range p.algorithms {
		if err := p.exploreOne(algorithm); err != nil {
			return err
		}
	}
	return nil
}

// exploreOne takes the sizes in turn, and with them the snapshot modes unless one was named.
func (p *simPlan) exploreOne(algorithm *elect.Algorithm) error {
	elected := 0
	for run := range p.repeats {
		s, err := p.scenario(algorithm, p.sizes[run%len(p.sizes)], run)
		if err != nil {
			return err
		}
		if !p.flags.Changed("snapshot") {
			s.Mode = elect.Modes[run/len(p.sizes)%len(elect.Modes)]
		}
		s = s.Schedule()
		result, err := p.play(s, run, nil)
		if err != nil {
			return err
		} else if err := s.Check(result); err != nil {
			p.progress.clear()
			return cmp.Or(p.print(simReplay(s)), simBroken(s, fmt.Errorf("%w, in schedule %d", err, run+1), false))
		}
		elected += len(result.Coordinators())
	}
	p.progress.clear()
	return p.print(fmt.Sprintf("%s: %d schedules broke no promise; %d elected a coordinator", algorithm.Name, p.repeats, elected))
}

func (p *simPlan) playTraced(s *sim.Scenario, run int) (_ *sim.Result, err error) {
	if !p.flags.Changed("trace") {
		return p.play(s, run, nil)
	}
	out := bufio.NewWriter(p.stdout)
	if p.trace != "-" {
		file, createErr := os.Create(p.trace)
		if createErr != nil {
			return nil, createErr
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		out.Reset(file)
	}
	event, writer := s.Tracer(out)
	result, err := p.play(s, run, event)
	return result, cmp.Or(err, writer.Err(), out.Flush())
}

// play stops a run that outgrows the limit, which no estimate can rule out.
func (p *simPlan) play(s *sim.Scenario, run int, event func(sim.Event)) (*sim.Result, error) {
	_, limit := p.cost(s)
	proceed := func(attempts int64) bool {
		p.progress.show("%s on %d nodes: run %d of %d, %d messages", s.Algorithm.Name, len(s.Nodes.IDs), run+1, p.repeats, attempts)
		return float64(attempts) <= limit
	}
	p.progress.show("%s: run %d of %d", s.Algorithm.Name, run+1, p.repeats)
	result, err := s.Run(sim.Hooks{Event: event, Continue: proceed})
	if errors.Is(err, sim.ErrStopped) {
		err = simTooLong(s, "was stopped after", limit, limit)
	}
	return result, err
}

// A simProgress is a line that rewrites itself, on a terminal only.
type simProgress struct {
	terminal io.Writer
	due      time.Time
	shown    bool
}

func newSimProgress(stderr io.Writer) simProgress {
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return simProgress{terminal: file, due: time.Now().Add(time.Second / 2)}
	}
	return simProgress{}
}

func (p *simProgress) show(format string, args ...any) {
	if p.terminal != nil && time.Now().After(p.due) {
		p.due, p.shown = time.Now().Add(time.Second/5), true
		fmt.Fprintf(p.terminal, "\r"+format+"\x1b[K", args...)
	}
}

func (p *simProgress) clear() {
	if p.shown {
		p.shown = false
		fmt.Fprint(p.terminal, "\r\x1b[K")
	}
}
