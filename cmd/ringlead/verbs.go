package main

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/failover"
	"ringcat/internal/failover/control"
)

var statusVerb = &cli.Verb{
	Name: "status", Operands: "[KEY]", Words: control.Keys,
	Summary: "Ask the running nodes where the command runs",
	Details: "It prints KEY=value lines, or one KEY's value. The status is 0 only if a majority\n" +
		"confirms that the command runs now. With --nodes it asks over the network.\n" +
		"Keys: " + strings.Join(control.Keys, ", "),
	Example: `redis-cli -h "$(ringlead status address)" ping`,
	Define: func(c *cli.Call) cli.Action {
		asJSON := c.Flags.Bool("json", false, "print JSON")
		cfg := config.New(c.Flags, config.Caller)
		for _, useless := range []string{"elect", "require-all"} {
			c.Flags.Lookup(useless).Hidden = true
		}
		c.Parsed = cfg.Inherit
		return func(operands []string) error {
			if err := cli.AtMost(1, operands); err != nil {
				return err
			}
			key := strings.Join(operands, "")
			if len(operands) > 0 && !slices.Contains(control.Keys, key) {
				return cli.Usagef("no key %s\nhint: the keys are %s", text.Excerpt(key), strings.Join(control.Keys, ", "))
			}
			reply, err := askForStatus(c, cfg, key)
			if err != nil {
				return err
			}
			return printStatus(c, reply, key, *asJSON)
		}
	},
}

func askForStatus(c *cli.Call, cfg *config.Config, key string) (reply control.Reply, err error) {
	isRemote := slices.ContainsFunc([]string{"nodes", "hostfile", "port", "port-file"}, c.Flags.Changed) && !c.Flags.Changed("self")
	ofNoOneNode := isRemote
	if isRemote {
		reply, err = failover.AskFromElsewhere(cfg, c.Stderr)
	} else {
		reply, ofNoOneNode, err = request(c, cfg.SelfName, control.Request{Verb: control.AskStatus})
	}
	switch {
	case err != nil:
		return reply, err
	case reply.Status == nil:
		return reply, errors.New(reply.Refusal)
	case ofNoOneNode && (key == "role" || key == "pid"):
		return reply, cli.Usagef("each node has its own %s\nhint: ask on its host, with --self NAME if nodes share that", key)
	case ofNoOneNode:
		reply.Status.Role = ""
		reply.Status.PID = 0
	}
	return reply, nil
}

func printStatus(c *cli.Call, reply control.Reply, key string, asJSON bool) error {
	output, err := reply.Status.Format(key, asJSON)
	if err != nil {
		return err
	}
	if _, err := c.Stdout.Write([]byte(output)); err != nil {
		return err
	}
	if reply.Status.Coordinator == "" {
		return errors.New(cmp.Or(reply.Refusal, "no majority confirms that the command runs"))
	}
	return nil
}

var moveVerb = &cli.Verb{
	Name: "move", Operands: "[NAME]",
	Summary: "Hand the command over to NAME, or to the best other node",
	Details: "The command has --stop-timeout to end. This returns once it runs on the other node.",
	Example: "ringlead move db2",
	Define: func(c *cli.Call) cli.Action {
		self := selfFlag(c)
		return func(operands []string) error {
			if err := cli.AtMost(1, operands); err != nil {
				return err
			}
			if slices.Contains(operands, "") {
				return cli.Usagef("the name is empty\nhint: leave it out to choose the best other node")
			}
			return change(c, *self, control.Request{Verb: control.Move, To: strings.Join(operands, "")})
		}
	},
}

var applyVerb = &cli.Verb{
	Name:    "apply",
	Summary: "Make the membership match this host's nodes file",
	Details: "It adds, removes and re-admits nodes, one at a time, while the command runs on.\n" +
		"Start a new node first. After an interruption, type it again.",
	Example: "echo db4 >>nodes && ringlead apply",
	Define: func(c *cli.Call) cli.Action {
		self := selfFlag(c)
		return func([]string) error {
			if err := change(c, *self, control.Request{Verb: control.Apply}); err != nil {
				return err
			}
			return c.Print("the members match the nodes file")
		}
	},
}

func selfFlag(c *cli.Call) *string {
	return c.Flags.String("self", "", "talk to the node `NAME`, where nodes share a machine")
}

// request talks to a node in this directory, and prints each step that it reports.
func request(c *cli.Call, self string, r control.Request) (reply control.Reply, shared bool, err error) {
	if self = cmp.Or(self, os.Getenv("RING_SELF")); self != "" {
		if self, err = cluster.Canonical(self); err != nil {
			return reply, false, cli.Usagef("--self: %w", err)
		}
	}
	client, err := control.Dial(self)
	if err != nil {
		return reply, false, err
	}
	// The change goes on even if its steps cannot be shown.
	reply, err = client.Do(r, func(step string) { _ = c.Print(text.Printable(step)) })
	return reply, client.Shared, err
}

// change is request for a verb that a refusal makes fail.
func change(c *cli.Call, self string, r control.Request) error {
	reply, _, err := request(c, self, r)
	if err == nil && reply.Refusal != "" {
		return errors.New(reply.Refusal)
	}
	return err
}
