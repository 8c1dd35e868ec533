//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

func nodesFlag(flags *pflag.FlagSet) *string {
	return flags.String("nodes", "nodes", "make a host for each name in this `FILE`")
}

func readHosts(file string) ([]lab.Host, error) {
	in, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("%w\nhint: list the hosts in a file called nodes, one name on each line", err)
	}
	defer in.Close()
	nodes, err := cluster.Read(file, in, cluster.Highest)
	if err != nil {
		return nil, err
	}
	return lab.Hosts(nodes)
}

// findHost looks up a full name, or a first label that only one host has.
func findHost(hosts []lab.Host, name string) (network.Host, error) {
	clean, err := cluster.Canonical(strings.TrimSpace(name))
	if err != nil {
		return 0, err
	}
	var matches []network.Host
	for i, host := range hosts {
		if host.Name == clean {
			return network.Host(i), nil
		}
		if cluster.Short(host.Name) == clean {
			matches = append(matches, network.Host(i))
		}
	}
	if len(matches) == 0 {
		return 0, fmt.Errorf("%s is not one of the hosts", text.Excerpt(name))
	}
	if len(matches) > 1 {
		return 0, fmt.Errorf("%s is short for more than one of the hosts", text.Excerpt(name))
	}
	return matches[0], nil
}

// findHosts looks up names with commas between them.
func findHosts(hosts []lab.Host, names string) ([]network.Host, error) {
	var found []network.Host
	for name := range strings.SplitSeq(names, ",") {
		host, err := findHost(hosts, name)
		if err != nil {
			return nil, err
		}
		found = append(found, host)
	}
	return found, nil
}
