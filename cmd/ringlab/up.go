//go:build linux

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

var errNoCommand = errors.New("name a command to run")

var upVerb = &verb{
	name: "up", operands: "[OPTION...] -- COMMAND...", takesCommand: true,
	summary: "Keep the hosts up while one command, such as a shell, uses the verbs below",
	define: func(flags *pflag.FlagSet) action {
		file := nodesFlag(flags)
		return func(command []string) (int, error) {
			if len(command) == 0 {
				return 0, errNoCommand
			}
			hosts, err := readHosts(*file)
			if err != nil {
				return 0, err
			}
			return lab.Up(hosts, command)
		}
	},
}

var onVerb = &verb{
	name: "on", operands: "NAME COMMAND...", takesCommand: true,
	summary: "Run a command on one host",
	define: inCluster(func(cluster *lab.Cluster, operands []string) (int, error) {
		if len(operands) > 1 && operands[1] == "--" {
			operands = append(operands[:1], operands[2:]...)
		}
		if len(operands) < 2 {
			return 0, errors.New("name a host and a command to run there")
		}
		host, err := findHost(cluster.Hosts, operands[0])
		if err != nil {
			return 0, err
		}
		return cluster.Exec(host, operands[1:])
	}),
}

var blockVerb = &verb{
	name: "block", operands: "NAMES NAMES",
	summary: "Drop the packets that the first hosts send to the second",
	define: withGroups(2, func(_ *lab.Cluster, groups [][]network.Host) error {
		return network.Block(network.Paths(groups[0], groups[1]))
	}),
}

var healVerb = &verb{
	name:    "heal",
	summary: "Undo every block",
	define:  withGroups(0, func(*lab.Cluster, [][]network.Host) error { return network.Heal() }),
}

var crashVerb = &verb{
	name: "crash", operands: "NAMES",
	summary: "Kill every process on some hosts",
	define: withGroups(1, func(cluster *lab.Cluster, groups [][]network.Host) error {
		return cluster.Crash(groups[0])
	}),
}

var addAddressVerb = &verb{
	name: "add-address", operands: "NAMES",
	summary: "Give some hosts one more address each, and print it",
	define: withGroups(1, func(cluster *lab.Cluster, groups [][]network.Host) error {
		for _, host := range groups[0] {
			address, err := cluster.AddAddress(host)
			if err != nil {
				return err
			}
			fmt.Println(address)
		}
		return nil
	}),
}

// inCluster defines a verb that has no options, and acts on the hosts of ringlab up.
func inCluster(act func(cluster *lab.Cluster, operands []string) (int, error)) func(*pflag.FlagSet) action {
	return func(*pflag.FlagSet) action {
		return func(operands []string) (int, error) {
			cluster, err := lab.Current()
			if err != nil {
				return 0, err
			}
			return act(cluster, operands)
		}
	}
}

// withGroups is inCluster for a verb whose operands are count lists of hosts.
func withGroups(count int, act func(cluster *lab.Cluster, groups [][]network.Host) error) func(*pflag.FlagSet) action {
	return inCluster(func(cluster *lab.Cluster, operands []string) (int, error) {
		if len(operands) != count {
			return 0, fmt.Errorf("got %d operands, but want %d\nhint: put commas between the names of a list", len(operands), count)
		}
		var groups [][]network.Host
		for _, names := range operands {
			group, err := findHosts(cluster.Hosts, names)
			if err != nil {
				return 0, err
			}
			groups = append(groups, group)
		}
		return 0, act(cluster, groups)
	})
}
