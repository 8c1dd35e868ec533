//go:build linux

// Package lab makes a cluster of pretend hosts on one Linux machine, without
// privileges, and runs commands on it.
//
// The program starts itself again in a new user namespace, where it may make
// the other namespaces. That process is the router. Run has it follow a Plan,
// and Up has it keep the hosts for a command that uses them as it likes.
package lab

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
	"ringcat/internal/lab/network"
)

// A Host is one pretend machine.
type Host struct {
	Name    string // as in the nodes file
	Alias   string // another name that the nodes file calls it by, or empty
	Address netip.Addr
}

// maxHostName is the kernel's limit, in bytes.
const maxHostName = 64

// ReadHosts gives a host to each node of a nodes file. A node that the file gives an address keeps it.
func ReadHosts(file string) ([]Host, error) {
	in, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("%w\nhint: list the hosts in a file called nodes, one name on each line", err)
	}
	defer in.Close()
	nodes, err := cluster.Read(file, in, cluster.Highest)
	if err != nil {
		return nil, err
	}
	if len(nodes.Nodes) > network.MaxHosts {
		return nil, fmt.Errorf("%d nodes are more than the lab's limit of %d hosts", len(nodes.Nodes), network.MaxHosts)
	}
	var hosts []Host
	owners := map[string]string{} // the node at each address or alias
	for i, node := range nodes.Nodes {
		host := Host{Name: node.Name, Alias: node.Address, Address: network.Host(i).Address()}
		address, given := node.IP()
		if given {
			host.Alias, host.Address = "", address
		}
		if !host.Address.Is4() || !host.Address.IsGlobalUnicast() || node.Host() == "localhost" {
			return nil, fmt.Errorf("%s cannot be a host at %s: give it a name alone, or an IPv4 address that is not loopback", node.Name, node.Host())
		}
		if len(cluster.Short(host.Name)) > maxHostName {
			return nil, fmt.Errorf("%s is longer than the limit of %d bytes for a host's name", cluster.Short(host.Name), maxHostName)
		}
		for _, place := range []string{host.Address.String(), cmp.Or(host.Alias, host.Name)} {
			if owner := owners[place]; owner != "" && owner != host.Name {
				return nil, fmt.Errorf("%s and %s are both at %s: the lab gives each node a host of its own", owner, host.Name, place)
			}
			owners[place] = host.Name
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// ownName is what hostname prints on a host: the first label of its name, as on
// most clusters, unless another host has the same one.
func ownName(hosts []Host, host network.Host) string {
	name := hosts[host].Name
	shared := slices.ContainsFunc(hosts, func(other Host) bool {
		return other.Name != name && cluster.Short(other.Name) == cluster.Short(name)
	})
	if shared && len(name) <= maxHostName {
		return name
	}
	return cluster.Short(name)
}

func addresses(hosts []Host) []netip.Addr {
	var all []netip.Addr
	for _, host := range hosts {
		all = append(all, host.Address)
	}
	return all
}

// variables tell a host's programs who they are.
func variables(hosts []Host, host network.Host) []string {
	return []string{fmt.Sprint("RINGLAB_INDEX=", host), "RINGLAB_HOSTS=" + strings.Join(FullNames(hosts), " ")}
}

// Find looks up a full name, or a first label that only one host has.
func Find(hosts []Host, name string) (network.Host, error) {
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

// Every lists the numbers of all the hosts.
func Every(hosts []Host) []network.Host {
	all := make([]network.Host, len(hosts))
	for i := range all {
		all[i] = network.Host(i)
	}
	return all
}
