package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"

	"ringcat/internal/election/config"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/live"
	"ringcat/internal/election/snapshot"

	"golang.org/x/sys/unix"
)

// The verbs that stay for the whole of a run.

var inboxVerb = &verb{
	name: "inbox", summary: "Pass on the valid E and C lines, and add the timer events",
	details: `The events are "repeat", from --wait on, and "deadline". With --requests it
answers a script's requests instead, which is how homework4.sh uses it:

  receive     line WINNER LINE | repeat | deadline
  send LINE   to PATIENCE HOST PORT | done
  failed      the same, for the next try
  delivered   done
  keep E      no answer
  save C      saved | unsaved, for the snapshot of that E and this C`,
	example: `ringcat -lk --lines "$(ringctl port)" | ringctl inbox --wait 60`,
	define: func(c *call) func([]string) error {
		c.configure(config.Run)
		path := c.flags.String("requests", "", "read requests from `FIFO`")
		return c.live(func(n *live.Node) error {
			if *path == "" {
				return n.Filter(untilTERM(), c.stdin, c.stdout)
			}
			requests, err := os.Open(*path) // this may block, so TERM must still be fatal
			if err != nil {
				return badUsage{err}
			}
			defer requests.Close()
			return n.Inbox(untilTERM(), c.stdin, requests, c.stdout)
		})
	},
}

var nodeVerb = &verb{
	name: "node", summary: "Run one node of any algorithm, from stdin to stdout",
	details: `It writes the orders of ringcat -l --route and reads its reports. Once it has
saved, it names the coordinator on descriptor 3, or on stderr if that is closed.`,
	example: `mkfifo loop
ringcat -l --route "$(ringctl port)" <loop | ringctl node --algorithm bully 3>&1 >loop`,
	define: func(c *call) func([]string) error {
		c.configure(config.Election)
		// A descriptor that Go has opened for itself is close-on-exec.
		announce := c.stderr
		if flags, err := unix.FcntlInt(3, unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			announce = os.NewFile(3, "descriptor 3")
		}
		return c.live(func(n *live.Node) error {
			if err := snapshot.CanSave(n.Names.Name(n.Self) + snapshot.Suffix); err != nil {
				return err
			}
			return n.Drive(untilTERM(), c.stdin, c.stdout, announce)
		})
	},
}

// untilTERM lets a node end in good order, with its trace whole. A second TERM is fatal.
func untilTERM() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

func (c *call) live(run func(*live.Node) error) func([]string) error {
	return func(operands []string) error {
		cfg := c.config
		if _, err := cfg.Endpoints(); err != nil {
			return err
		}
		r, self, err := cfg.Self()
		if err = cmp.Or(atMost(0, operands), err); err != nil {
			return err
		}
		return run(&live.Node{Wire: elect.Wire{Names: r, Algorithm: cfg.Algorithm, Mode: cfg.Mode},
			Env: cfg.Env(r), Self: self, Note: c.note, Verbose: cfg.Verbose, Trace: cfg.Trace})
	}
}
