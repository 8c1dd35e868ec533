package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
)

var simVerb = &cli.Verb{
	Name:    "sim",
	Summary: "Simulate elections: count them, break them, explore their schedules",
	Details: `It runs the state machines that run on the network, and checks each run against
its algorithm's promises. Without --algorithm it compares them all. Status is 1
if a promise was broken.`,
	Example: `ringctl sim --algorithm as-far --size 8 --order worst
ringctl sim --algorithm as-far,hs --size 4,16,64,256 --runs 20 --svg >messages.svg
ringctl sim --algorithm bully --size 5 --no-votes --partition 1,2
ringctl sim --algorithm ring --explore 10000`,
	Define: defineSim,
}

// A simPlan is the command line of ringctl sim.
type simPlan struct {
	*call

	// These are as they were typed.
	algorithm, size, ids, nodes, seed, runs, explore, trace string
	json, csv, svg, force                                   bool
	options                                                 [][]string // the values of each of sim.Options

	base       sim.Scenario // what all runs share
	algorithms []*elect.Algorithm
	sizes      []int
	order      sim.Order
	elect      cluster.Order
	repeats    int // of --runs or --explore

	progress simProgress
}

func defineSim(base *cli.Call) cli.Action {
	c := &call{Call: base}
	p := &simPlan{call: c, order: sim.Random, elect: cluster.Highest}
	p.base = sim.Scenario{Mode: elect.Announce, IDWidth: sim.BySize}
	f := c.Flags
	f.StringVar(&p.algorithm, "algorithm", "", "one or more `names` with commas between: "+strings.Join(elect.Names(elect.Algorithms), ", ")+" (default all)")
	f.StringVar(&p.size, "size", "", "the `number` of nodes, or several with commas between (default 8; 1 to 9 for --explore)")
	f.Var(&p.order, "order", "of the ids 1..N: ascending, descending, random, worst or best")
	f.StringVar(&p.ids, "ids", "", "these `numbers` round the ring, as in 3,1,4, in place of --size and --order")
	f.StringVar(&p.nodes, "nodes", "", "the ring of this nodes `file`, in place of --size and --order")
	f.Var(&p.elect, "elect", "which id wins")
	f.Var(elect.Choice[*elect.Mode]{Table: elect.Modes, Row: &p.base.Mode}, "snapshot", strings.Join(elect.Names(elect.Modes), ", "))
	f.BoolVar(&p.base.NoVotes, "no-votes", false, "run the textbook bully, which takes no vote")
	f.BoolVar(&p.base.NoMajority, "no-majority", false, "let any number of nodes decide")
	f.Var(&p.base.IDWidth, "bits", "an id takes the bits that the ring's size needs, or that its largest id needs: size, ids")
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
	return p.run
}

func (p *simPlan) run(operands []string) error {
	if len(operands) > 0 {
		return cli.Usagef("sim takes options only, not %s", text.Excerpt(operands[0]))
	}
	steps := []func() error{p.readAlgorithms, p.checkConflicts, p.readSeed, p.readRepeats, p.readElect, p.readRing, p.checkRuns}
	for _, step := range steps {
		if err := step(); err != nil {
			return cli.Exit{Status: 2, Err: err}
		}
	}
	p.progress = newSimProgress(p.Stderr)
	defer p.progress.clear()
	if p.given("explore") {
		return p.exploreAll()
	}
	return p.compare()
}

func (p *simPlan) given(option string) bool { return p.Flags.Changed(option) }

func (p *simPlan) checkConflicts() error {
	// At most one option of each group may be given.
	groups := [][]string{
		{"ids", "nodes", "size"}, {"ids", "nodes", "order"},
		{"json", "csv", "svg", "explore"}, {"runs", "explore", "trace"}, {"explore", "reorder"},
	}
	for _, option := range sim.Options {
		groups = append(groups, []string{"explore", option.Name})
	}
	for _, group := range groups {
		given := slices.DeleteFunc(group, func(option string) bool { return !p.given(option) })
		if len(given) > 1 {
			return fmt.Errorf("--%s and --%s cannot go together", given[0], given[1])
		}
	}
	switch {
	case p.trace == "-" && (p.json || p.csv || p.svg):
		return errors.New("--trace - leaves no room on stdout for a report\nhint: give --trace a file")
	case p.given("trace") && (len(p.algorithms) > 1 || strings.Contains(p.size, ",")):
		return errors.New("a trace is of one run\nhint: give one --algorithm and one size")
	case p.base.Reorder && p.base.NeedsFIFO():
		return fmt.Errorf("--reorder breaks %s, which needs links that keep their order", p.base.Mode.Name)
	}
	return nil
}
