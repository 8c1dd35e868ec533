package series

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

// compare runs every algorithm at every size. A broken promise does not stop
// it, since the report shows how the promise was broken.
func (p *Plan) compare() (err error) {
	var rows []report.Row
	var s *sim.Scenario
	var result *sim.Result
	var broken error
	for _, size := range p.Sizes {
		for _, algorithm := range p.Algorithms {
			var tally report.Tally
			for run := range p.Runs {
				s, result, err = p.play(algorithm, size, run)
				if err != nil {
					return err
				}
				tally.Add(s, result)
				if broken == nil {
					broken = p.brokenPromise(s, result)
				}
			}
			rows = append(rows, tally.Row(string(p.Order)))
		}
	}
	p.progress.clear()
	_, err = io.WriteString(p.call.Stdout, p.report(rows, s, result))
	return cmp.Or(err, broken)
}

// report is given the last run, which it tells in full if that was the only one.
func (p *Plan) report(rows []report.Row, s *sim.Scenario, result *sim.Result) string {
	switch {
	case p.Trace == "-":
		return ""
	case p.JSON:
		return report.JSON(rows)
	case p.CSV:
		return report.CSV(rows)
	case p.Plot:
		return report.Plot(rows)
	case len(rows) == 1 && p.Runs == 1:
		return report.Run(rows[0], s, result)
	default:
		return report.Table(rows)
	}
}

func (p *Plan) brokenPromise(s *sim.Scenario, result *sim.Result) error {
	err := s.Check(result)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s broke a promise: %w", s.Algorithm.Name, err)
	if p.Runs > 1 && !p.Explore {
		return fmt.Errorf("%w\nreplay: %s", err, replay(s))
	}
	return err
}

func replay(s *sim.Scenario) string { return "ringctl sim " + strings.Join(s.Args(), " ") }

// explore takes the sizes in turn, and stops at the first broken promise.
func (p *Plan) explore(algorithm *elect.Algorithm) error {
	elected := 0
	for run := range p.Runs {
		s, result, err := p.play(algorithm, p.Sizes[run%len(p.Sizes)], run)
		if err != nil {
			return err
		}
		if broken := p.brokenPromise(s, result); broken != nil {
			p.progress.clear()
			return cmp.Or(p.call.Print(replay(s)), fmt.Errorf("%w, in schedule %d", broken, run+1))
		}
		if len(result.Coordinators()) == 1 {
			elected++
		}
	}
	p.progress.clear()
	return p.call.Print(fmt.Sprintf("%s: %d schedules broke no promise; %d elected a coordinator", algorithm.Name, p.Runs, elected))
}

// play makes one run, with its trace if one is wanted.
func (p *Plan) play(algorithm *elect.Algorithm, size, run int) (s *sim.Scenario, result *sim.Result, err error) {
	s, err = p.scenario(algorithm, size, run)
	if err != nil {
		return nil, nil, err
	}
	if p.Explore {
		if !p.call.Flags.Changed("snapshot") {
			s.Mode = elect.Modes[run/len(p.Sizes)%len(elect.Modes)]
		}
		s = s.Schedule()
	}
	if p.Trace == "" {
		result, err = p.playWatched(s, run, nil)
	} else {
		result, err = p.playTraced(s)
	}
	return s, result, err
}

func (p *Plan) playTraced(s *sim.Scenario) (result *sim.Result, err error) {
	buffer := bufio.NewWriter(p.call.Stdout)
	if p.Trace != "-" {
		file, createErr := os.Create(p.Trace)
		if createErr != nil {
			return nil, createErr
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		buffer.Reset(file)
	}
	var out io.Writer = buffer
	if !p.Force {
		out = &limitedTrace{out: buffer}
	}
	event, writer := s.Tracer(out)
	result, err = p.playWatched(s, 0, event)
	return result, cmp.Or(err, writer.Err(), buffer.Flush())
}

// playWatched shows progress, and stops a run that outgrows its limit, which no
// estimate can rule out.
func (p *Plan) playWatched(s *sim.Scenario, run int, event func(sim.Event)) (*sim.Result, error) {
	_, limit := p.cost(s)
	proceed := func(attempts int64) bool {
		if p.progress.due() {
			p.progress.show(fmt.Sprintf("%s on %d nodes: run %d of %d, %d messages", s.Algorithm.Name, len(s.Nodes.IDs), run+1, p.Runs, attempts))
		}
		return float64(attempts) <= limit
	}
	proceed(0) // a short run never asks
	result, err := s.Run(sim.Hooks{Event: event, Continue: proceed})
	if errors.Is(err, sim.ErrStopped) {
		return nil, tooLong(s, "was stopped after", limit, limit)
	}
	return result, err
}
