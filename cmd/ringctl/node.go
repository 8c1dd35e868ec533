package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"ringcat/internal/cluster/config"
	"ringcat/internal/cluster/local"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/command"
	"ringcat/internal/common/files"
	"ringcat/internal/election/live"
	"ringcat/internal/election/snapshot"
)

// The verbs that homework4.sh runs once ringctl setup has written the run directory.

var nodeVerb = &cli.Verb{
	Name:     "node",
	Operands: "DIR",
	Summary:  "Run one node of any algorithm, between ringcat and the script",
	Details: `It reads the reports of ringcat -l --route, and writes its orders. It answers the
script on descriptor 3, and reads the script's requests from descriptor 4.`,
	Plumbing: true,
	Define:   withRunDir(1, (*call).runNode),
}

var execVerb = &cli.Verb{
	Name:     "exec",
	Operands: "DIR -- COMMAND...",
	Summary:  "Remove the run directory, and become the command",
	Plumbing: true,
	Define:   withRunDir(2, (*call).runCommand),
}

var localVerb = &cli.Verb{
	Name:     "local",
	Operands: "DIR SCRIPT [-- COMMAND...]",
	Summary:  "Run the script once for each node, on this machine",
	Plumbing: true,
	Define:   withRunDir(2, (*call).runTrial),
}

// withRunDir defines a verb whose first operand is the run directory.
func withRunDir(leastOperands int, run func(c *call, rest []string) error) func(*cli.Call) cli.Action {
	return func(c *cli.Call) cli.Action {
		return func(operands []string) error {
			if len(operands) < leastOperands {
				return cli.Usagef("too few operands\nhint: this verb is for homework4.sh, and --help says what it takes")
			}
			cfg, err := config.Load(operands[0])
			if err != nil {
				return err
			}
			c.Name = cmp.Or(cfg.Program, c.Name)
			return run(&call{c, cfg}, operands[1:])
		}
	}
}

func (c *call) runNode([]string) error {
	answers, requests := files.Inherited(3), files.Inherited(4)
	if answers == nil || requests == nil {
		return cli.Usagef("node needs descriptors 3 and 4 to be open")
	}
	// A signal lets the node end in good order, with its trace and snapshot whole. A second TERM is fatal.
	ctx := command.UntilSignal()
	context.AfterFunc(ctx, func() { signal.Reset(syscall.SIGTERM) })

	err := live.Serve(ctx, c.config, c.Note, live.Streams{Reports: c.Stdin, Orders: os.Stdout, Answers: answers, Script: requests})
	if errors.Is(err, context.Canceled) {
		return cli.ErrNo
	}
	return err
}

func (c *call) runCommand(words []string) error {
	outcome, err := c.config.LoadOutcome()
	if err != nil {
		return err
	}
	os.RemoveAll(c.config.RunDir)
	if c.config.CoordinatorOnly {
		if slices.Contains(outcome, config.Variable{Name: "RING_ROLE", Value: "follower"}) {
			return nil
		}
		if err := snapshot.Confirm(snapshot.Path(c.config.SnapshotDir, c.config.SelfName)); err != nil {
			return err
		}
	}
	return command.Become(words, config.Environment(c.config.CommandEnvironment(), outcome))
}

func (c *call) runTrial(operands []string) error {
	ctx := command.UntilSignal()

	trial := local.Trial{Config: c.config, Script: operands[0], Command: operands[1:], Stdout: c.Stdout, Stderr: c.Stderr}
	err := trial.Run(ctx)
	os.RemoveAll(c.config.RunDir)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !c.config.Quiet {
		c.Note("the snapshots are in " + trial.Snapshots())
	}
	return err
}
