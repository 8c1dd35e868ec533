package main

import (
	"slices"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/snapshot"
)

var isVerb = &cli.Verb{
	Words: []string{"first", "returned", "coordinator"},
	Name:  "is", Operands: "first | returned [LINE] | coordinator [LINE]", Summary: "Answer a question about this node by status",
	Details: `  first        is it the first in the nodes file?
  returned     is LINE an E that it began?
  coordinator  did it win, by LINE or else by its snapshot? (- reads stdin)
               Under --failover: does a majority confirm that it leads now?`,
	Example: "if ringctl is first; then ringctl join 'E []'; fi",
	Define: func(base *cli.Call) cli.Action {
		c := configure(base, config.Rules)
		return func(operands []string) error {
			if len(operands) == 0 || !slices.Contains([]string{"first", "returned", "coordinator"}, operands[0]) {
				return cli.Usagef("is takes first, returned or coordinator")
			}
			yes, err := c.is(operands[0], operands[1:])
			if err == nil && !yes {
				return cli.ErrNo
			}
			return err
		}
	},
}

func (c *call) is(question string, operands []string) (bool, error) {
	r, self, err := c.config.Self()
	switch {
	case err != nil:
		return false, err
	case question == "first":
		return self == 0, cli.AtMost(0, operands)
	case question == "coordinator" && len(operands) == 0:
		return snapshot.IsCoordinator(r.Name(self))
	}
	_, line, err := c.line(operands)
	if err != nil {
		return false, err
	}
	if question == "returned" {
		return ring.AwaitReturn.Wants(line, self), nil
	}
	return line.Winner() == self, nil
}
