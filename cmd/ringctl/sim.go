package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/fault"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/series"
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
	Define: func(c *cli.Call) cli.Action {
		p := series.NewPlan(c)
		defineSimRing(c.Flags, p)
		defineSimRuns(c.Flags, p)
		return func([]string) error {
			p.Explore = c.Flags.Changed("explore")
			err := cmp.Or(checkSimConflicts(c.Flags), readSimElect(c.Flags, p))
			if err != nil {
				return cli.Exit{Status: 2, Err: err}
			}
			return p.Run()
		}
	},
}

func defineSimRing(f *pflag.FlagSet, p *series.Plan) {
	algorithms := elect.Names(elect.Algorithms)
	f.Func("algorithm", "one or more `names` with commas between: "+strings.Join(algorithms, ", ")+" (default all)",
		intoList(&p.Algorithms, func(name string) (*elect.Algorithm, error) { return elect.Find(elect.Algorithms, name) }))
	cli.Offer(f, "algorithm", algorithms...)
	f.Func("size", "the `number` of nodes, or several with commas between (default 8; 1 to 9 for --explore)",
		intoList(&p.Sizes, func(value string) (int, error) { return parseCount(value, series.MostNodes) }))
	cli.OneOf(f, &p.Order, "order", "the `order` of the ids 1..N: ascending, descending, random, worst or best",
		sim.Ascending, sim.Descending, sim.Random, sim.Worst, sim.Best)
	f.Func("ids", "these `numbers` round the ring, as in 3,1,4, in place of --size and --order", intoList(&p.IDs, sim.ParseNumber))
	f.Func("nodes", "the ring of this nodes `file`, in place of --size and --order", arg.Into(&p.NodesFile, arg.FileName))
	f.Var(&p.Elect, "elect", "which id wins")
	cli.Offer(f, "elect", string(cluster.Highest), string(cluster.Lowest))
	f.Var(elect.Choice[*elect.Mode]{Table: elect.Modes, Row: &p.Base.Mode}, "snapshot", strings.Join(elect.Names(elect.Modes), ", "))
	cli.Offer(f, "snapshot", elect.Names(elect.Modes)...)
	f.BoolVar(&p.Base.NoVotes, "no-votes", false, "run the textbook bully, which takes no vote")
	f.BoolVar(&p.Base.CoordinatorOnly, "coordinator-only", false, "let a node fail unless the winner learns that it won")
	f.BoolVar(&p.Base.NoMajority, "no-majority", false, "let any number of nodes decide")
	cli.OneOf(f, &p.Base.IDWidth, "bits", "an id takes the bits that the ring's size or its largest id needs: `size|ids`", sim.BySize, sim.ByIDs)
}

func defineSimRuns(f *pflag.FlagSet, p *series.Plan) {
	f.Func("seed", "the `number` behind all that is random (default 1)", arg.Into(&p.Base.Seed, sim.ParseNumber))
	setRuns := arg.Into(&p.Runs, func(value string) (int, error) { return parseCount(value, series.MostRuns) })
	f.Func("runs", "give the means of `N` runs, with a seed each", setRuns)
	f.Func("explore", "try `N` random schedules of faults, and stop at a broken promise", setRuns)
	f.BoolVar(&p.Base.Reorder, "reorder", false, "let messages on a link overtake; implies --delay random")
	for i, option := range sim.Options() {
		f.StringArrayVar(&p.Options[i], option.Name, nil, option.Usage)
	}
	f.BoolVar(&p.JSON, "json", false, "write a line of JSON for each algorithm and size")
	f.BoolVar(&p.CSV, "csv", false, "write CSV")
	f.BoolVar(&p.Plot, "svg", false, "write a plot of messages against n")
	f.Func("trace", "write the run to this `file` for ringctl draw; with -, to stdout in place of the report", arg.Into(&p.Trace, arg.FileName))
	f.BoolVar(&p.Force, "force", false, "run it however long it takes")
}

// intoList is arg.Into for values with commas between them.
func intoList[T any](target *[]T, parse func(string) (T, error)) func(string) error {
	return arg.Into(target, func(value string) ([]T, error) { return fault.ParseList(value, parse) })
}

func parseCount(value string, most uint64) (int, error) {
	n, err := sim.ParseNumber(value)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("%s is not a number from 1 to %d", text.Excerpt(value), most)
	}
	return int(n), nil
}

func readSimElect(f *pflag.FlagSet, p *series.Plan) error {
	order := os.Getenv("RING_ELECT")
	if order == "" || f.Changed("elect") {
		return nil
	}
	if err := p.Elect.Set(order); err != nil {
		return fmt.Errorf("RING_ELECT=%s: %w", text.Excerpt(order), err)
	}
	return nil
}

func checkSimConflicts(f *pflag.FlagSet) error {
	// At most one option of each group may be given.
	groups := [][]string{
		{"ids", "nodes", "size"}, {"ids", "nodes", "order"},
		{"json", "csv", "svg", "explore"}, {"runs", "explore", "trace"}, {"explore", "reorder"},
	}
	for _, option := range sim.Options() {
		groups = append(groups, []string{"explore", option.Name})
	}
	for _, group := range groups {
		given := slices.DeleteFunc(group, func(option string) bool { return !f.Changed(option) })
		if len(given) > 1 {
			return fmt.Errorf("--%s and --%s cannot go together", given[0], given[1])
		}
	}
	return nil
}
