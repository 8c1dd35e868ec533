package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/snapshot"
)

var setupVerb = &cli.Verb{
	Name: "setup", Operands: "[-- COMMAND...]", Summary: "Check the options of homework4.sh, and print its variables as sh",
	Details:  "scripts/start.sh says what each variable holds.",
	Example:  `eval "$(ringctl setup --wait 10)"`,
	Plumbing: true,
	Define: func(base *cli.Call) cli.Action {
		c := &call{Call: base}
		return c.forScript(config.Failover, c.setup)
	},
}

func (c *call) setup(o scriptOptions) ([]string, error) {
	cfg := c.config
	if err := c.checkFailover(o); err != nil {
		return nil, err
	}
	if err := c.locateKey(); err != nil {
		return nil, err
	}
	scratch, err := scratchName()
	if err != nil {
		return nil, err
	}
	outcome := ""
	if len(o.command) > 0 {
		outcome = filepath.Join(scratch, "outcome")
	}
	options := append(cfg.Given(), config.Variable{Name: "PATH", Value: os.Getenv("PATH")})
	useNodes := []config.Variable{{Name: "RING_NODES", Value: filepath.Join(scratch, "nodes")}, {Name: "RING_HOSTFILE"}}
	sh := []string{
		setOperands(o.command),
		assignExports("options", options),
		assign("scratch", scratch),
		assign("outcome", outcome),
		boolean("all_here", o.local),
		boolean("allow_any", o.allowAny),
		boolean("coordinator_only", o.coordinatorOnly),
		boolean("quiet", cfg.Quiet),
		boolean("failover", cfg.Failover),
		boolean("by_steps", elect.IsAssignment(cfg.Algorithm, cfg.Mode) && !cfg.Failover),
	}
	if o.local {
		r, err := cfg.Ring()
		if err != nil {
			return nil, err
		}
		return append(sh, assign("nodes", nodesFile(r)), assignExports("use_nodes", useNodes)), nil
	}

	r, self, err := c.participant()
	if err != nil {
		return nil, err
	}
	for _, warning := range cfg.Warnings(r) {
		c.Note(warning)
	}
	useNodes = append(useNodes, config.Variable{Name: "RING_SELF", Value: r.Name(self)})
	sh = append(sh, assign("nodes", nodesFile(r)), assignExports("use_nodes", useNodes))
	return append(sh, c.ringcatOptions(r, self, o)...), nil
}

// ringcatOptions are the variables from which the script starts ringcat.
func (c *call) ringcatOptions(r *cluster.Ring, self cluster.ID, o scriptOptions) []string {
	cfg := c.config
	node := r.Nodes[self]
	var job, callers, callFrom string
	if cfg.Private() {
		job = cfg.Identity(r)
	} else if !o.allowAny {
		callers = strings.Join(config.Callers(r, self), "\n")
	}
	if !o.allowAny {
		callFrom = config.CallFrom(node)
	}
	// One call that hangs must not hold up the renewal of a lease.
	hop := cfg.Hop
	if cfg.Failover && !cfg.Differs("hop") {
		hop = cfg.Lease / 10
	}
	return []string{
		assign("address", config.ListenAddress(node)),
		assign("port", strconv.Itoa(int(node.Port))),
		assign("hop", hop.String()),
		assign("callers", callers),
		assign("call_from", callFrom),
		assign("key", cfg.KeyFile),
		assign("job", job),
	}
}

// participant is the ring with its ports, and this node in it, once it is
// known that the node will be able to save.
func (c *call) participant() (*cluster.Ring, cluster.ID, error) {
	if _, err := c.config.Endpoints(); err != nil {
		return nil, cluster.Nobody, err
	}
	r, self, err := c.config.Self()
	if err != nil {
		return nil, cluster.Nobody, err
	}
	return r, self, snapshot.CanSave(r.Name(self) + snapshot.Suffix)
}

// checkFailover refuses the options that go only with --failover, or only without it.
func (c *call) checkFailover(o scriptOptions) error {
	cfg := c.config
	if !cfg.Failover {
		for _, option := range []string{"lease", "restart"} {
			if c.Flags.Changed(option) {
				return cli.Usagef("--%s needs --failover", option)
			}
		}
		return nil
	}
	if len(o.command) == 0 {
		return cli.Usagef("--failover needs a command, after --")
	}
	for _, refused := range []struct{ option, why string }{
		{"algorithm", "it always elects with Raft"},
		{"snapshot", "a node saves whenever the coordinator changes"},
		{"require-all", "its purpose is to go on without a node"},
		{"wait", "nodes may start at any time"},
		{"trace", "only an election that ends can be drawn"},
		{"coordinator-only", "the command runs only on the coordinator as it is"},
	} {
		if c.Flags.Changed(refused.option) {
			return cli.Usagef("--%s does not go with --failover: %s", refused.option, refused.why)
		}
	}
	return nil
}

// locateKey makes the key's path absolute, since --local may change directory.
// ringcat reads and checks the key itself.
func (c *call) locateKey() error {
	if c.config.KeyFile == "" {
		return nil
	}
	if _, err := os.Stat(c.config.KeyFile); err != nil {
		return cli.Usagef("--key: %w\nhint: ringctl keygen FILE writes a key", err)
	}
	path, err := filepath.Abs(c.config.KeyFile)
	if err != nil {
		return err
	}
	return c.Flags.Set("key", path)
}

// nodesFile writes a ring out as a nodes file, with the ports that are known.
func nodesFile(r *cluster.Ring) string {
	lines := make([]string, r.Size())
	for id, node := range r.Nodes {
		lines[id] = node.Name
		if node.Port != 0 {
			lines[id] += " " + net.JoinHostPort(node.Host(), strconv.Itoa(int(node.Port)))
		}
		if node.Priority != 0 {
			lines[id] += fmt.Sprint(" priority=", node.Priority)
		}
	}
	return strings.Join(lines, "\n")
}
