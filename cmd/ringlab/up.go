//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"

	"ringcat/internal/common/cli"
	"ringcat/internal/common/fault"
	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/trial"
)

var upVerb = &cli.Verb{
	Name: "up", Operands: "-- COMMAND...", TakesCommand: true,
	Summary: "Keep the hosts up while one command uses the verbs below",
	Define: func(c *cli.Call) cli.Action {
		var file string
		trial.NodesFlag(c.Flags, &file)
		return func(command []string) error {
			if len(command) == 0 {
				return errors.New("name a command to run")
			}
			hosts, err := lab.ReadHosts(file)
			if err != nil {
				return err
			}
			return lab.Up(hosts, command)
		}
	},
}

var onVerb = &cli.Verb{
	Name: "on", Operands: "NAME COMMAND...", TakesCommand: true,
	Summary: "Run a command on one host",
	Define: inCluster(func(_ *cli.Call, cluster *lab.Cluster, operands []string) error {
		if len(operands) > 1 && operands[1] == "--" {
			operands = slices.Delete(operands, 1, 2)
		}
		if len(operands) < 2 {
			return errors.New("name a host and a command to run there")
		}
		host, err := lab.Find(cluster.Hosts, operands[0])
		if err != nil {
			return err
		}
		return cluster.Exec(host, operands[1:])
	}),
}

var blockVerb = &cli.Verb{
	Name: "block", Operands: "NAMES NAMES",
	Summary: "Drop the packets that the first hosts send to the second",
	Define: withGroups(2, func(_ *cli.Call, cluster *lab.Cluster, groups [][]network.Host) error {
		_, err := cluster.Ask(lab.Order{Block: network.Paths(groups[0], groups[1])})
		return err
	}),
}

var healVerb = &cli.Verb{
	Name:    "heal",
	Summary: "Undo every block",
	Define: withGroups(0, func(_ *cli.Call, cluster *lab.Cluster, _ [][]network.Host) error {
		_, err := cluster.Ask(lab.Order{Heal: true})
		return err
	}),
}

var crashVerb = &cli.Verb{
	Name: "crash", Operands: "NAMES",
	Summary: "Kill every process on some hosts",
	Define: withGroups(1, func(_ *cli.Call, cluster *lab.Cluster, groups [][]network.Host) error {
		return cluster.Crash(groups[0])
	}),
}

var addAddressVerb = &cli.Verb{
	Name: "add-address", Operands: "NAMES",
	Summary: "Give some hosts one more address each, and print it",
	Define: withGroups(1, func(c *cli.Call, cluster *lab.Cluster, groups [][]network.Host) error {
		addresses, err := cluster.Ask(lab.Order{AddAddress: groups[0]})
		if err != nil {
			return err
		}
		return c.Print(addresses...)
	}),
}

// inCluster defines a verb that has no options, and acts on the hosts of ringlab up.
func inCluster(act func(c *cli.Call, cluster *lab.Cluster, operands []string) error) func(*cli.Call) cli.Action {
	return func(c *cli.Call) cli.Action {
		return func(operands []string) error {
			cluster, err := lab.Current()
			if err != nil {
				return err
			}
			return act(c, cluster, operands)
		}
	}
}

// withGroups is inCluster for a verb whose operands are count lists of hosts.
func withGroups(count int, act func(c *cli.Call, cluster *lab.Cluster, groups [][]network.Host) error) func(*cli.Call) cli.Action {
	return inCluster(func(c *cli.Call, cluster *lab.Cluster, operands []string) error {
		if len(operands) != count {
			return fmt.Errorf("got %d operands, but want %d\nhint: put commas between the names of a list", len(operands), count)
		}
		var groups [][]network.Host
		for _, names := range operands {
			group, err := fault.ParseList(names, func(name string) (network.Host, error) { return lab.Find(cluster.Hosts, name) })
			if err != nil {
				return err
			}
			groups = append(groups, group)
		}
		return act(c, cluster, groups)
	})
}
