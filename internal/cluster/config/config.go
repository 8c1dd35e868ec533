// Package config gathers what a node must know before it starts: its options,
// the ring, the port, and which of the nodes it is. It writes that into the run
// directory, from which every later program reads it.
package config

import (
	"cmp"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// A Config is the options of a run. Its files are read when first needed.
type Config struct {
	NodesFile, PortFile string // empty for the default, which may be absent
	HostFile            string // in place of the nodes file
	PortNumber          PortNumber
	SelfName            string
	Order               cluster.Order
	RequireAll          bool

	KeyFile, Job string
	NoKey        bool

	Wait, Hop, Deadline   arg.Seconds
	Algorithm             *elect.Algorithm
	Mode                  *elect.Mode
	Verbose, Trace, Quiet bool

	Local, AllowAny, CoordinatorOnly, AnyCommand bool

	Failover, Restart  bool
	Lease, StopTimeout arg.Seconds
	Every              Period // 0 unless it is given
	Check, OnChange    string // lines of sh

	// These are decided for a run, and nobody types them.
	Program       string // how messages begin
	CommandLength int    // in words
	CommandDigest string // empty if there is no command
	Trial         string // under --local, a folder that is removed afterwards
	SnapshotDir   string // empty for the working directory

	RunDir string // where the settings were read from, if they were

	flags *pflag.FlagSet
	ring  *cluster.Ring
	slurm *slurmNodes
}

// StateDir is where a node keeps what it must remember across a restart. That of
// a trial is its own, so that it leaves nothing to harm a real run.
func (c *Config) StateDir() string { return cmp.Or(c.Trial, ".") }

// Env is what the state machines know of a run on this ring.
func (c *Config) Env(r *cluster.Ring) *elect.Env {
	timers := ring.Timers{Wait: time.Duration(c.Wait), Hop: time.Duration(c.Hop)}
	timers.Deadline = cmp.Or(time.Duration(c.Deadline), timers.DefaultDeadline(r.Size()))
	return &elect.Env{Topology: r.Topology, Timers: timers, CoordinatorOnly: c.CoordinatorOnly}
}
