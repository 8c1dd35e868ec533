// Two settings that spare an idle node the reading of cgroup files:
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Ringlead keeps a command running on exactly one of the nodes, and is how a
// person asks after it. It sends nothing itself: ringcat carries its lines.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"ringcat/internal/common/cli"
	"ringcat/internal/failover/guard"
)

var ringlead = cli.Program{Name: "ringlead", Verbs: []*cli.Verb{statusVerb, moveVerb, applyVerb, nodeVerb}}

func main() {
	// The heap is tiny, and Go's default would let 4 MiB of garbage gather on it.
	debug.SetGCPercent(25)
	// The work comes one event at a time, and a second thread would only spin.
	runtime.GOMAXPROCS(1)

	if os.Args[0] != guard.Name {
		os.Exit(ringlead.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	if err := guard.Main(os.Args[1:]); err != nil {
		fmt.Fprint(os.Stderr, cli.Message(guard.Name, err.Error()))
		os.Exit(1)
	}
}
