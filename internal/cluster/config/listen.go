package config

import (
	"ringcat/internal/cluster"
)

// ListenAddress is where a node listens, or "" for every address. A host name
// will not do, since Debian points a host's own at 127.0.1.1.
func ListenAddress(node cluster.Node) string {
	if _, literal := node.IP(); literal || node.Address == "localhost" {
		return node.Address
	}
	return ""
}

// Callers are the hosts that a node hears, the likeliest first: a listener
// looks a name up only when those before it have not matched.
func Callers(r *cluster.Ring, self cluster.ID) []string {
	hosts := []string{"127.0.0.0/8", "::1"}
	for before, after := self, self; len(hosts) < 2+r.Size(); {
		before, after = r.Previous(before), r.Next(after)
		hosts = append(hosts, r.Nodes[before].Host(), r.Nodes[after].Host())
	}
	return append(hosts, r.Nodes[self].Host())
}

// CallFrom is the host whose address a node must call from, or "" to leave the
// choice to the kernel. On a machine with several addresses the kernel may pick
// one that the nodes file does not list, and that the peers would not hear.
func CallFrom(node cluster.Node) string {
	var four, six int
	for _, address := range localAddresses() {
		switch {
		case address.IsLoopback():
		case address.Is4():
			four++
		default:
			six++
		}
	}
	if four > 1 || six > 1 {
		return node.Host()
	}
	return ""
}
