package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/election/elect"
)

// A Scope is the groups of options that a program takes.
type Scope []func(*Config)

// The scopes.
var (
	// Rules is for a verb that only has to know the ring.
	Rules = Scope{(*Config).ringOptions, (*Config).runDirOption}
	// Caller is for a verb that calls the nodes of a running job.
	Caller = Scope{(*Config).ringOptions, (*Config).keyOptions}
	// Script is all that homework4.sh takes.
	Script = Scope{
		(*Config).ringOptions, (*Config).keyOptions, (*Config).electionOptions,
		(*Config).commandOptions, (*Config).failoverOptions, (*Config).decidedSettings,
	}
)

// New adds the options of a scope to flags.
func New(flags *pflag.FlagSet, scope Scope) *Config {
	c := &Config{
		Order:       cluster.Highest,
		Wait:        arg.Seconds(300 * time.Second),
		Hop:         arg.Seconds(time.Second),
		Algorithm:   elect.Ring,
		Mode:        elect.Announce,
		Lease:       arg.Seconds(10 * time.Second),
		StopTimeout: arg.Seconds(time.Minute),
		flags:       cli.NewFlags(),
	}
	for _, define := range scope {
		define(c)
	}
	flags.AddFlagSet(c.flags)
	return c
}

func (c *Config) ringOptions() {
	f := c.flags
	f.StringVar(&c.NodesFile, "nodes", "", "read the ring from `FILE` (default nodes)")
	f.StringVar(&c.HostFile, "hostfile", "", "read the ring from a scheduler's or MPI's host `FILE`")
	f.StringVar(&c.PortFile, "port-file", "", "read the port from `FILE` (default port)")
	f.Var(&c.PortNumber, "port", "use port `N`, in place of the port file")
	f.StringVar(&c.SelfName, "self", "", "be the node `NAME`, whatever this host is called")
	f.Var(&c.Order, "elect", "which `END` of the ranking wins: highest or lowest")
	cli.Offer(f, "elect", string(cluster.Highest), string(cluster.Lowest))
	f.BoolVar(&c.RequireAll, "require-all", false, "need every node, not just a majority")
}

func (c *Config) runDirOption() {
	c.flags.StringVar(&c.RunDir, "run", "", "take all of these from the run directory `DIR`")
}

func (c *Config) keyOptions() {
	f := c.flags
	f.StringVar(&c.KeyFile, "key", "", "talk only to nodes that hold the secret in `FILE` (default, with a command: ~/.config/ringcat/key)")
	f.BoolVar(&c.NoKey, "no-key", false, "do without a key, and so without encryption")
	f.StringVar(&c.Job, "job", "", "talk only to nodes of the job `NAME`")
}

func (c *Config) electionOptions() {
	f := c.flags
	algorithms, modes := elect.Names(elect.Algorithms), elect.Names(elect.Modes)
	f.BoolVar(&c.Local, "local", false, "run every node on this machine")
	f.Var(&c.Wait, "wait", "allow `S` seconds between the first start and the last")
	f.Var(&c.Hop, "hop", "allow `S` seconds for one delivery")
	f.Var(&c.Deadline, "deadline", "give up after `S` seconds (default 2 x wait + 10 x nodes x hop)")
	f.Var(elect.Choice[*elect.Algorithm]{Table: elect.Algorithms, Row: &c.Algorithm}, "algorithm", "elect by `NAME`: "+strings.Join(algorithms, ", "))
	cli.Offer(f, "algorithm", algorithms...)
	f.Var(elect.Choice[*elect.Mode]{Table: elect.Modes, Row: &c.Mode}, "snapshot", "save by `MODE`: "+strings.Join(modes, ", "))
	cli.Offer(f, "snapshot", modes...)
	f.BoolVar(&c.AllowAny, "allow-any", false, "without a key, hear any address, not just loopback and the nodes")
	f.BoolVarP(&c.Verbose, "verbose", "v", false, "narrate each line on stderr")
	f.BoolVar(&c.Quiet, "quiet", false, "print nothing unless something fails")
	f.BoolVar(&c.Trace, "trace", false, "write NAME.trace, for ringctl draw")
}

func (c *Config) commandOptions() {
	f := c.flags
	f.BoolVar(&c.CoordinatorOnly, "coordinator-only", false, "run COMMAND on the coordinator alone")
	f.BoolVar(&c.Failover, "failover", false, "keep COMMAND running on exactly one node")
	f.BoolVar(&c.AnyCommand, "any-command", false, "with either, let the hosts' commands differ")
}

func (c *Config) failoverOptions() {
	f := c.flags
	f.Var(&c.Lease, "lease", "with --failover, replace a lost node after `S` seconds")
	f.BoolVar(&c.Restart, "restart", false, "with --failover, start COMMAND again when it exits")
	f.Var(&c.StopTimeout, "stop-timeout", "with --failover, allow `S` seconds between TERM and KILL on a planned stop")
	f.StringVar(&c.Check, "check", "", "with --failover, test COMMAND's health with the sh line `CMD`")
	f.StringVar(&c.OnChange, "on-change", "", "with --failover, run the sh line `CMD` when the coordinator changes")
	f.Var(&c.Every, "every", "with --failover, run COMMAND once in each `TIME`, such as 1d, 1h or 5m")
}

// decidedSettings are flags only so that they are saved and read back like the rest.
func (c *Config) decidedSettings() {
	f := cli.NewFlags()
	f.StringVar(&c.Program, "program", "", "")
	f.IntVar(&c.CommandLength, "command-length", 0, "")
	f.StringVar(&c.CommandDigest, "command-digest", "", "")
	f.StringVar(&c.Trial, "trial", "", "")
	f.StringVar(&c.SnapshotDir, "snapshots", "", "")
	f.VisitAll(func(setting *pflag.Flag) { setting.Hidden = true })
	c.flags.AddFlagSet(f)
}

// Differs reports whether a flag or a variable has changed an option from its default.
func (c *Config) Differs(option string) bool {
	f := c.flags.Lookup(option)
	return f != nil && f.Value.String() != f.DefValue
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

// A Period is the value of --every: a time, or a number of days as in 1d.
type Period time.Duration

// Set implements pflag.Value.
func (p *Period) Set(value string) error {
	var period arg.Seconds
	err := period.Set(value)
	if digits, inDays := strings.CutSuffix(value, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16)
		period = arg.Seconds(time.Duration(days) * 24 * time.Hour)
	}
	if err != nil || period == 0 {
		return errors.New("want a time such as 1d, 1h or 5m")
	}
	*p = Period(period)
	return nil
}

func (p Period) String() string { return arg.Seconds(p).String() }

// Type implements pflag.Value.
func (Period) Type() string { return "time" }
