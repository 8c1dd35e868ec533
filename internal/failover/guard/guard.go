// Package guard runs a command for as long as a permit allows, and no longer.
//
// Two processes watch over the command, so that either may be killed or stopped:
//
//	ringlead, the node     Start, in process.go
//	└─ ringguard           Main, in this file
//	   └─ the command, and all that it starts
//
// The guard does nothing but keep time. If the node is stopped or killed, no new
// permit comes and the old one runs out. If the guard is stopped or killed, the
// node kills the command. If both are, the kernel does: see fuse_linux.go.
package guard

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"ringcat/internal/common/cli"
	"ringcat/internal/common/command"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/lease"
)

// Name is the guard's first argument. The guard is the node's own program, which
// must call Main when it is started under this name.
const Name = "ringguard"

// settle is how long an exit waits before it counts as the command's own. A
// host that shuts down signals all its processes, in no fixed order, and that
// must not end the job on the other hosts.
const settle = 50 * time.Millisecond

type guard struct {
	orders  <-chan order // closed when the node has died
	reports *json.Encoder
	signals <-chan os.Signal
	alarm   *clock.Alarm
	fuse    *fuse

	launch
	permit lease.Permit
	tree   tree
	exited chan int      // the command's status
	empty  chan struct{} // closed when no process is left

	outcome Outcome
	stopBy  lease.Time // when KILL is due, whatever the permit says
}

// Main is the guard process. It returns when no process of the command is left.
func Main(args []string) error {
	// A signal that is caught is reset for the command. One that is ignored would
	// be inherited, and sh starts its background jobs with INT and QUIT ignored.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	node, farewell := inherit(args, 0), inherit(args, 1)
	if node == nil {
		return errors.New("only ringlead can start a guard")
	}
	nameGuard()
	if err := AdoptOrphans(); err != nil {
		return err
	}
	alarm, err := clock.NewAlarm()
	if err != nil {
		return err
	}
	defer alarm.Close()
	fuse, err := newFuse()
	if err != nil {
		return err
	}

	g := &guard{orders: receive[order](node), reports: json.NewEncoder(node), signals: signals, alarm: alarm, fuse: fuse}
	g.run()
	if farewell != nil {
		_, _ = farewell.WriteString(g.Farewell) // the node says it too, if it can
	}
	return nil
}

func (g *guard) run() {
	first := <-g.orders
	if first.Launch == nil {
		return
	}
	g.launch = *first.Launch
	g.permit = first.Permit
	if clock.Now() >= g.permit.TerminateAt {
		g.decide(Lapsed, 0)
		return
	}
	pid, err := start(g.args(), g.environment())
	if failure, failed := errors.AsType[cli.Exit](err); failed {
		g.outcome = Outcome{Status: failure.Status, Why: failure.Error()}
		g.decide(NotStarted, 0)
		return
	}
	g.fuse.cover(pid)
	g.tree = tree{group: pid, fuse: g.fuse}
	g.report()
	g.exited = make(chan int, 1)
	g.empty = make(chan struct{})
	go g.reap(pid)
	go g.fuse.coverNewGroups()

	g.watch()
	g.endTree()
}

// report tells the node all that is known so far. It may have died.
func (g *guard) report() { _ = g.reports.Encode(report{Group: g.tree.group, Outcome: g.outcome}) }

// decide records why the command ends, and how long its processes may take.
func (g *guard) decide(cause Cause, allowed time.Duration) {
	g.outcome.Cause = cause
	g.stopBy = clock.Now() + allowed
	g.report()
}

// reap collects every child, the adopted ones too, until there is none.
func (g *guard) reap(commandPID int) {
	defer close(g.empty)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err == syscall.ECHILD {
			g.tree.awaitStrays()
			return
		}
		if pid == commandPID {
			commandPID = 0 // the number may be used again
			g.exited <- command.Status(status)
		}
	}
}

// wakeBy sets the alarm, and the fuse in case this process never wakes.
func (g *guard) wakeBy(deadline lease.Time) {
	g.alarm.Set(deadline)
	g.fuse.set(overdue(g.permit))
}

// watch returns when the command has exited or must be stopped.
func (g *guard) watch() {
	var status int
	var settled <-chan time.Time
	for g.outcome.Cause == "" {
		if clock.Now() >= g.permit.TerminateAt {
			g.decide(Lapsed, g.permit.Grace()) // or less, as the permit says
			return
		}
		g.wakeBy(g.permit.TerminateAt)
		select {
		case <-g.alarm.C:
		case <-g.signals:
			g.decide(Signalled, g.StopTimeout)
		case next, open := <-g.orders:
			g.obey(next, open)
		case status = <-g.exited:
			settled = time.After(settle)
		case <-settled:
			g.outcome.Status = status
			g.decide(Exited, g.permit.Grace())
		}
	}
}

// obey takes in an order, or the end of them.
func (g *guard) obey(next order, open bool) {
	if !open {
		g.orders = nil
		next = order{Permit: g.permit, Stop: inGoodTime}
	}
	g.permit = next.Permit
	allowed := g.StopTimeout
	if next.Stop == atOnce {
		allowed = g.permit.Grace()
	}
	switch {
	case next.Stop == "":
	case g.outcome.Cause == "":
		g.decide(Asked, allowed)
	default:
		g.stopBy = min(g.stopBy, clock.Now()+allowed)
	}
}

// endTree sends TERM to every process, and KILL to those that outlast their time.
// Permits still count meanwhile, which is how a planned stop can outlast a lease.
func (g *guard) endTree() {
	// Most commands are one group and end at once, which spares a slow search for the rest.
	const searchAfter = 5 * time.Millisecond
	g.tree.terminateGroup()
	search := time.After(searchAfter)
	for clock.Now() < min(g.stopBy, g.permit.KillAt) {
		g.wakeBy(min(g.stopBy, g.permit.KillAt))
		select {
		case <-g.alarm.C:
		case <-search:
			g.tree.terminateRest()
		case next, open := <-g.orders:
			g.obey(next, open)
		case <-g.empty:
			return
		}
	}
	if g.isEmpty() {
		return
	}
	g.outcome.Killed = true
	g.outcome.CutShort = g.permit.KillAt < g.stopBy
	g.report()
	g.tree.killUntil(g.isEmpty)
}

func (g *guard) isEmpty() bool {
	select {
	case <-g.empty:
		return true
	default:
		return false
	}
}
