//go:build linux

// Package trial is what ringlab run does: one command on every host,
// with faults, and what is shown and kept of it. Many trials may run at once.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/wire"
)

// Options are those of ringlab run. Paths start from the working directory.
type Options struct {
	Command []string
	Nodes   string // the file
	Faults  Faults
	Timeout time.Duration
	Until   string

	Verbose    bool
	Frame      wire.Frame
	Trace, Out string

	PrivateDirs bool
	Sandbox     bool
	// These are for a sandbox; see lab.Sandbox. With no Folder, it is the working directory.
	Folder        string
	Tools, Hidden []string
}

// Flags declares the options, and gives the place where parsing puts them.
func Flags(flags *pflag.FlagSet) *Options {
	var o Options
	NodesFlag(flags, &o.Nodes)
	flags.Var((*arg.Seconds)(&o.Timeout), "timeout", "end the run after `T`")
	flags.StringVar(&o.Until, "until", "", "end it once every live host has printed a match for `REGEX`")

	f := &o.Faults
	flags.StringArrayVar(&f.Absent, "absent", nil, "never start these `NAMES`")
	flags.StringArrayVar(&f.Late, "late", nil, "start a host late: `NAME@T`")
	flags.StringArrayVar(&f.Crash, "crash", nil, "kill every process of a host: `NAME@T`")
	flags.StringArrayVar(&f.Restart, "restart", nil, "start a host again, after killing what still runs there: `NAME@T`")
	flags.StringArrayVar(&f.Hang, "hang", nil, "stop a host's processes for a time: `NAME@FROM[-TO]`")
	flags.StringArrayVar(&f.Partition, "partition", nil, "cut hosts off from the rest, or from OTHERS: `NAMES[/OTHERS][@FROM[-TO]]`")
	flags.StringVar(&f.Delay, "delay", "", "delay each packet by `T[-T]`; a range reorders them")
	flags.StringVar(&f.Loss, "loss", "", "lose each packet with chance `P`")
	flags.StringVar(&f.Duplicate, "duplicate", "", "deliver each packet twice with chance `P`")
	flags.StringVar(&f.Seed, "seed", "", "choose the delays, losses and duplicates by this `N` (default 1)")

	flags.BoolVarP(&o.Verbose, "verbose", "v", false, "show every message, start, end and fault on stderr")
	flags.StringVar(&o.Trace, "trace", "", "write them to a `FILE` for ringctl draw")
	cli.OneOf(flags, &o.Frame, "frame", "count each `line|write|datagram` as one message", wire.ByLine, wire.ByWrite, wire.ByDatagram)
	flags.StringVar(&o.Out, "out", "", "keep each host's output, status and files, and the trace, in `DIR`")

	flags.BoolVar(&o.PrivateDirs, "private-dirs", false, "give each host its own copy of the working directory")
	flags.BoolVar(&o.Sandbox, "sandbox", false, "confine the command to a copy of the working directory, with limits")
	flags.StringArrayVar(&o.Tools, "tools", nil, "show the sandbox this `DIR`, read-only and first on PATH")
	flags.StringArrayVar(&o.Hidden, "hide", nil, "keep this `PATH` out of the sandbox, wherever it lies")
	return &o
}

// NodesFlag declares the one option that ringlab up has too.
func NodesFlag(flags *pflag.FlagSet, file *string) {
	flags.StringVar(file, "nodes", "nodes", "make a host for each name in this `FILE`")
}

// grace is how long the hosts' processes have between TERM and KILL.
const grace = 2 * time.Second

// A Trial is ready to run.
type Trial struct {
	Plan    lab.Plan
	options Options
}

// New checks the options and reads the nodes file. It runs and writes nothing.
func New(o Options) (*Trial, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("name a command to run")
	}
	if !o.Sandbox && len(o.Tools)+len(o.Hidden) > 0 {
		return nil, errors.New("--tools and --hide need --sandbox")
	}
	if o.Trace == "-" {
		return nil, errors.New("--trace needs a file, because stdout has the hosts' lines")
	}
	hosts, err := lab.ReadHosts(o.Nodes)
	if err != nil {
		return nil, err
	}
	plan := lab.Plan{
		Hosts: hosts, Command: o.Command, Timeout: o.Timeout, Until: o.Until, Grace: grace, Frame: o.Frame,
		Watch: o.Verbose || o.Trace != "" || o.Out != "", PrivateDirs: o.PrivateDirs, KeepFiles: o.Out != "",
	}
	_, err = regexp.Compile(o.Until)
	if err != nil {
		return nil, optionError("until", o.Until, err)
	}
	plan.Steps, err = o.Faults.steps(hosts)
	if err != nil {
		return nil, err
	}
	plan.Conditions, err = o.Faults.conditions()
	if err != nil {
		return nil, err
	}
	for _, path := range []string{o.Trace, o.Out} {
		if path != "" {
			plan.LeaveOut = append(plan.LeaveOut, absolute(path)...)
		}
	}
	if o.Sandbox {
		plan.Sandbox = &lab.Sandbox{
			Folder: absolute(o.Folder)[0], Tools: absolute(o.Tools...), Hidden: absolute(o.Hidden...), Shared: !o.PrivateDirs,
		}
	}
	return &Trial{Plan: plan, options: o}, nil
}

func absolute(paths ...string) []string {
	var all []string
	for _, path := range paths {
		full, _ := filepath.Abs(path) // with no working directory, the run fails and says so
		all = append(all, full)
	}
	return all
}

func optionError(option, value string, err error) error {
	return fmt.Errorf("--%s %s: %w", option, text.Excerpt(value), err)
}

// Run prints what the hosts print, and keeps what the options ask for. An error
// is the lab's, unless it is a lab.FolderError. For the program's own, see Failures.
func (t *Trial) Run(ctx context.Context, stdout, stderr io.Writer) (result *lab.Result, err error) {
	names := lab.NamesOf(t.Plan.Hosts)
	kept, err := openRecords(t.options, names)
	defer func() { err = cmp.Or(err, kept.close()) }()
	if err != nil {
		return nil, err
	}
	show := display{names: names, stdout: stdout, stderr: stderr, verbose: t.options.Verbose}
	result, err = lab.Run(ctx, t.Plan, func(event lab.Event) {
		show.event(event)
		kept.event(event)
	})
	if err != nil {
		return nil, err
	}
	show.noteGaps(result)
	for _, failure := range t.Failures(result) {
		show.note(failure)
	}
	return result, cmp.Or(kept.result(t.Plan.Hosts, result), show.err)
}
