// Package guard runs a command for as long as a permit allows, and no longer.
//
// Two processes watch over the command, so that either may be killed or stopped:
//
//	ringlead, the node     Start, in process.go
//	└─ ringlead --guard    Main, in this file
//	   └─ the command, and all that it starts
//
// The guard does nothing but keep time. If the node is stopped, no new permit
// comes and the old one runs out. If the node is killed, its pipe closes. If the
// guard is stopped or killed, the node kills every process below itself.
package guard

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/lease"
)

// Flag is the first argument of a guard. The command follows it.
const Flag = "--guard"

// The guard reads permits on descriptor 3, as lines of "TERM KILL" in
// nanoseconds. It writes reports on descriptor 4, as lines of "WORD NUMBER".
const (
	permitsFD = 3
	reportsFD = 4

	reportStarted = "started" // the command has this process id
	reportExited  = "exited"  // the command exited by itself, with this status
)

// settle is how long an exit waits before it counts as the command's own. A
// host that shuts down signals all its processes, in no fixed order, and that
// must not end the job on the other hosts.
const settle = 50 * time.Millisecond

// Main is the guard process. It returns when no process of the command is left.
func Main(command, environment []string) error {
	// A signal that is caught is reset for the command. One that is ignored would
	// be inherited, and sh starts its background jobs with INT and QUIT ignored.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	syscall.CloseOnExec(permitsFD)
	syscall.CloseOnExec(reportsFD)
	nameGuard()
	if err := AdoptOrphans(); err != nil {
		return err
	}
	alarm, err := clock.NewAlarm()
	if err != nil {
		return err
	}
	defer alarm.Close()

	g := &guard{
		permits: readPermits(os.NewFile(permitsFD, "permits")),
		reports: os.NewFile(reportsFD, "reports"),
		signals: signals,
		alarm:   alarm,
	}
	return g.run(command, environment)
}

type guard struct {
	permits <-chan lease.Permit // closed when the node asks for a stop, or has died
	reports io.Writer
	signals <-chan os.Signal
	alarm   *clock.Alarm

	permit lease.Permit
	tree   tree
	exited chan int      // the command's status
	empty  chan struct{} // closed when no process is left
}

func (g *guard) run(command, environment []string) error {
	g.permit = <-g.permits
	if clock.Now() >= g.permit.TerminateAt {
		return nil
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = environment
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // the user's PATH holds ".", and sh would obey it
	}
	pid, err := start(cmd)
	if err != nil {
		g.report(reportExited, StatusOfFailure(err))
		return err
	}
	g.report(reportStarted, pid)
	g.tree = tree{group: pid}
	g.exited = make(chan int, 1)
	g.empty = make(chan struct{})
	go g.reap(pid)

	g.watch()
	g.endTree()
	return nil
}

// start runs a command as sh would: a file that is no program is a script.
func start(cmd *exec.Cmd) (pid int, err error) {
	if cmd.Err != nil {
		return 0, cmd.Err
	}
	attributes := &syscall.ProcAttr{Env: cmd.Env, Files: []uintptr{0, 1, 2}, Sys: commandAttributes()}
	pid, err = syscall.ForkExec(cmd.Path, cmd.Args, attributes)
	if err == syscall.ENOEXEC {
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", cmd.Path}, cmd.Args[1:]...), attributes)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", cmd.Args[0], err)
	}
	return pid, nil
}

// StatusOfFailure is sh's status for a command that cannot be started.
func StatusOfFailure(err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

func (g *guard) report(word string, number int) { fmt.Fprintln(g.reports, word, number) }

func readPermits(r io.Reader) <-chan lease.Permit {
	permits := make(chan lease.Permit)
	go func() {
		defer close(permits)
		for {
			var p lease.Permit
			if _, err := fmt.Fscanln(r, &p.TerminateAt, &p.KillAt); err != nil {
				return
			}
			permits <- p
		}
	}()
	return permits
}

// reap collects every child, the adopted ones too, until there is none.
func (g *guard) reap(command int) {
	defer close(g.empty)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err == syscall.ECHILD {
			g.tree.awaitStrays()
			return
		}
		if pid != command {
			continue
		}
		command = 0 // the number may be used again
		if status.Signaled() {
			g.exited <- 128 + int(status.Signal())
		} else {
			g.exited <- status.ExitStatus()
		}
	}
}

// watch returns when the command has exited or must be stopped.
func (g *guard) watch() {
	var status int
	var settled <-chan time.Time
	for clock.Now() < g.permit.TerminateAt {
		g.alarm.Set(g.permit.TerminateAt)
		select {
		case <-g.alarm.C:
		case <-g.signals:
			return
		case permit, open := <-g.permits:
			if !open {
				return
			}
			g.permit = permit
		case status = <-g.exited:
			settled = time.After(settle)
		case <-settled:
			g.report(reportExited, status)
			return
		}
	}
}

// endTree sends TERM to every process, and KILL to those that outlast the grace.
func (g *guard) endTree() {
	killAt := min(g.permit.KillAt, clock.Now()+g.permit.Grace())
	g.alarm.Set(killAt)
	if clock.Now() < killAt {
		g.tree.terminate()
	}
	for clock.Now() < killAt {
		select {
		case <-g.alarm.C:
		case <-g.empty:
			return
		}
	}
	g.tree.killUntil(func() bool {
		select {
		case <-g.empty:
			return true
		default:
			return false
		}
	})
}
