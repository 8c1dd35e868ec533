package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
)

// Each of these verbs prints one fact of the configuration.

var selfVerb = &cli.Verb{
	Name:    "self",
	Summary: "Print this node's name",
	Details: "That is --self, else the node with this host's name, else the one with an\naddress of this host.",
	Example: "ringctl self",
	Define:  func(c *cli.Call) cli.Action { return configure(c, config.Rules).printSelf },
}

func (c *call) printSelf([]string) error {
	r, self, err := c.config.Self()
	if err != nil {
		return err
	}
	return c.Print(r.Name(self))
}

var portVerb = &cli.Verb{
	Name:    "port",
	Summary: "Print the port that this node listens on",
	Details: "That is its own, if the nodes file gives one. Else it comes from --port, the\nport file or the id of the scheduler's job.",
	Example: `nc -l "$(ringctl port)"`,
	Define:  func(c *cli.Call) cli.Action { return configure(c, config.Rules).printPort },
}

func (c *call) printPort([]string) error {
	port, err := ownPort(c.config)
	if err != nil {
		return err
	}
	return c.Print(fmt.Sprint(port))
}

// ownPort needs to know which node this is only if some node has a port of its own.
func ownPort(cfg *config.Config) (uint16, error) {
	r, err := cfg.Ring()
	if errors.Is(err, config.ErrNoNodes) {
		return cfg.Port()
	}
	if err != nil {
		return 0, err
	}
	if !slices.ContainsFunc(r.Nodes, func(n cluster.Node) bool { return n.Port != 0 }) {
		return cfg.Port()
	}
	if _, err := cfg.Endpoints(); err != nil {
		return 0, err
	}
	_, self, err := cfg.Self()
	if err != nil {
		return 0, err
	}
	return r.Nodes[self].Port, nil
}

var numberVerb = &cli.Verb{
	Name:     "number",
	Operands: "[NAME]",
	Summary:  "Print the number in a name, or in this node's",
	Details:  "Several numbers are joined by -. A name without one gives status 1.",
	Example:  "ringctl number ukko008.example.org    # 8",
	Define:   func(c *cli.Call) cli.Action { return configure(c, config.Rules).printNumber },
}

func (c *call) printNumber(operands []string) error {
	if err := cli.AtMost(1, operands); err != nil {
		return err
	}
	var name string
	var err error
	if len(operands) == 0 {
		name, err = c.config.Name()
	} else {
		name, err = cluster.Canonical(strings.TrimSpace(operands[0]))
	}
	if err != nil {
		return err
	}
	numbers := cluster.Numbers(name)
	if len(numbers) == 0 {
		return fmt.Errorf("%s has no number in its first label", name)
	}
	return c.Print(strings.Join(numbers, "-"))
}
