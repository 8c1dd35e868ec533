//go:build linux

package main

import (
	"context"
	"fmt"
	"os"

	"ringcat/internal/common/cli"
	"ringcat/internal/lab/trial"
)

var runVerb = &cli.Verb{
	Name: "run", Operands: "-- COMMAND...", TakesCommand: true,
	Summary: "Run a command once on each host of the nodes file",
	Details: "A time T is in seconds, or has a unit, as in 20ms. A chance P is 0.1 or 10%.",
	Example: "ringlab run -v --delay 10ms-50ms --loss 0.1 --until ready -- ./server",
	Define: func(c *cli.Call) cli.Action {
		options := trial.Flags(c.Flags)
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
