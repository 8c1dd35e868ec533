package config

import (
	"fmt"
	"strings"

	"ringcat/internal/cluster"
)

// Warnings describes what is allowed, but is likely to keep the nodes from
// meeting. It follows Endpoints.
func (c *Config) Warnings() []string {
	if c.Local {
		return nil
	}
	r := c.ring
	var warnings []string
	if c.slurm != nil && c.slurm.err != nil {
		warnings = append(warnings, fmt.Sprintf("warning: the nodes are called by their names, because %v", c.slurm.err))
	}
	if isExtraSlurmTask() && c.hasNoNodesFile() {
		warnings = append(warnings, "warning: this host runs several tasks, and they are all the same node\n"+
			"hint: give srun --ntasks-per-node=1")
	}
	// This is no error, since the other addresses may be this host's too, or the loopback one a tunnel.
	loopback := r.Where(func(id cluster.ID) bool { return isLoopback(r.Nodes[id]) })
	if len(loopback) > 0 && len(loopback) < r.Size() {
		warnings = append(warnings, "warning: other hosts cannot reach the loopback address of "+r.SomeNames(loopback)+"\n"+
			"hint: list each node under a name or address that all the others can call")
	}
	return warnings
}

// isLoopback reports whether a call to the node stays on the caller's own host.
func isLoopback(node cluster.Node) bool {
	if ip, literal := node.IP(); literal {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	switch node.Host() {
	case "localhost", "localhost.localdomain", "localhost4", "localhost6", "ip6-localhost", "ip6-loopback":
		return true
	}
	return strings.HasSuffix(node.Host(), ".localhost")
}
