package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
	"ringcat/internal/study/sim/report"
)

// A simComparison is what the runs so far have given.
type simComparison struct {
	rows     []report.Row
	scenario *sim.Scenario // of the last run
	result   *sim.Result   // of the last run
	broken   error         // the first promise that was broken
}

// compare runs every algorithm at every size. A broken promise does not stop
// it, since the report shows how the promise was broken.
func (p *simPlan) compare() error {
	var c simComparison
	for _, size := range p.sizes {
		for _, algorithm := range p.algorithms {
			if err := p.addRow(&c, algorithm, size); err != nil {
				return err
			}
		}
	}
	p.progress.clear()
	_, err := io.WriteString(p.Stdout, p.report(&c))
	return cmp.Or(err, c.broken)
}

func (p *simPlan) addRow(c *simComparison, algorithm *elect.Algorithm, size int) error {
	var tally report.Tally
	for run := range p.repeats {
		s, err := p.scenario(algorithm, size, run)
		if err != nil {
			return err
		}
		result, err := p.play(s, run)
		if err != nil {
			return err
		}
		tally.Add(s, result)
		c.scenario = s
		c.result = result
		if broken := s.Check(result); broken != nil && c.broken == nil {
			c.broken = simBroken(s, broken)
			if p.repeats > 1 {
				c.broken = fmt.Errorf("%w\nreplay: %s", c.broken, simReplay(s))
			}
		}
	}
	c.rows = append(c.rows, tally.Row(string(p.order)))
	return nil
}

func (p *simPlan) report(c *simComparison) string {
	switch {
	case p.trace == "-":
		return ""
	case p.json:
		return report.JSON(c.rows)
	case p.csv:
		return report.CSV(c.rows)
	case p.svg:
		return report.Plot(c.rows)
	case len(c.rows) == 1 && p.repeats == 1:
		return report.Run(c.rows[0], c.scenario, c.result)
	default:
		return report.Table(c.rows)
	}
}

func simBroken(s *sim.Scenario, promise error) error {
	return fmt.Errorf("%s broke a promise: %w", s.Algorithm.Name, promise)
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
		if !p.given("snapshot") {
			s.Mode = elect.Modes[run/len(p.sizes)%len(elect.Modes)]
		}
		s = s.Schedule()
		result, err := p.play(s, run)
		if err != nil {
			return err
		}
		if broken := s.Check(result); broken != nil {
			p.progress.clear()
			return cmp.Or(p.Print(simReplay(s)), fmt.Errorf("%w, in schedule %d", simBroken(s, broken), run+1))
		}
		if len(result.Coordinators()) == 1 {
			elected++
		}
	}
	p.progress.clear()
	return p.Print(fmt.Sprintf("%s: %d schedules broke no promise; %d elected a coordinator", algorithm.Name, p.repeats, elected))
}

// play makes one run, with its trace if one is wanted.
func (p *simPlan) play(s *sim.Scenario, run int) (*sim.Result, error) {
	if !p.given("trace") {
		return p.playWatched(s, run, nil)
	}
	if p.trace == "-" {
		return p.playTraced(s, run, p.Stdout)
	}
	file, err := os.Create(p.trace)
	if err != nil {
		return nil, err
	}
	result, err := p.playTraced(s, run, file)
	return result, cmp.Or(err, file.Close())
}

func (p *simPlan) playTraced(s *sim.Scenario, run int, file io.Writer) (*sim.Result, error) {
	buffer := bufio.NewWriter(file)
	var out io.Writer = buffer
	if !p.force {
		out = &limitedTrace{out: buffer}
	}
	event, writer := s.Tracer(out)
	result, err := p.playWatched(s, run, event)
	return result, cmp.Or(err, writer.Err(), buffer.Flush())
}

// playWatched shows progress, and stops a run that outgrows its limit, which no
// estimate can rule out.
func (p *simPlan) playWatched(s *sim.Scenario, run int, event func(sim.Event)) (*sim.Result, error) {
	_, limit := p.cost(s)
	proceed := func(attempts int64) bool {
		if p.progress.due() {
			p.progress.show(fmt.Sprintf("%s on %d nodes: run %d of %d, %d messages", s.Algorithm.Name, len(s.Nodes.IDs), run+1, p.repeats, attempts))
		}
		return float64(attempts) <= limit
	}
	if p.progress.due() {
		p.progress.show(fmt.Sprintf("%s: run %d of %d", s.Algorithm.Name, run+1, p.repeats))
	}
	result, err := s.Run(sim.Hooks{Event: event, Continue: proceed})
	if errors.Is(err, sim.ErrStopped) {
		return nil, simTooLong(s, "was stopped after", limit, limit)
	}
	return result, err
}
