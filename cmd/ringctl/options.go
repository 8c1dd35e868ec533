package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
)

// The command line of homework4.sh.

const scriptUsage = `usage: homework4.sh [OPTION...] [-- COMMAND...]

Type it on each host in the file "nodes", in any order. The hosts elect a
coordinator; each saves NAME.snapshot, names the coordinator, and runs COMMAND.

Options:
%s

Status: 0 decided and saved, 1 no decision or no snapshot, 2 bad usage or
configuration; after an election, COMMAND's own.

Example:
  ./homework4.sh --local --algorithm bully -v`

// scriptOptions are those that only the script obeys, beside those of config.
type scriptOptions struct {
	local, allowAny, coordinatorOnly bool
	command                          []string
}

// forScript defines the options of homework4.sh, and makes a verb that prints
// the statements that the script is to eval.
func (c *call) forScript(scope config.Scope, statements func(scriptOptions) ([]string, error)) cli.Action {
	var o scriptOptions
	var version, help bool
	c.Flags.BoolVar(&o.local, "local", false, "run every node on this machine")
	*c = *configure(c.Call, scope)
	c.Flags.BoolVar(&o.allowAny, "allow-any", false, "hear any address, not just loopback and the nodes")
	c.Flags.BoolVar(&o.coordinatorOnly, "coordinator-only", false, "run COMMAND on the coordinator alone")
	c.Flags.BoolVar(&version, "version", false, "print the version")
	if c.Name != "ringctl" { // a script asks, and evals the answer
		c.Flags.BoolVarP(&help, "help", "h", false, "print this")
	}
	return func(command []string) error {
		o.command = command
		switch {
		case help:
			return c.Print(printAndExit(fmt.Sprintf(scriptUsage, cli.Options(c.Flags))))
		case version:
			return c.Print(printAndExit("homework4.sh " + arg.Version))
		case len(command) > 0 && c.Flags.ArgsLenAtDash() != 0:
			return cli.Usagef("unexpected operand %s\nhint: put -- before a command", text.Excerpt(command[0]))
		case o.coordinatorOnly && len(command) == 0:
			return cli.Usagef("--coordinator-only needs a command, after --")
		}
		sh, err := statements(o)
		if err != nil {
			return err
		}
		return c.Print(sh...)
	}
}

// scratchName is a folder for the script to make, which nobody could guess.
func scratchName() (string, error) {
	return filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("ringcat.%x", rand.Uint64())))
}
