// Package cli turns a table of verbs and flags into a program: its dispatch,
// help, completion, messages and exit status.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// A Program is a table of verbs.
type Program struct {
	Name  string
	Alias string // begins messages in place of Name, unless it is empty
	Verbs []*Verb
	// Failure is the status for an error that names none. Left out, it is 1.
	Failure int
}

// A Verb is one thing that a program does.
type Verb struct {
	Name, Operands, Summary string
	Details, Example        string
	Words                   []string // what the first operand may be, for completion
	Plumbing                bool     // scripts use it, and people need not
	TakesCommand            bool     // its options end at the first operand
	// Define declares the verb's flags, and returns what to run once they are parsed.
	Define func(c *Call) Action
}

// An Action carries out a verb.
type Action func(operands []string) error

// A Call is one run of a program.
type Call struct {
	Name           string // how messages begin
	Flags          *pflag.FlagSet
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Parsed, if a verb sets it, runs between the parsing of flags and the action.
	Parsed func() error
}

// Run carries out a command line, and returns the exit status.
func (p *Program) Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &Call{Name: cmp.Or(p.Alias, p.Name), Flags: NewFlags(), Stdin: stdin, Stdout: stdout, Stderr: stderr}
	err := p.dispatch(c, args)
	if err == nil {
		return 0
	}
	if message := err.Error(); message != "" {
		c.Note(message)
	}
	if failure, ok := errors.AsType[withStatus](err); ok {
		return failure.ExitStatus()
	}
	return cmp.Or(p.Failure, 1)
}

// NewFlags makes a set of flags that keeps its order, and prints nothing by itself.
func NewFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {}
	return flags
}

func (p *Program) dispatch(c *Call, args []string) error {
	if len(args) == 0 {
		fmt.Fprintln(c.Stderr, p.overview())
		return Usagef("name a verb")
	}
	switch args[0] {
	case "--version":
		return c.Print(p.Name + " " + arg.Version)
	case CompleteFlag:
		return c.Print(p.complete(c, args[1:])...)
	case "help", "--help", "-h":
		if len(args) == 1 {
			return c.Print(p.overview(), "", p.Name+" VERB --help gives a verb's options.")
		}
		args = []string{args[1], "--help"}
	}
	verb, err := p.find(args[0])
	if err != nil {
		return err
	}
	return p.runVerb(c, verb, args[1:])
}

func (p *Program) find(name string) (*Verb, error) {
	i := slices.IndexFunc(p.Verbs, func(v *Verb) bool { return v.Name == name })
	if i >= 0 {
		return p.Verbs[i], nil
	}
	if strings.HasPrefix(name, "-") {
		return nil, Usagef("%s comes before any verb\nhint: put the verb first, and its options after it", text.Excerpt(name))
	}
	return nil, Usagef("no verb %s\nhint: %s help lists them", text.Excerpt(name), p.Name)
}

func (p *Program) runVerb(c *Call, verb *Verb, args []string) error {
	c.Flags.SetInterspersed(!verb.TakesCommand)
	action := verb.Define(c)
	err := c.Flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		return c.Print(p.help(verb, c.Flags))
	}
	if err != nil {
		return Usagef("%w\nhint: --help lists the options", err)
	}
	if c.Parsed != nil {
		if err := c.Parsed(); err != nil {
			return err
		}
	}
	if verb.Operands == "" && c.Flags.NArg() > 0 {
		return AtMost(0, c.Flags.Args())
	}
	return action(c.Flags.Args())
}

// Print writes lines of data.
func (c *Call) Print(lines ...string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := io.WriteString(c.Stdout, strings.Join(lines, "\n")+"\n")
	return err
}

// Note tells the user something, with one write so that nodes can share a terminal.
func (c *Call) Note(message string) { fmt.Fprint(c.Stderr, Message(c.Name, message)) }

// Message puts the program's name before each line of a message. A file's name
// in it cannot send the terminal a command.
func Message(program, message string) string {
	var lines strings.Builder
	for line := range strings.SplitSeq(message, "\n") {
		lines.WriteString(text.Printable(program+": "+line) + "\n")
	}
	return lines.String()
}
