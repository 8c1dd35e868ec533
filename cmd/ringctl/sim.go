package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/sim"
)

var simVerb = &verb{
	name:    "sim",
	summary: "Simulate elections: count them, break them, explore their schedules",
	details: `It runs the state machines that run on the network, and checks each run against
its algorithm's promises. Without --algorithm it compares them all. Status is 1
if a promise was broken.`,
	example: `ringctl sim --algorithm as-far --size 8 --order worst
ringctl sim --size 4,16,64,256 --runs 20 --svg >messages.svg
ringctl sim --algorithm bully --size 5 --no-votes --partition 1,2
ringctl sim --algorithm ring --explore 10000`,
	define: defineSim,
}

const (
	simMostNodes = 10_000_000
	simMostTrace = 1_000_000 // messages
)

// A simPlan is the command line of ringctl sim.
type simPlan struct {
	*call
	base       sim.Scenario // what all runs share
	algorithms []*elect.Algorithm
	sizes      []int
	order      sim.Order
	elect      ring.Order
	options    [][]string // the values of each of sim.Options

	size, ids, nodes, seed, runs, explore, trace string
	json, csv, svg, force                        bool

	repeats  int
	progress simProgress
}

func defineSim(c *call) func([]string) error {
	p := &simPlan{call: c, base: sim.Scenario{Mode: elect.Modes[0]}, order: sim.Random, elect: ring.Highest}
	f := c.flags
	f.Var(elect.Choice[*elect.Algorithm]{Table: elect.Algorithms, Row: &p.base.Algorithm}, "algorithm", strings.Join(elect.Names(elect.Algorithms), ", ")+" (default all)")
	f.StringVar(&p.size, "size", "", "the `number` of nodes, or several with commas between (default 8; 1 to 9 for --explore)")
	f.Var(&p.order, "order", "of the ids 1..N: ascending, descending, random, worst or best")
	f.StringVar(&p.ids, "ids", "", "these `numbers` round the ring, as in 3,1,4, in place of --size and --order")
	f.StringVar(&p.nodes, "nodes", "", "the ring of this nodes `file`, in place of --size and --order")
	f.Var(&p.elect, "elect", "which id wins")
	f.Var(elect.Choice[*elect.Mode]{Table: elect.Modes, Row: &p.base.Mode}, "snapshot", strings.Join(elect.Names(elect.Modes), ", "))
	f.BoolVar(&p.base.NoVotes, "no-votes", false, "run the textbook bully, which takes no vote")
	f.BoolVar(&p.base.NoMajority, "no-majority", false, "let any number of nodes decide")
	f.StringVar(&p.seed, "seed", "", "the `number` behind all that is random (default 1)")
	f.StringVar(&p.runs, "runs", "", "give the means of `N` runs, with a seed each")
	f.StringVar(&p.explore, "explore", "", "try `N` random schedules of faults, and stop at a broken promise")
	f.BoolVar(&p.base.Reorder, "reorder", false, "let messages on a link overtake; implies --delay random")
	p.options = make([][]string, len(sim.Options))
	for i, option := range sim.Options {
		f.StringArrayVar(&p.options[i], option.Name, nil, option.Usage)
	}
	f.BoolVar(&p.json, "json", false, "write a line of JSON for each algorithm and size")
	f.BoolVar(&p.csv, "csv", false, "write CSV")
	f.BoolVar(&p.svg, "svg", false, "write a plot of messages against n")
	f.StringVar(&p.trace, "trace", "", "write the run to this `file` for ringctl draw; with -, to stdout in place of the report")
	f.BoolVar(&p.force, "force", false, "run it however long it takes")
	return func(operands []string) error {
		if len(operands) > 0 {
			return usagef("sim takes options only, not %s", text.Excerpt(operands[0]))
		}
		for _, step := range []func() error{p.checkConflicts, p.readNumbers, p.readRing, p.checkCosts} {
			if err := step(); err != nil {
				return badUsage{err}
			}
		}
		p.progress = newSimProgress(c.stderr)
		defer p.progress.clear()
		if p.flags.Changed("explore") {
			return p.exploreAll()
		}
		return p.compare()
	}
}

func (p *simPlan) checkConflicts() error {
	conflicts := [][]string{
		{"ids", "nodes", "size"}, {"ids", "nodes", "order"},
		{"json", "csv", "svg", "explore"}, {"runs", "explore", "trace"}, {"explore", "reorder"},
	}
	for _, option := range sim.Options {
		conflicts = append(conflicts, []string{"explore", option.Name})
	}
	for _, names := range conflicts {
		if given := slices.DeleteFunc(names, func(name string) bool { return !p.flags.Changed(name) }); len(given) > 1 {
			return fmt.Errorf("--%s and --%s cannot go together", given[0], given[1])
		}
	}
	switch {
	case p.trace == "-" && (p.json || p.csv || p.svg):
		return fmt.Errorf("--trace - leaves no room on stdout for a report\nhint: give --trace a file")
	case p.flags.Changed("trace") && (p.base.Algorithm == nil || strings.Contains(p.size, ",")):
		return fmt.Errorf("a trace is of one run\nhint: give --algorithm and one size")
	case p.base.Reorder && p.base.NeedsFIFO():
		return fmt.Errorf("--reorder breaks %s, which needs links that keep their order", p.base.Mode.Name)
	}
	return nil
}

func (p *simPlan) readNumbers() (err error) {
	if p.base.Seed = 1; p.flags.Changed("seed") {
		if p.base.Seed, err = sim.ParseNumber(p.seed); err != nil {
			return fmt.Errorf("--seed: %w", err)
		}
	}
	p.repeats = 1
	for name, value := range map[string]string{"runs": p.runs, "explore": p.explore} {
		if p.flags.Changed(name) {
			p.repeats, err = simCount(name, value, 1_000_000_000)
		}
	}
	return err
}

func simCount(option, value string, most uint64) (int, error) {
	n, err := sim.ParseNumber(strings.TrimSpace(value))
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("--%s: %s is not a number from 1 to %d", option, text.Excerpt(value), most)
	}
	return int(n), nil
}

func (p *simPlan) readRing() (err error) {
	if order := os.Getenv("RING_ELECT"); order != "" && !p.flags.Changed("elect") {
		if err := p.elect.Set(order); err != nil {
			return fmt.Errorf("RING_ELECT=%s: %w", text.Excerpt(order), err)
		}
	}
	if p.algorithms = elect.Algorithms; p.base.Algorithm != nil {
		p.algorithms = []*elect.Algorithm{p.base.Algorithm}
	}
	switch {
	case p.flags.Changed("ids"):
		ids, err := sim.ParseNumbers(p.ids)
		if err == nil {
			p.base.Nodes, err = sim.FromIDs(ids, p.elect)
		}
		if err != nil {
			return fmt.Errorf("--ids: %w", err)
		}
	case p.flags.Changed("nodes"):
		in, err := os.Open(p.nodes)
		if err != nil {
			return err
		}
		defer in.Close()
		file, err := ring.Read(p.nodes, in, p.elect)
		if err != nil {
			return err
		}
		p.base.Nodes = sim.FromFile(file, p.elect)
	case p.flags.Changed("size"):
		for word := range strings.SplitSeq(p.size, ",") {
			size, err := simCount("size", word, simMostNodes)
			if err != nil {
				return err
			}
			p.sizes = append(p.sizes, size)
		}
	case p.flags.Changed("explore"):
		p.sizes = []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	default:
		p.sizes = []int{8}
	}
	if p.base.Nodes != nil {
		p.sizes, p.order = []int{len(p.base.Nodes.IDs)}, "given"
	}
	return nil
}

// scenario is one of the plan's runs, which count from 0.
func (p *simPlan) scenario(algorithm *elect.Algorithm, size, run int) (_ *sim.Scenario, err error) {
	s := p.base
	s.Algorithm, s.Seed = algorithm, s.Seed+uint64(run)
	if s.Nodes == nil {
		if s.Nodes, err = p.order.Arrange(algorithm, size, p.elect, s.Seed); err != nil {
			return nil, err
		}
	}
	for i, option := range sim.Options {
		for _, value := range p.options[i] {
			if err := option.Read(&s, value); err != nil {
				return nil, fmt.Errorf("--%s %s: %w", option.Name, text.Excerpt(value), err)
			}
		}
	}
	if s.Reorder {
		s.Delay = cmp.Or(s.Delay, sim.RandomDelay)
	}
	if s.Networked() && (s.Reorder || s.Wakes != nil) {
		return nil, fmt.Errorf("--reorder and --wake do not go with faults: on the network links keep their order, and a node wakes when it starts\nhint: --late starts a node later")
	}
	return &s, nil
}

// checkCosts refuses, before any run begins, one that would not finish.
func (p *simPlan) checkCosts() error {
	for _, algorithm := range p.algorithms {
		if caveat := p.order.Caveat(algorithm); caveat != "" {
			p.note(caveat)
		}
		for _, size := range p.sizes {
			s, err := p.scenario(algorithm, size, 0)
			if err != nil {
				return err
			}
			if s.Dormant() {
				p.note("only the first node, " + s.Nodes.Name(0) + ", begins the ring algorithm, and --wake leaves it asleep")
			}
			if p.flags.Changed("explore") {
				s.Wait = sim.Unit // most schedules are on the network
			}
			if estimate, limit := p.cost(s); estimate > limit {
				return simTooLong(s, "would take about", estimate, limit)
			}
		}
	}
	return nil
}

func (p *simPlan) cost(s *sim.Scenario) (estimate, limit float64) {
	if p.force {
		return 0, 1 << 62
	}
	if estimate, limit = s.Cost(); p.flags.Changed("trace") {
		limit = simMostTrace
	}
	return estimate, limit
}

func simTooLong(s *sim.Scenario, verb string, messages, limit float64) error {
	return usagef("%s on %d nodes %s %.3g messages, and the limit for such a run is %.3g\nhint: choose a smaller --size, or add --force to run it anyway",
		s.Algorithm.Name, len(s.Nodes.IDs), verb, messages, limit)
}
