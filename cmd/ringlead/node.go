package main

import (
	"cmp"
	"os"
	"time"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/command"
	"ringcat/internal/failover"
)

var nodeVerb = &cli.Verb{
	Name: "node", Operands: "DIR [-- COMMAND...]", Plumbing: true,
	Summary: "Be one node of homework4.sh --failover",
	Details: "DIR is a run directory from ringctl setup. It is read once, and then removed.",
	Example: `ringlead node "$(ringctl setup run.XXXXXX --failover -- ./server)" -- ./server`,
	Define: func(c *cli.Call) cli.Action {
		return func(operands []string) error {
			folders := c.Flags.ArgsLenAtDash()
			if folders != 1 && (folders >= 0 || len(operands) != 1) {
				return cli.Usagef("name one run directory, and then -- and the command\nhint: the usual way in is homework4.sh --failover -- COMMAND")
			}
			return runNode(c, operands[0], operands[1:])
		}
	},
}

// runNode prints its own error, since even that must not wait for a full pipe.
func runNode(c *cli.Call, dir string, words []string) error {
	signals := command.CatchSignals() // the node must outlive the reader of its log
	cfg, err := config.Load(dir)
	if err != nil {
		return err
	}
	if !cfg.Failover {
		return cli.Usagef("%s was not set up with --failover", dir)
	}
	os.RemoveAll(dir) // if it stays, a later run removes it

	log := failover.NewLog(cmp.Or(cfg.Program, c.Name), c.Stdout, c.Stderr)
	err = failover.Job{Config: cfg, Args: words, Log: log, Signals: signals}.Run()
	defer log.Flush(time.Second)
	if err == nil || err.Error() == "" {
		return err
	}
	log.Note(err.Error())
	return alreadyPrinted{err}
}

// alreadyPrinted keeps an error's exit status, and has nothing more to say.
type alreadyPrinted struct{ err error }

func (alreadyPrinted) Error() string   { return "" }
func (a alreadyPrinted) Unwrap() error { return a.err }
