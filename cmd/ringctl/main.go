// Two settings that spare every start the reading of cgroup files:
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Ringctl holds the election rules and writes snapshots. It sends nothing.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// verbs drives both dispatch and help.
var verbs = []*verb{
	selfVerb, portVerb, numberVerb, nextVerb, isVerb, joinVerb, announceVerb, coordinatorVerb, snapshotVerb, checkVerb, keygenVerb,
	simVerb, drawVerb,
	setupVerb, nodeVerb, loopbackVerb,
}

// A verb is one thing that ringctl does.
type verb struct {
	name, operands, summary string
	details, example        string
	plumbing                bool // scripts use it, and people need not
	// define declares the verb's flags and returns what to run once they are parsed.
	define func(c *call) func(operands []string) error
}

// A call is one run of a verb.
type call struct {
	flags          *pflag.FlagSet
	stdin          io.Reader
	stdout, stderr io.Writer
	program        string         // how messages begin
	config         *config.Config // if the verb has asked for one
}

// A badUsage is a fault in the command line or the configuration: status 2.
type badUsage struct{ error }

func usagef(format string, args ...any) error { return badUsage{fmt.Errorf(format, args...)} }

// errNo is status 1 with nothing more to say.
var errNo = errors.New("no")

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &call{
		flags:   pflag.NewFlagSet("ringctl", pflag.ContinueOnError),
		stdin:   stdin,
		stdout:  stdout,
		stderr:  stderr,
		program: cmp.Or(os.Getenv("RING_PROGRAM"), "ringctl"),
	}
	err := c.dispatch(args)
	if err == nil {
		return 0
	}
	if err != errNo && !errors.Is(err, context.Canceled) {
		c.note(err.Error())
	}
	if errors.As(err, &badUsage{}) || errors.As(err, &config.Error{}) {
		return 2
	}
	return 1
}

func (c *call) dispatch(args []string) error {
	switch {
	case len(args) == 0:
		fmt.Fprint(c.stderr, overview())
		return usagef("name a verb")
	case args[0] == "--version":
		return c.print("ringctl " + arg.Version)
	case slices.Contains([]string{"help", "--help", "-h"}, args[0]):
		if len(args) == 1 {
			return c.print(overview() + "\nringctl VERB --help gives a verb's options and an example.")
		}
		args = []string{args[1], "--help"}
	}
	i := slices.IndexFunc(verbs, func(v *verb) bool { return v.name == args[0] })
	if i < 0 && strings.HasPrefix(args[0], "-") {
		return usagef("%s comes before any verb\nhint: put the verb first, and its options after it", text.Excerpt(args[0]))
	}
	if i < 0 {
		return usagef("no verb %s\nhint: ringctl help lists them", text.Excerpt(args[0]))
	}
	c.flags.SortFlags = false
	c.flags.Usage = func() {}
	action := verbs[i].define(c)
	err := c.flags.Parse(args[1:])
	if err == pflag.ErrHelp {
		return c.print(verbs[i].help(c.flags))
	}
	if err != nil {
		return usagef("%w\nhint: --help lists the options", err)
	}
	if c.config != nil {
		if err := c.config.Inherit(); err != nil {
			return err
		}
	}
	return action(c.flags.Args())
}

// configure gives the verb the options of a scope, and their variables.
func (c *call) configure(scope config.Scope) *config.Config {
	c.config = config.New(c.flags, scope)
	return c.config
}

// atMost refuses operands past the first n.
func atMost(n int, operands []string) error {
	if len(operands) > n {
		return usagef("unexpected operand %s\nhint: a line with spaces needs quotes round it", text.Excerpt(operands[n]))
	}
	return nil
}

// print writes lines of data.
func (c *call) print(lines ...string) error {
	_, err := io.WriteString(c.stdout, strings.Join(lines, "\n")+"\n")
	return err
}

// note tells the user something, with one write so that nodes can share a
// terminal. A file's name in the message cannot send that terminal a command.
func (c *call) note(message string) {
	var lines strings.Builder
	for line := range strings.SplitSeq(message, "\n") {
		lines.WriteString(text.Printable(c.program+": "+line) + "\n")
	}
	fmt.Fprint(c.stderr, lines.String())
}
