//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

var runVerb = &verb{
	name: "run", operands: "[OPTION...] -- COMMAND...", takesCommand: true,
	summary: "Run a command once on each host of the nodes file",
	define: func(flags *pflag.FlagSet) action {
		var r runner
		file := nodesFlag(flags)
		faults := newFaultFlags(flags)
		var timeout arg.Seconds
		flags.Var(&timeout, "timeout", "end the run after `S` seconds")
		flags.BoolVarP(&r.verbose, "verbose", "v", false, "show every message, start and end on stderr")
		flags.StringVar(&r.traceFile, "trace", "", "write the messages to a `FILE` for ringctl draw")
		return func(command []string) (int, error) {
			if len(command) == 0 {
				return 0, errNoCommand
			}
			hosts, err := readHosts(*file)
			if err != nil {
				return 0, err
			}
			steps, err := faults.steps(hosts)
			if err != nil {
				return 0, err
			}
			r.plan = lab.Plan{Hosts: hosts, Command: command, Steps: steps, Timeout: time.Duration(timeout), Watch: r.verbose || r.traceFile != ""}
			r.names = lab.NamesOf(hosts)
			return untilSignal(r.run)
		}
	},
}

// A runner is one call of ringlab run.
type runner struct {
	plan      lab.Plan
	names     lab.Names
	verbose   bool
	traceFile string
	printErr  error // the first failure to write to stdout
}

func (r *runner) run(ctx context.Context) (int, error) {
	var trace *os.File
	if r.traceFile != "" {
		var err error
		trace, err = os.Create(r.traceFile)
		if err != nil {
			return 0, err
		}
		defer trace.Close()
	}
	result, err := lab.Run(ctx, r.plan, r.print)
	if err != nil {
		return 0, err
	}
	status := r.sumUp(result)
	if trace != nil {
		buffer := bufio.NewWriter(trace)
		err = cmp.Or(lab.WriteTrace(buffer, r.plan.Hosts, result), buffer.Flush(), trace.Close())
	}
	err = errors.Join(err, r.printErr)
	if err != nil {
		return 0, err
	}
	return status, nil
}

func (r *runner) print(event lab.Event) {
	switch {
	case event.What == lab.Stdout:
		_, err := fmt.Println(r.names.Event(event))
		r.printErr = cmp.Or(r.printErr, err)
	case event.What == lab.Stderr:
		fmt.Fprintln(os.Stderr, r.names.Event(event))
	case r.verbose:
		note(r.names.Event(event))
	}
}

// sumUp tells of each host that did not succeed, and gives the status. A host
// that an option crashed for good has not failed.
func (r *runner) sumUp(result *lab.Result) (status int) {
	if result.Wire.Incomplete != "" {
		note("some messages are missing: " + result.Wire.Incomplete)
	}
	var cutOff []network.Host
	for _, host := range lab.Every(r.plan.Hosts) {
		last, _ := result.Last(host)
		if last.What == lab.CutOff {
			cutOff = append(cutOff, host)
		}
		if last.What == lab.Ended && last.Status != 0 {
			note(fmt.Sprintf("%s ended with status %d", r.names[host], last.Status))
			status = 1
		}
	}
	if result.Stopped == "" {
		return status
	}
	running := "a host had yet to start"
	if len(cutOff) > 0 {
		running = "still running: " + r.names.List(cutOff)
	}
	note(result.Stopped + "; " + running)
	return 1
}
