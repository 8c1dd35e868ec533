package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/command"
	"ringcat/internal/common/files"
	"ringcat/internal/common/text"
)

var setupVerb = &cli.Verb{
	Name:     "setup",
	Operands: "DIR [-- COMMAND...]",
	Summary:  "Check the options of homework4.sh, and write its run directory",
	Details:  "It makes DIR and prints its name. As with mktemp, XXXXXX at the end is replaced.",
	Example:  "ringctl setup run --self ukko411 --wait 10 && cat run/ringcat",
	Plumbing: true,
	Define: func(base *cli.Call) cli.Action {
		c := configure(base, config.Script)
		version := c.Flags.Bool("version", false, "print the version")
		help := c.Flags.BoolP("help", "h", false, "print this")
		c.Flags.Lookup("program").Value = programName{c}
		inherit := c.Parsed
		c.Parsed = func() error {
			switch {
			case *help:
				return c.answer(fmt.Sprintf(scriptUsage, cli.Options(c.Flags)))
			case *version:
				return c.answer("homework4.sh " + arg.Version)
			}
			return inherit()
		}
		return c.setUp
	},
}

const scriptUsage = `usage: homework4.sh [OPTION...] [-- COMMAND...]

Type it on each host in the file "nodes", in any order. The hosts elect a
coordinator; each saves NAME.snapshot, names the coordinator, and runs COMMAND.

Options:
%s

Status: 0 decided and saved, 1 no decision or no snapshot, 2 bad usage or
configuration; after an election, COMMAND's own.

Example:
  ./homework4.sh --local --algorithm bully -v`

// answer prints something other than a folder's name. The status tells the script so.
func (c *call) answer(text string) error { return cmp.Or[error](c.Print(text), cli.Exit{Status: 3}) }

// programName is the value of --program. It takes effect at once, so that an
// error in a later option is reported under that name.
type programName struct{ *call }

func (p programName) Set(name string) error {
	p.Name = name
	p.config.Program = name
	return nil
}

func (p programName) String() string { return p.config.Program }

func (programName) Type() string { return "name" }

func (c *call) setUp(operands []string) error {
	dash := c.Flags.ArgsLenAtDash()
	if dash < 0 {
		dash = len(operands)
	}
	if dash == 0 {
		return cli.Usagef("name a folder to make")
	}
	if dash > 1 {
		return cli.Usagef("unexpected operand %s\nhint: put -- before a command", text.Excerpt(operands[1]))
	}
	words := operands[dash:]
	if err := c.config.Decide(words); err != nil {
		return err
	}
	// A host that cannot start the command stays out, so that it is not elected.
	if len(words) > 0 && !c.config.Failover {
		if _, err := command.Find(words[0]); err != nil {
			return err
		}
	}

	// From here the script must learn the folder's name, or it could not remove it.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	dir, err := files.MakePrivateDir(operands[0])
	if err != nil {
		return err
	}
	if err := c.config.Save(dir, c.config.Warnings()); err != nil {
		os.RemoveAll(dir)
		return err
	}
	return c.Print(dir)
}
