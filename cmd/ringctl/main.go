// Two settings that spare every start the reading of cgroup files:
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Ringctl holds the election rules and writes snapshots. It sends nothing.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
)

var ringctl = cli.Program{
	Name: "ringctl",
	Verbs: []*cli.Verb{
		selfVerb, portVerb, numberVerb, nextVerb, isVerb, joinVerb, announceVerb, coordinatorVerb, snapshotVerb, checkVerb, keygenVerb,
		simVerb, drawVerb,
		setupVerb, nodeVerb, execVerb, localVerb,
	},
}

// A node of --local is signalled when its parent dies. Only the first thread has that
// setting, so it must be the one that becomes the command. Only init can hold on to it.
func init() {
	if len(os.Args) > 1 && os.Args[1] == execVerb.Name {
		runtime.LockOSThread()
	}
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == nodeVerb.Name {
		// This makes the collector keep up with lines of 4 MiB.
		debug.SetMemoryLimit(36 << 20)
		// The work comes one event at a time, and a second thread would only spin.
		runtime.GOMAXPROCS(1)
	}
	ringctl.Alias = os.Getenv("RING_PROGRAM")
	os.Exit(ringctl.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// A call is one run of a verb that reads the configuration.
type call struct {
	*cli.Call
	config *config.Config
}

// configure gives a verb the options of a scope, and their variables.
func configure(c *cli.Call, scope config.Scope) *call {
	cfg := config.New(c.Flags, scope)
	c.Parsed = cfg.Inherit
	return &call{c, cfg}
}
