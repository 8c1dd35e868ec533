package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/live"
)

var nodeVerb = &cli.Verb{
	Name: "node", Summary: "Run one node of any algorithm, from stdin to stdout",
	Details: `It writes the orders of ringcat -l --route and reads its reports. Once it has
saved, it names the coordinator on descriptor 3, or on stderr if that is closed.

With --steps it writes "WINNER LINE" on descriptor 3 for each line that the ring
waits for, and reads the script's "save" and "send LINE" from descriptor 4. It
answers "save" with "saved" or "unsaved".`,
	Example: `mkfifo loop
ringcat -l --route "$(ringctl port)" <loop | ringctl node --algorithm bully 3>&1 >loop`,
	Plumbing: true,
	Define: func(base *cli.Call) cli.Action {
		c := configure(base, config.Job)
		// ringcat holds the key, and the script keeps quiet.
		_ = c.Flags.MarkHidden("key")
		_ = c.Flags.MarkHidden("quiet")
		script := c.Flags.Bool("script", false, "end when descriptor 4 does, and keep NAME.joined for a restart")
		steps := c.Flags.Bool("steps", false, "let the script take the ring's steps; implies --script")
		outcome := c.Flags.String("outcome", "", "write a command's RING_* variables to `FILE`, as sh")
		return func(operands []string) error {
			if c.Flags.Changed("key") || c.Flags.Changed("quiet") {
				return cli.Usagef("node takes neither --key, which is for ringcat, nor --quiet")
			}
			streams, err := c.nodeStreams(*script, *steps)
			if err = cmp.Or(cli.AtMost(0, operands), err); err != nil {
				return err
			}
			err = c.runNode(streams, *outcome)
			if errors.Is(err, context.Canceled) {
				return cli.ErrNo
			}
			return err
		}
	},
}

func (c *call) nodeStreams(script, steps bool) (live.Streams, error) {
	streams := live.Streams{Reports: c.Stdin, Orders: os.Stdout, Answers: c.Stderr, Steps: steps}
	if answers := inherited(3); answers != nil {
		streams.Answers = answers
	}
	if steps && !elect.IsAssignment(c.config.Algorithm, c.config.Mode) {
		return streams, cli.Usagef("--steps goes only with the default algorithm and snapshot mode")
	}
	if script || steps {
		streams.Script = inherited(4)
		if streams.Script == nil {
			return streams, cli.Usagef("--script and --steps need descriptor 4 to be open")
		}
	}
	return streams, nil
}

// inherited is a descriptor that the caller opened for us, or nil. One that Go
// has opened for itself is close-on-exec.
func inherited(descriptor uintptr) io.ReadWriter {
	flags, err := unix.FcntlInt(descriptor, unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil
	}
	return os.NewFile(descriptor, "the script")
}

func (c *call) runNode(streams live.Streams, outcomeFile string) error {
	r, self, err := c.participant()
	if err != nil {
		return err
	}
	// The other nodes need this one even if nobody reads its stderr any more.
	signal.Ignore(syscall.SIGPIPE)
	result, err := c.newRun(r, self).Drive(untilTERM(), streams)
	if err != nil || outcomeFile == "" {
		return err
	}
	statements := export(config.Outcome(r, self, result.Coordinator, result.Members))
	return os.WriteFile(outcomeFile, []byte(strings.Join(statements, "\n")+"\n"), 0o666)
}

func (c *call) newRun(r *cluster.Ring, self cluster.ID) *live.Run {
	cfg := c.config
	return &live.Run{
		Wire:     elect.Wire{Names: r, Algorithm: cfg.Algorithm, Mode: cfg.Mode},
		Env:      cfg.Env(r),
		Self:     self,
		Job:      cfg.Job,
		Identity: cfg.Identity(r),
		Note:     c.Note,
		Verbose:  cfg.Verbose,
		Trace:    cfg.Trace,
	}
}

// untilTERM lets a node end in good order, with its trace whole. A second TERM is fatal.
func untilTERM() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}
