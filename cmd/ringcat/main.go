// Ringcat need not follow a container's CPU quota, and starts a little sooner for not doing so.
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Ringcat is a netcat that scripts can depend on.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/term"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/lines"
	"ringcat/internal/netcat/stream"
)

const statusDeadline = 124 // as timeout(1)

func main() { os.Exit(run(filepath.Base(os.Args[0]), os.Args[1:])) }

func run(name string, args []string) int {
	if len(args) > 0 && args[0] == cli.CompleteFlag {
		for _, choice := range cli.Complete(newOptions(name, nil).flags, args[1:]) {
			fmt.Println(choice)
		}
		return 0
	}
	o, err := read(name, args)
	if err == nil {
		err = o.do()
	}
	if err == nil {
		return 0
	}
	if !errors.Is(err, netcat.ErrQuiet) {
		o.Note("%v", err)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprint(os.Stderr, synopsis(name))
	}
	return 1
}

func (o *options) do() error {
	var err error
	switch {
	case o.given("h"):
		fmt.Fprint(os.Stderr, o.help())
	case o.given("help"):
		_, err = fmt.Print(o.help())
	case o.given("version"):
		_, err = fmt.Println("ringcat", arg.Version)
	default:
		err = o.start()
	}
	return err
}

// start opens the files that the options name, and runs the command.
func (o *options) start() error {
	if o.Program == nil {
		signal.Ignore(syscall.SIGPIPE)
	} else {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a program would inherit Ignore
	}
	stopMeter := func() {}
	if o.given("progress") {
		o.Rules.Meter = &stream.Meter{Out: os.Stderr, InPlace: term.IsTerminal(syscall.Stderr)}
		stopMeter = o.Rules.Meter.Stop
	}
	defer stopMeter()
	if o.deadline > 0 {
		time.AfterFunc(o.deadline, func() {
			o.Halt()
			stopMeter()
			if o.Verbose {
				o.Note("the deadline of %v s has passed", arg.Seconds(o.deadline))
			}
			os.Exit(statusDeadline)
		})
	}
	tuneRuntime(o.Mode)
	if err := o.openFiles(); err != nil {
		return err
	}
	return o.Run()
}

// tuneRuntime fits Go's runtime to the modes that collect lines.
func tuneRuntime(mode netcat.Mode) {
	if mode == netcat.Lines || mode == netcat.Route {
		debug.SetMemoryLimit(lines.MemoryLimit)
	}
	if mode == netcat.Route {
		// A router may run for months on a tiny heap, where Go's default would keep 4 MiB of garbage.
		debug.SetGCPercent(50)
		// It mostly waits. A thread for each core would cost time and memory at every line.
		runtime.GOMAXPROCS(1)
	}
}
