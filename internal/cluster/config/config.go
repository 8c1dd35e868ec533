// Package config gathers what a node must know before it starts: its options,
// the ring, the port, and which of the nodes it is.
package config

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// An Error is a fault in the configuration.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

// ExitStatus is that of bad usage.
func (Error) ExitStatus() int { return 2 }

func errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

// A Config is the options of a run. Its files are read when first needed.
type Config struct {
	NodesFile, PortFile string // empty for the default, which may be absent
	HostFile            string // in place of the nodes file
	PortNumber          PortNumber
	SelfName            string
	Order               cluster.Order
	RequireAll          bool

	Wait, Hop, Deadline arg.Seconds
	Verbose, Trace      bool

	Algorithm *elect.Algorithm
	Mode      *elect.Mode

	KeyFile, Job string
	Quiet        bool

	Failover, Restart bool
	Lease             arg.Seconds

	flags *pflag.FlagSet
	ring  *cluster.Ring
}

// A Scope says how many of the options apply. Each includes those before it.
type Scope int

// The scopes.
const (
	Rules    Scope = iota // the ring and its rules
	Run                   // a timed run
	Election              // a run of any algorithm
	Job                   // a run that outsiders cannot join
	Failover              // a command that is kept running
)

// New adds the options of a scope to flags.
func New(flags *pflag.FlagSet, scope Scope) *Config {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	c := &Config{
		Order:     cluster.Highest,
		Wait:      arg.Seconds(300 * time.Second),
		Hop:       arg.Seconds(time.Second),
		Algorithm: elect.Ring,
		Mode:      elect.Announce,
		Lease:     arg.Seconds(10 * time.Second),
		flags:     f,
	}
	f.StringVar(&c.NodesFile, "nodes", "", "read the ring from `FILE` (default nodes)")
	f.StringVar(&c.HostFile, "hostfile", "", "read the ring from a scheduler's or MPI's host `FILE`")
	f.StringVar(&c.PortFile, "port-file", "", "read the port from `FILE` (default port)")
	f.Var(&c.PortNumber, "port", "use port `N`, in place of the port file")
	f.StringVar(&c.SelfName, "self", "", "be the node `NAME`, whatever this host is called")
	f.Var(&c.Order, "elect", "which `END` of the ranking wins: highest or lowest")
	f.BoolVar(&c.RequireAll, "require-all", false, "need every node, not just a majority")
	if scope >= Run {
		f.Var(&c.Wait, "wait", "allow `S` seconds between the first start and the last")
		f.Var(&c.Hop, "hop", "allow `S` seconds for one delivery")
		f.Var(&c.Deadline, "deadline", "give up after `S` seconds (default 2 x wait + 10 x nodes x hop)")
		f.BoolVarP(&c.Verbose, "verbose", "v", false, "narrate each line on stderr")
		f.BoolVar(&c.Trace, "trace", false, "write NAME.trace, for ringctl draw")
	}
	if scope >= Election {
		f.Var(elect.Choice[*elect.Algorithm]{Table: elect.Algorithms, Row: &c.Algorithm}, "algorithm",
			"elect by `NAME`: "+strings.Join(elect.Names(elect.Algorithms), ", "))
		f.Var(elect.Choice[*elect.Mode]{Table: elect.Modes, Row: &c.Mode}, "snapshot",
			"save by `MODE`: "+strings.Join(elect.Names(elect.Modes), ", "))
	}
	if scope >= Job {
		f.StringVar(&c.KeyFile, "key", "", "talk only to nodes that hold the secret in `FILE`, and encrypt")
		f.StringVar(&c.Job, "job", "", "talk only to nodes of the job `NAME`")
		f.BoolVar(&c.Quiet, "quiet", false, "print nothing unless something fails")
	}
	if scope >= Failover {
		f.BoolVar(&c.Failover, "failover", false, "keep COMMAND running on exactly one node")
		f.Var(&c.Lease, "lease", "with --failover, replace a lost node after `S` seconds")
		f.BoolVar(&c.Restart, "restart", false, "with --failover, start COMMAND again when it exits")
	}
	flags.AddFlagSet(f)
	return c
}

func variableOf(f *pflag.Flag) string {
	return "RING_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
}

// A flag that is typed also overrides the variable of its alternative.
var alternatives = [][2]string{{"nodes", "hostfile"}, {"port-file", "port"}}

// Inherit takes the options that no flag gave from their RING_* variables, and
// checks the result.
func (c *Config) Inherit() error {
	var err error
	c.flags.VisitAll(func(f *pflag.Flag) {
		value := os.Getenv(variableOf(f))
		if err != nil || value == "" || f.Changed || c.overridden(f.Name) {
			return
		}
		if invalid := f.Value.Set(value); invalid != nil {
			err = errorf("%s=%s: %w", variableOf(f), text.Excerpt(value), invalid)
		}
	})
	if err != nil {
		return err
	}
	return c.check()
}

// overridden reports whether the alternative to an option was typed.
func (c *Config) overridden(option string) bool {
	for _, pair := range alternatives {
		if option == pair[0] && c.flags.Changed(pair[1]) || option == pair[1] && c.flags.Changed(pair[0]) {
			return true
		}
	}
	return false
}

func (c *Config) check() error {
	for _, pair := range alternatives {
		if c.Differs(pair[0]) && c.Differs(pair[1]) {
			return errorf("give --%s or --%s, not both", pair[0], pair[1])
		}
	}
	if c.Hop < arg.Seconds(time.Millisecond) {
		return errorf("--hop %s is too short for any delivery: use 0.001 or more", c.Hop)
	}
	if c.Lease < arg.Seconds(time.Second) || c.Lease > arg.Seconds(time.Hour) {
		return errorf("--lease %s is out of range: use 1 to 3600 seconds", c.Lease)
	}
	return c.checkJob()
}

// Differs reports whether a flag or a variable has changed an option from its default.
func (c *Config) Differs(option string) bool {
	f := c.flags.Lookup(option)
	return f.Value.String() != f.DefValue
}

// Given lists the variables that pass the typed flags on to another program.
func (c *Config) Given() []Variable {
	var given []Variable
	c.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			given = append(given, Variable{variableOf(f), f.Value.String()})
		} else if c.overridden(f.Name) && os.Getenv(variableOf(f)) != "" {
			given = append(given, Variable{variableOf(f), ""})
		}
	})
	return given
}

// Env is what the state machines know of a run on this ring.
func (c *Config) Env(r *cluster.Ring) *elect.Env {
	timers := ring.Timers{Wait: time.Duration(c.Wait), Hop: time.Duration(c.Hop)}
	timers.Deadline = cmp.Or(time.Duration(c.Deadline), timers.DefaultDeadline(r.Size()))
	return &elect.Env{Topology: r.Topology, Timers: timers}
}

// A PortNumber is the value of --port, or 0 if that is not given.
type PortNumber uint16

// Set implements pflag.Value.
func (p *PortNumber) Set(value string) error {
	port, err := arg.Port(value)
	*p = PortNumber(port)
	return err
}

func (p PortNumber) String() string { return fmt.Sprint(uint16(p)) }

// Type implements pflag.Value.
func (PortNumber) Type() string { return "port" }
