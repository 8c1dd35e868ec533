// Package series carries out ringctl sim: it makes the runs that a command line
// asks for, within their limits, and reports them.
package series

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
)

// A Plan says which runs to make, and how to report them.
type Plan struct {
	Base       sim.Scenario // what all runs share
	Options    [][]string   // the values of each of sim.Options, as typed
	Algorithms []*elect.Algorithm
	Elect      cluster.Order

	// The ring comes from IDs, or NodesFile, or else Sizes and Order.
	IDs       []uint64
	NodesFile string
	Sizes     []int
	Order     sim.Order

	Runs    int  // of each algorithm and size; with Explore, of each algorithm
	Explore bool // each run has a random schedule of faults
	Force   bool // no run is too long

	JSON, CSV, Plot bool
	Trace           string // a file, or - for stdout

	call     *cli.Call
	progress progress
}

// NewPlan has the defaults of ringctl sim.
func NewPlan(c *cli.Call) *Plan {
	return &Plan{
		Base:       sim.Scenario{Mode: elect.Announce, IDWidth: sim.BySize, Seed: 1},
		Options:    make([][]string, len(sim.Options())),
		Algorithms: elect.Algorithms,
		Elect:      cluster.Highest,
		Order:      sim.Random,
		Runs:       1,
		call:       c,
	}
}

// Run refuses a plan that cannot be carried out before it begins any run.
func (p *Plan) Run() error {
	p.Algorithms = withoutRepeats(p.Algorithms)
	err := p.chooseRing()
	if err == nil {
		err = p.check()
	}
	if err != nil {
		return cli.Exit{Status: 2, Err: err}
	}
	p.progress = newProgress(p.call.Stderr)
	defer p.progress.clear()
	if !p.Explore {
		return p.compare()
	}
	for _, algorithm := range p.Algorithms {
		if err := p.explore(algorithm); err != nil {
			return err
		}
	}
	return nil
}

func withoutRepeats(algorithms []*elect.Algorithm) (once []*elect.Algorithm) {
	for _, algorithm := range algorithms {
		if !slices.Contains(once, algorithm) {
			once = append(once, algorithm)
		}
	}
	return once
}

// chooseRing finds either the one ring of all runs, or the sizes of their rings.
func (p *Plan) chooseRing() (err error) {
	switch {
	case p.IDs != nil:
		p.Base.Nodes, err = sim.FromIDs(p.IDs, p.Elect)
	case p.NodesFile != "":
		p.Base.Nodes, err = readNodes(p.NodesFile, p.Elect)
	case p.Sizes == nil && p.Explore:
		p.Sizes = []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	case p.Sizes == nil:
		p.Sizes = []int{8}
	}
	if p.Base.Nodes != nil {
		p.Sizes = []int{len(p.Base.Nodes.IDs)}
		p.Order = "given"
	}
	return err
}

func readNodes(name string, order cluster.Order) (*sim.Nodes, error) {
	in, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	file, err := cluster.Read(name, in, order)
	if err != nil {
		return nil, err
	}
	return sim.FromFile(file, order), nil
}

// check looks at the first run of each algorithm and size. It warns of a run
// that may surprise, and refuses one that would not finish.
func (p *Plan) check() error {
	switch {
	case p.Trace == "-" && (p.JSON || p.CSV || p.Plot):
		return errors.New("--trace - leaves no room on stdout for a report\nhint: give --trace a file")
	case p.Trace != "" && len(p.Algorithms)*len(p.Sizes) > 1:
		return errors.New("a trace is of one run\nhint: give one --algorithm and one size")
	case p.Base.Reorder && p.Base.NeedsFIFO():
		return fmt.Errorf("--reorder breaks %s, which needs links that keep their order", p.Base.Mode.Name)
	}
	for _, algorithm := range p.Algorithms {
		if caveat := p.Order.Caveat(algorithm); caveat != "" {
			p.call.Note(caveat)
		}
		for _, size := range p.Sizes {
			s, err := p.scenario(algorithm, size, 0)
			if err != nil {
				return err
			}
			if s.InitiatorAsleep() {
				p.call.Note("only the first node, " + s.Nodes.Name(0) + ", begins the ring algorithm, and --wake leaves it asleep")
			}
			if err := p.checkCost(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// scenario is one of the plan's runs, which count from 0.
func (p *Plan) scenario(algorithm *elect.Algorithm, size, run int) (*sim.Scenario, error) {
	s := p.Base
	s.Algorithm = algorithm
	s.Seed += uint64(run)
	if s.Nodes == nil {
		nodes, err := p.Order.Arrange(algorithm, size, p.Elect, s.Seed)
		if err != nil {
			return nil, err
		}
		s.Nodes = nodes
	}
	for i, option := range sim.Options() {
		for _, value := range p.Options[i] {
			if err := option.Read(&s, value); err != nil {
				return nil, fmt.Errorf("--%s %s: %w", option.Name, text.Excerpt(value), err)
			}
		}
	}
	if s.Reorder {
		s.Delay = cmp.Or(s.Delay, sim.RandomDelay)
	}
	if s.Networked() && (s.Reorder || s.Wakes != nil) {
		return nil, errors.New("--reorder and --wake do not go with faults: on the network links keep their order, and a node wakes when it starts\nhint: --late starts a node later")
	}
	return &s, nil
}
