package config

import (
	"strconv"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
)

// RouterOptions are the options of the ringcat that carries a node's lines. The
// identity, unless it is empty, is what its peers must share. The list of
// callers and the place to listen are left to the caller.
func (c *Config) RouterOptions(self cluster.Node, identity string) []string {
	options := []string{"-l", "--route", "-w", c.callTimeout().String()}
	if c.KeyFile != "" {
		options = append(options, "--key", c.KeyFile)
	}
	if identity != "" {
		options = append(options, "--job="+identity)
	}
	if !c.AllowAny && hasSeveralAddresses() {
		options = append(options, "--call-from", self.Host())
	}
	return options
}

// callTimeout sees to it that one call that hangs does not hold up the renewal of a lease.
func (c *Config) callTimeout() arg.Seconds {
	if c.Failover && !c.Differs("hop") {
		return c.Lease / 10
	}
	return c.Hop
}

// LimitsCallers reports whether the node hears only Callers. A key keeps strangers out better.
func (c *Config) LimitsCallers() bool { return c.KeyFile == "" && !c.AllowAny }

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

// ListenOperands say where a node listens: on its address if it has one, and
// otherwise on every one. A host name will not do, since Debian points a host's
// own at 127.0.1.1.
func ListenOperands(node cluster.Node) []string {
	port := strconv.Itoa(int(node.Port))
	if _, literal := node.IP(); literal && node.Address != "" || node.Address == "localhost" {
		return []string{node.Address, port}
	}
	return []string{port}
}

// hasSeveralAddresses reports whether the kernel might call from an address
// that the nodes file does not list, and that the peers would not hear.
func hasSeveralAddresses() bool {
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
	return four > 1 || six > 1
}
