package failover

import (
	"context"
	"fmt"
	"time"

	"ringcat/internal/cluster/config"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/guard"
	"ringcat/internal/failover/hook"
	"ringcat/internal/failover/lease"
)

// checkWarmup is how long a command may take to pass its first --check.
const checkWarmup = time.Minute

// A command is one run of the command on this node.
type command struct {
	term      uint64
	process   *guard.Process // nil if there is none, or once it has ended
	stopCheck context.CancelFunc
	unhealthy bool // it has failed its --check
	aborted   bool // the node has cut its time short
}

// Start implements node.Host.
func (d *driver) Start(term uint64, permit lease.Permit) {
	ctx, stopCheck := context.WithCancel(context.Background())
	c := &command{term: term, stopCheck: stopCheck}
	d.command = c
	d.narrate(fmt.Sprintf("starting the command, in term %d", term))

	toRun := guard.Command{Args: d.Args, Env: d.env, StopTimeout: time.Duration(d.StopTimeout)}
	if onChange := d.view.onChange; onChange != nil {
		toRun.FarewellTo = onChange.Input
		toRun.Farewell = onChange.None
	}
	process, err := guard.Prepare(toRun)
	if err != nil {
		outcome := guard.Outcome{Cause: guard.NotStarted, Status: 126, Why: err.Error()}
		go func() { d.events <- func() { d.commandEnded(outcome) } }()
		return
	}
	c.process = process
	// The command may read the snapshot at once, and its output belongs after the sentence.
	d.show(d.self.Name, term)
	d.awaitShown()
	variables := d.variables(d.self.Name, term)
	process.Start(variables, permit)

	go d.follow(process)
	if d.Check != "" {
		go d.watchHealth(ctx, c, config.Environment(d.env, variables))
	}
}

// follow tells the node of a command's start and of its end, in that order.
func (d *driver) follow(process *guard.Process) {
	var outcome guard.Outcome
	select {
	case <-process.Started:
		d.events <- func() { d.node.Started(clock.Now()) }
		outcome = <-process.Ended
	case outcome = <-process.Ended:
	}
	d.events <- func() { d.commandEnded(outcome) }
}

func (d *driver) watchHealth(ctx context.Context, c *command, env []string) {
	check := hook.Check{Line: d.Check, Env: env, Period: d.lease / 2, Warmup: checkWarmup}
	err := check.Watch(ctx, func(err error) { d.inform("--check failed: " + err.Error()) })
	if err == nil {
		return
	}
	d.events <- func() {
		if ctx.Err() == nil {
			c.unhealthy = true
			d.Log.Event("--check failed for the third time: " + err.Error())
			d.node.CheckFailed(clock.Now())
		}
	}
}

// Renew implements node.Host.
func (d *driver) Renew(permit lease.Permit) {
	if process := d.command.process; process != nil {
		process.Renew(permit)
	}
}

// Drain implements node.Host.
func (d *driver) Drain() {
	d.command.stopCheck()
	if process := d.command.process; process != nil {
		process.Stop()
	}
}

// Stop implements node.Host.
func (d *driver) Stop() {
	d.command.stopCheck()
	d.command.aborted = true
	if process := d.command.process; process != nil {
		process.Abort()
	}
}

// commandEnded follows the death of the command's last process. The others are
// told after --on-change has run here, so that it can drop what the next holder takes.
func (d *driver) commandEnded(outcome guard.Outcome) {
	c := d.command
	c.stopCheck()
	if c.process != nil {
		c.process.Close()
		c.process = nil
	}
	d.explainEnd(c, outcome)
	d.show("", c.term)
	d.afterOnChange(func() {
		d.command = nil
		switch outcome.Cause {
		case guard.Exited:
			d.node.Exited(clock.Now(), outcome.Status)
		case guard.NotStarted:
			d.node.CannotStart(clock.Now(), outcome.Status)
		default:
			d.node.Stopped(clock.Now())
		}
	})
}
