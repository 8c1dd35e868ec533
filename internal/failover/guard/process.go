package guard

import (
	"fmt"
	"os"
	"syscall"

	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/lease"
)

// A Command is what to run, and with what.
type Command struct {
	Args, Env             []string
	Stdin, Stdout, Stderr *os.File
}

// An Outcome says how a command ended.
type Outcome struct {
	Exited bool // by itself, rather than by being stopped
	Status int  // only if it exited

	GuardLost bool // the guard was killed or stopped
}

// A Process is the node's end of a guard.
type Process struct {
	// Ended delivers one Outcome, once no process of the command is left.
	Ended chan Outcome

	permits *os.File
	// backstop rings if the guard outlives its permit. That covers a guard that
	// is held in a way that its parent is not told of, as by a debugger.
	backstop *clock.Alarm
}

// Start runs a command under a guard. The caller must have called AdoptOrphans,
// must have no other child that it minds losing, and must call Close after Ended.
func Start(c Command, permit lease.Permit) (*Process, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	permitsIn, permitsOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer permitsIn.Close()
	reportsIn, reportsOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reportsOut.Close()
	backstop, err := clock.NewAlarm()
	if err != nil {
		return nil, err
	}

	p := &Process{Ended: make(chan Outcome, 1), permits: permitsOut, backstop: backstop}
	p.Renew(permit)
	guard, err := os.StartProcess(program, append([]string{"ringlead", Flag}, c.Args...), &os.ProcAttr{
		Env:   c.Env,
		Files: []*os.File{c.Stdin, c.Stdout, c.Stderr, permitsIn, reportsOut},
		// In a session of its own, the guard is out of reach of Ctrl-Z, which stops
		// the node, and the command is out of reach of Ctrl-C, which would end the job.
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the guard: %w", err)
	}
	go p.watch(guard, reportsIn)
	return p, nil
}

// Renew replaces the permit.
func (p *Process) Renew(permit lease.Permit) {
	// A guard that has gone cannot read it, and that is reported by Ended.
	fmt.Fprintln(p.permits, int64(permit.TerminateAt), int64(permit.KillAt))
	// A fifth of the grace is 0.02 leases, of the 0.06 that the KILL may take.
	p.backstop.Set(permit.KillAt + permit.Grace()/5)
}

// Stop ends the command, with TERM and then KILL.
func (p *Process) Stop() { p.permits.Close() }

// Close frees what Start took.
func (p *Process) Close() {
	p.permits.Close()
	p.backstop.Close()
}

// watch waits for the guard to end, and then kills whatever it has left behind.
func (p *Process) watch(guard *os.Process, reports *os.File) {
	defer reports.Close()
	defer guard.Release() //nolint:errcheck // awaitGuard has collected the process
	ended := make(chan bool, 1)
	go func() { ended <- awaitGuard(guard.Pid) }()

	var outcome Outcome
	var left tree
	var orderly bool
	select {
	case orderly = <-ended:
		outcome.GuardLost = !orderly
	case <-p.backstop.C:
		// The permit has run out, and a guard on a busy host may only be slow to end.
		// Whatever holds the guard may also delay its death, so do not wait for that.
		_ = guard.Kill() // it may have ended meanwhile
		left.killUntil(func() bool { return len(ended) > 0 })
	}

	for {
		var word string
		var number int
		if _, err := fmt.Fscanln(reports, &word, &number); err != nil {
			break
		}
		switch word {
		case reportStarted:
			left.group = number
		case reportExited:
			outcome.Exited = true
			outcome.Status = number
		}
	}
	// An orderly guard ends only when it has no descendant.
	if !orderly {
		left.killUntil(left.isEmpty)
	}
	p.Ended <- outcome
}

// awaitGuard waits for the guard to end, and reports whether it did so in good
// order. A guard that is stopped can keep no time, so it is killed.
func awaitGuard(pid int) (orderly bool) {
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		switch {
		case err == syscall.EINTR:
		case err != nil:
			return false
		case status.Exited(), status.Signaled():
			return status.Exited() && status.ExitStatus() == 0
		default:
			_ = syscall.Kill(pid, syscall.SIGKILL) // it is our child, and not yet collected
		}
	}
}
