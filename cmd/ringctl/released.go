package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"ringcat/internal/cluster/config"
	"ringcat/internal/election/elect"
)

// This file is frozen. Today's scripts use none of these verbs, but those of
// the first release do, and must keep working.

var inboxVerb = &verb{
	name: "inbox", summary: "Pass on the valid E and C lines, and add the timer events",
	details: `The events are "repeat", from --wait on, and "deadline". With --requests it
answers a script's requests instead:

  receive     line WINNER LINE | repeat | deadline
  send LINE   to PATIENCE HOST PORT | done
  failed      the same, for the next try
  delivered   done
  keep E      no answer
  save C      saved | unsaved, for the snapshot of that E and this C

New scripts should use ringctl node --steps.`,
	example:  `ringcat -lk --lines "$(ringctl port)" | ringctl inbox --wait 60`,
	plumbing: true,
	define: func(c *call) func([]string) error {
		cfg := c.configure(config.Run)
		path := c.flags.String("requests", "", "read requests from `FIFO`")
		return func(operands []string) error {
			_, err := cfg.Endpoints()
			if err = cmp.Or(atMost(0, operands), err); err != nil {
				return err
			}
			r, self, err := cfg.Self()
			if err != nil {
				return err
			}
			if *path == "" {
				return c.newRun(r, self).Filter(untilTERM(), c.stdin, c.stdout)
			}
			requests, err := os.Open(*path) // this may block, so TERM must still be fatal
			if err != nil {
				return badUsage{err}
			}
			defer requests.Close()
			return c.newRun(r, self).Inbox(untilTERM(), c.stdin, requests, c.stdout)
		}
	},
}

var settingsVerb = &verb{
	name: "settings", operands: "[-- COMMAND...]", summary: "Check the first release's options, and print them as sh",
	details:  "Options become RING_* variables, for the verbs that follow.",
	example:  `eval "$(ringctl settings --wait 10)"`,
	plumbing: true,
	define: func(c *call) func([]string) error {
		return c.forScript(config.Election, c.settings)
	},
}

func (c *call) settings(o scriptOptions) ([]string, error) {
	cfg := c.config
	scratch, err := scratchName()
	if err != nil {
		return nil, err
	}
	sh := []string{
		setOperands(o.command),
		assign("scratch", scratch),
		assign("hop", cfg.Hop.String()),
		boolean("all_here", o.local),
		boolean("allow_any", o.allowAny),
		boolean("coordinator_only", o.coordinatorOnly),
		boolean("by_steps", elect.IsAssignment(cfg.Algorithm, cfg.Mode)),
	}
	sh = append(sh, export(cfg.Given())...)
	if o.local {
		_, err := cfg.Ring()
		return sh, err
	}
	r, self, err := c.participant()
	if err != nil {
		return nil, err
	}
	return append(sh,
		"export "+assign("RING_SELF", r.Name(self)),
		boolean("first", self == 0),
		assign("address", config.ListenAddress(r.Nodes[self])),
		assign("port", fmt.Sprint(r.Nodes[self].Port)),
		assign("successor", endpoint(r.Nodes[r.Next(self)])),
		assign("callers", strings.Join(config.Callers(r, self), "\n")),
	), nil
}

var outcomeVerb = &verb{
	name: "outcome", operands: "COORDINATOR", summary: "Print the result of an election as sh variables",
	example:  `eval "$(ringctl outcome "$(ringctl snapshot show coordinator)")"`,
	plumbing: true,
	define: func(c *call) func([]string) error {
		cfg := c.configure(config.Rules)
		return func(operands []string) error {
			if len(operands) != 1 {
				return usagef("outcome takes the name of the coordinator")
			}
			r, self, err := cfg.Self()
			if err != nil {
				return err
			}
			winner, err := r.Find(operands[0])
			if err != nil {
				return err
			}
			variables := config.Outcome(r, self, winner, nil)
			known := slices.DeleteFunc(variables, func(v config.Variable) bool { return v.Value == "" })
			return c.print(export(known)...)
		}
	},
}
