package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/election/config"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/snapshot"
)

// The verbs that print sh for the scripts to eval. Every value is quoted.

const scriptUsage = `usage: homework4.sh [OPTION...] [-- COMMAND...]

Type it on each host in the file "nodes", in any order. The hosts elect a
coordinator; each saves NAME.snapshot, names the coordinator, and runs COMMAND.

Options:
%s

Status: 0 decided and saved, 1 no decision or no snapshot, 2 bad usage or
configuration; after an election, COMMAND's own.

Example:
  ./homework4.sh --local --algorithm bully -v`

var settingsVerb = &verb{
	name: "settings", operands: "[-- COMMAND...]", summary: "Check the options of homework4.sh, and print them as sh",
	details: "Options become RING_* variables, for the verbs that follow.",
	example: `eval "$(ringctl settings --wait 10)"`,
	define: func(c *call) func([]string) error {
		local := c.flags.Bool("local", false, "run every node on this machine")
		cfg := c.configure(config.Election)
		allowAny := c.flags.Bool("allow-any", false, "hear any address, not just loopback and the nodes")
		only := c.flags.Bool("coordinator-only", false, "run COMMAND on the coordinator alone")
		version := c.flags.Bool("version", false, "print the version")
		help := new(bool)
		if c.program != "ringctl" { // a script asks, and evals the answer
			help = c.flags.BoolP("help", "h", false, "print this")
		}
		return func(command []string) error {
			switch {
			case *help:
				return c.print(printAndExit(fmt.Sprintf(scriptUsage, options(c.flags))))
			case *version:
				return c.print(printAndExit("homework4.sh " + arg.Version))
			case len(command) > 0 && c.flags.ArgsLenAtDash() != 0:
				return usagef("unexpected operand %s\nhint: put -- before a command", text.Excerpt(command[0]))
			case *only && len(command) == 0:
				return usagef("--coordinator-only needs a command, after --")
			}
			scratch, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("ringcat.%x", rand.Uint64())))
			if err != nil {
				return err
			}
			sh := []string{"set --" + quote(command...), assign("scratch", scratch), assign("hop", cfg.Hop.String()),
				boolean("all_here", *local), boolean("allow_any", *allowAny), boolean("coordinator_only", *only),
				boolean("by_steps", snapshot.IsAssignment(cfg.Algorithm, cfg.Mode))}
			for _, v := range cfg.Given() {
				sh = append(sh, "export "+assign(v.Name, v.Value))
			}
			if *local {
				if _, err := cfg.Ring(); err != nil {
					return err
				}
				return c.print(sh...)
			}
			if _, err := cfg.Endpoints(); err != nil {
				return err
			}
			r, self, err := cfg.Self()
			if err != nil {
				return err
			} else if err := snapshot.CanSave(r.Name(self) + snapshot.Suffix); err != nil {
				return err
			}
			return c.print(append(sh, "export "+assign("RING_SELF", r.Name(self)), boolean("first", self == 0),
				assign("address", config.ListenAddress(r.Nodes[self])), assign("port", fmt.Sprint(r.Nodes[self].Port)),
				assign("successor", endpoint(r.Nodes[r.Next(self)])), assign("callers", strings.Join(config.Callers(r, self), "\n")))...)
		}
	},
}

var outcomeVerb = &verb{
	name: "outcome", operands: "COORDINATOR", summary: "Print the result of an election as sh variables",
	example: `eval "$(ringctl outcome "$(ringctl snapshot show coordinator)")"`,
	define: func(c *call) func([]string) error {
		cfg := c.configure(config.Rules)
		return func(operands []string) error {
			if len(operands) != 1 {
				return usagef("outcome takes the name of the coordinator")
			}
			r, self, err := cfg.Self()
			winner := ring.Nobody
			if err == nil {
				winner, err = r.Find(operands[0])
			}
			if err != nil {
				return err
			}
			role := "follower"
			if winner == self {
				role = "coordinator"
			}
			return c.print("export "+assign("RING_COORDINATOR", r.Name(winner)), "export "+assign("RING_COORDINATOR_ADDRESS", r.Nodes[winner].Host()),
				"export "+assign("RING_SELF", r.Name(self)), "export "+assign("RING_ROLE", role))
		}
	},
}

// quote gives each word behind a space, in a form that sh takes as text.
func quote(words ...string) string {
	var out strings.Builder
	for _, word := range words {
		out.WriteString(" '" + strings.ReplaceAll(word, "'", `'\''`) + "'")
	}
	return out.String()
}

func assign(variable, value string) string { return variable + "=" + quote(value)[1:] }

func boolean(variable string, value bool) string { return fmt.Sprint(variable, "=", value) }

func printAndExit(message string) string { return `printf '%s\n'` + quote(message) + "; exit 0" }
