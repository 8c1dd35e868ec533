// Ringctl holds the election rules and writes snapshots. It sends nothing.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ringcat/internal/arg"
	"ringcat/internal/text"
)

// verbs drives both dispatch and help.
var verbs = []*verb{simVerb}

// A verb is one thing that ringctl does.
type verb struct {
	name, operands, summary string
	details, example        string
	// define declares the verb's flags and returns what to run once they are parsed.
	define func(c *call) func(operands []string) error
}

// A call is one run of a verb.
type call struct {
	flags          *pflag.FlagSet
	stdin          io.Reader
	stdout, stderr io.Writer
	program        string // how messages begin
}

// A badUsage is a fault in the command line or the configuration: status 2.
type badUsage struct{ error }

func usagef(format string, args ...any) error { return badUsage{fmt.Errorf(format, args...)} }

// errNo is status 1 with nothing more to say.
var errNo = errors.New("no")

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &call{pflag.NewFlagSet("ringctl", pflag.ContinueOnError), stdin, stdout, stderr, "ringctl"}
	err := c.dispatch(args)
	if err == nil {
		return 0
	} else if err != errNo {
		c.note(err.Error())
	}
	if errors.As(err, &badUsage{}) {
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
	if i < 0 {
		return usagef("no verb %s\nhint: ringctl help lists them", text.Excerpt(args[0]))
	}
	c.flags.SortFlags = false
	c.flags.Usage = func() {}
	action := verbs[i].define(c)
	if err := c.flags.Parse(args[1:]); err == pflag.ErrHelp {
		return c.print(verbs[i].help(c.flags))
	} else if err != nil {
		return usagef("%w\nhint: --help lists the options", err)
	}
	return action(c.flags.Args())
}

// print writes lines of data.
func (c *call) print(lines ...string) error {
	_, err := io.WriteString(c.stdout, strings.Join(lines, "\n")+"\n")
	return err
}

// note tells the user something, with one write so that nodes can share a terminal.
func (c *call) note(message string) {
	prefix := c.program + ": "
	fmt.Fprintln(c.stderr, prefix+strings.ReplaceAll(message, "\n", "\n"+prefix))
}

func overview() string {
	list := "usage: ringctl VERB [OPTION...] [OPERAND...]\n\n"
	for _, v := range verbs {
		list += fmt.Sprintf("  %-12s %s\n", v.name, v.summary)
	}
	return list
}

func (v *verb) help(flags *pflag.FlagSet) string {
	parts := []string{strings.TrimSpace("usage: ringctl " + v.name + " [OPTION...] " + v.operands), v.summary + "."}
	if v.details != "" {
		parts = append(parts, v.details)
	}
	if flags.HasAvailableFlags() {
		parts = append(parts, "Options:\n"+strings.TrimRight(flags.FlagUsagesWrapped(80), "\n"))
	}
	return strings.Join(append(parts, "Example:\n  "+strings.ReplaceAll(v.example, "\n", "\n  ")), "\n\n")
}
