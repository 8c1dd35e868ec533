//go:build linux

package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/lab/trial"
	"ringcat/internal/lab/wire"
)

var runVerb = &cli.Verb{
	Name: "run", Operands: "-- COMMAND...", TakesCommand: true,
	Summary: "Run a command once on each host of the nodes file",
	Details: "A time T is in seconds, or has a unit, as in 20ms. A chance P is 0.1 or 10%.",
	Example: "ringlab run -v --delay 10ms-50ms --loss 0.1 --until ready -- ./server",
	Define: func(c *cli.Call) cli.Action {
		options := runFlags(c.Flags)
		return func(command []string) error {
			options.Command = command
			for _, path := range options.Hidden {
				_, err := os.Stat(path) // a misspelt name would leave the real one in view
				if err != nil {
					return fmt.Errorf("--hide: %w", err)
				}
			}
			t, err := trial.New(*options)
			if err != nil {
				return err
			}
			return untilSignal(func(ctx context.Context) error {
				result, err := t.Run(ctx, c.Stdout, c.Stderr)
				if err == nil && len(t.Failures(result)) > 0 {
					return cli.Exit{Status: 1}
				}
				return err
			})
		}
	},
}

func nodesFlag(flags *pflag.FlagSet, file *string) {
	flags.StringVar(file, "nodes", "nodes", "make a host for each name in this `FILE`")
}

func runFlags(flags *pflag.FlagSet) *trial.Options {
	var o trial.Options
	nodesFlag(flags, &o.Nodes)
	flags.Var((*arg.Seconds)(&o.Timeout), "timeout", "end the run after `T`")
	flags.StringVar(&o.Until, "until", "", "end it once every live host has printed a match for `REGEX`")

	f := &o.Faults
	flags.StringArrayVar(&f.Absent, "absent", nil, "never start these `NAMES`")
	flags.StringArrayVar(&f.Late, "late", nil, "start a host late: `NAME@T`")
	flags.StringArrayVar(&f.Crash, "crash", nil, "kill every process of a host: `NAME@T`")
	flags.StringArrayVar(&f.Restart, "restart", nil, "start a host again, after killing what still runs there: `NAME@T`")
	flags.StringArrayVar(&f.Hang, "hang", nil, "stop a host's processes for a time: `NAME@FROM[-TO]`")
	flags.StringArrayVar(&f.Partition, "partition", nil, "cut hosts off from the rest, or from OTHERS: `NAMES[/OTHERS][@FROM[-TO]]`")
	flags.StringVar(&f.Delay, "delay", "", "delay each packet by `T[-T]`; a range reorders them")
	flags.StringVar(&f.Loss, "loss", "", "lose each packet with chance `P`")
	flags.StringVar(&f.Duplicate, "duplicate", "", "deliver each packet twice with chance `P`")
	flags.StringVar(&f.Seed, "seed", "", "choose the delays, losses and duplicates by this `N` (default 1)")

	flags.BoolVarP(&o.Verbose, "verbose", "v", false, "show every message, start, end and fault on stderr")
	flags.StringVar(&o.Trace, "trace", "", "write them to a `FILE` for ringctl draw")
	flags.StringVar(&o.Frame, "frame", "", "count each `line|write|datagram` as one message")
	cli.Offer(flags, "frame", wire.Frames...)
	flags.StringVar(&o.Out, "out", "", "keep each host's output, status and files, and the trace, in `DIR`")

	flags.BoolVar(&o.PrivateDirs, "private-dirs", false, "give each host its own copy of the working directory")
	flags.BoolVar(&o.Sandbox, "sandbox", false, "confine the command to a copy of the working directory, with limits")
	flags.StringArrayVar(&o.Tools, "tools", nil, "show the sandbox this `DIR`, read-only and first on PATH")
	flags.StringArrayVar(&o.Hidden, "hide", nil, "keep this `PATH` out of the sandbox, wherever it lies")
	return &o
}

// parseRun reads the words that follow "ringlab run".
func parseRun(args []string) (trial.Options, error) {
	flags := cli.NewFlags()
	flags.SetInterspersed(false)
	options := runFlags(flags)
	err := flags.Parse(args)
	options.Command = flags.Args()
	return *options, err
}
