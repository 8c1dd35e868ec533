package failover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/failover/node"
)

// membersOf lists a ring's nodes, the best first. Each must have its port.
func membersOf(r *cluster.Ring) ([]node.Member, error) {
	if r.Size() > node.MaxNodes {
		return nil, cli.Usagef("%d nodes are more than the limit of %d for --failover\nhint: three or five are enough", r.Size(), node.MaxNodes)
	}
	ids := r.Where(func(cluster.ID) bool { return true })
	if !slices.ContainsFunc(r.Nodes, func(n cluster.Node) bool { return !n.Witness }) {
		return nil, cli.Usagef("every node is a witness, so none could run the command")
	}
	slices.SortFunc(ids, func(a, b cluster.ID) int { return cmp.Compare(r.Rank[b], r.Rank[a]) })
	var members []node.Member
	for _, id := range ids {
		n := r.Nodes[id]
		members = append(members, node.Member{Name: n.Name, Address: fmt.Sprint(n.Host(), " ", n.Port), Witness: n.Witness})
	}
	return members, nil
}

// endpoint reads a member's address. If a peer has sent a bad one, no call to it succeeds.
func endpoint(address string) (host string, port uint16) {
	host, digits, _ := strings.Cut(address, " ")
	host, err := cluster.Canonical(host)
	if err != nil {
		return "0.0.0.0", 0
	}
	port, _ = arg.Port(digits)
	return host, port
}

// ringOf puts members in a ring, leaving out any whose name is not that of a host.
func ringOf(members []node.Member) *cluster.Ring {
	var b cluster.Builder
	hosts := map[string]string{}
	for _, m := range members {
		_ = b.Add(m.Name)
		hosts[m.Name], _ = endpoint(m.Address)
	}
	r := b.Ring(cluster.Highest)
	for id := range r.Nodes {
		r.Nodes[id].Address = hosts[r.Nodes[id].Name]
	}
	return r
}

// variables is what a command or a hook is told while a grant is in force.
func (d *driver) variables(holder string, term uint64) []config.Variable {
	r := ringOf(d.node.Members())
	self, selfErr := r.Find(d.self.Name)
	coordinator, holderErr := r.Find(holder)
	if selfErr != nil || holderErr != nil {
		return d.variablesOfNone()
	}
	// Only the holder knows who is in touch.
	var inTouch []cluster.ID
	if self == coordinator {
		up := d.node.Up()
		inTouch = r.Where(func(id cluster.ID) bool { return slices.Contains(up, r.Name(id)) })
	}
	return append(config.Outcome(r, self, coordinator, inTouch), config.Variable{Name: "RING_TERM", Value: fmt.Sprint(term)})
}

// variablesOfNone is what a hook is told when this node knows of no coordinator.
func (d *driver) variablesOfNone() []config.Variable {
	return []config.Variable{
		{Name: "RING_SELF", Value: d.self.Name}, {Name: "RING_ROLE", Value: "none"},
		{Name: "RING_COORDINATOR"}, {Name: "RING_COORDINATOR_ADDRESS"}, {Name: "RING_TERM"},
		{Name: "RING_SIZE"}, {Name: "RING_RANK"}, {Name: "RING_MEMBERS"},
	}
}
