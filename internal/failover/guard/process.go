package guard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"ringcat/internal/cluster/config"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/lease"
)

// A Command is what to run. It inherits this process's descriptors.
type Command struct {
	Args, Env   []string
	StopTimeout time.Duration // between TERM and KILL, after Stop

	// The guard writes Farewell to FarewellTo once the command is dead, even if
	// the node is stopped. It holds that file open until then. It may be nil.
	FarewellTo *os.File
	Farewell   string
}

// A Process is the node's end of a guard.
type Process struct {
	// Started is closed once the command's process exists.
	Started chan struct{}
	// Ended delivers one Outcome, once no process of the command is left.
	Ended chan Outcome

	command Command
	link    *os.File
	orders  *json.Encoder
	permit  lease.Permit
	pid     atomic.Int64

	// backstop rings if the guard outlives its permit. That covers a guard that
	// is held in a way that its parent is not told of, as by a debugger.
	backstop   *clock.Alarm
	backstopAt atomic.Int64
}

// Prepare starts a guard, which waits for Start. The caller must have called
// AdoptOrphans, and must call Close after Ended, or in place of Start. A child
// of the caller's that is not in the caller's session may be killed with the command.
func Prepare(c Command) (*Process, error) {
	backstop, err := clock.NewAlarm()
	if err != nil {
		return nil, err
	}
	link, pid, err := spawn(c)
	if err != nil {
		backstop.Close()
		return nil, fmt.Errorf("cannot start the guard: %w", err)
	}
	p := &Process{
		Started:  make(chan struct{}),
		Ended:    make(chan Outcome, 1),
		command:  c,
		link:     link,
		orders:   json.NewEncoder(link),
		backstop: backstop,
	}
	go p.watch(pid)
	return p, nil
}

func spawn(c Command) (link *os.File, pid int, err error) {
	program, err := ownProgram()
	if err != nil {
		return nil, 0, err
	}
	link, far, err := socketPair()
	if err != nil {
		return nil, 0, err
	}
	defer far.Close()
	ours := []*os.File{far}
	if c.FarewellTo != nil {
		ours = append(ours, c.FarewellTo)
	}
	table, args := descriptors(ours...)
	pid, err = syscall.ForkExec(program, append([]string{Name}, args...), &syscall.ProcAttr{
		Env:   c.Env,
		Files: table,
		// In a session of its own, the guard is out of reach of Ctrl-Z, which stops
		// the node, and the command is out of reach of Ctrl-C, which would end the job.
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		link.Close()
	}
	return link, pid, err
}

func socketPair() (near, far *os.File, err error) {
	syscall.ForkLock.RLock() // no child may inherit them meanwhile
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	_ = syscall.SetNonblock(ends[0], true) // so that Close can end a read
	return os.NewFile(uintptr(ends[0]), "guard"), os.NewFile(uintptr(ends[1]), "node"), nil
}

// Start runs the command, with some variables changed.
func (p *Process) Start(variables []config.Variable, permit lease.Permit) {
	l := &launch{Variables: variables, StopTimeout: p.command.StopTimeout, Farewell: p.command.Farewell}
	for _, arg := range p.command.Args {
		l.Args = append(l.Args, []byte(arg))
	}
	p.send(order{Launch: l, Permit: permit})
}

// Renew replaces the permit.
func (p *Process) Renew(permit lease.Permit) { p.send(order{Permit: permit}) }

// Stop sends TERM, and KILL after the stop timeout or when the permit runs out.
func (p *Process) Stop() { p.send(order{Permit: p.permit, Stop: inGoodTime}) }

// Abort sends TERM, unless Stop has, and KILL after the permit's grace at the latest.
func (p *Process) Abort() { p.send(order{Permit: p.permit, Stop: atOnce}) }

func (p *Process) send(o order) {
	p.permit = o.Permit
	p.backstopAt.Store(int64(overdue(o.Permit)))
	p.backstop.Set(overdue(o.Permit))
	_ = p.orders.Encode(o) // a guard that has gone cannot read it, and Ended reports that
}

// PID is the command's process id. It is 0 before the start, and from the moment
// that the command has exited or has been told to stop.
func (p *Process) PID() int { return int(p.pid.Load()) }

// Close frees what Prepare took.
func (p *Process) Close() {
	p.link.Close()
	p.backstop.Close()
}

// watch waits for the guard to end, and then kills whatever it has left behind.
func (p *Process) watch(guard int) {
	lastReport := make(chan report, 1)
	go func() { lastReport <- p.readReports() }()
	ended := make(chan bool, 1)
	go func() { ended <- awaitGuard(guard) }()

	orderly := p.awaitInTime(guard, ended)
	last := <-lastReport
	// An orderly guard ends only when it has no descendant.
	if !orderly {
		left := tree{group: last.Group}
		left.killUntil(left.isEmpty)
		last.Killed = true
		if p.isOverdue() {
			last.Cause = cmp.Or(last.Cause, Lapsed)
			last.CutShort = true
		}
	}
	last.Cause = cmp.Or(last.Cause, GuardLost)
	p.Ended <- last.Outcome
}

func (p *Process) isOverdue() bool {
	due := lease.Time(p.backstopAt.Load())
	return due != 0 && clock.Now() >= due
}

// awaitInTime kills a guard that outlives its permit.
func (p *Process) awaitInTime(guard int, ended chan bool) (orderly bool) {
	for {
		select {
		case orderly = <-ended:
			return orderly
		case <-p.backstop.C:
		}
		if !p.isOverdue() {
			continue
		}
		// Whatever holds the guard may also delay its death, so do not wait for that.
		left := tree{group: guard}
		left.killUntil(func() bool { return len(ended) > 0 })
		return false
	}
}

func (p *Process) readReports() (last report) {
	defer p.pid.Store(0)
	for last = range receive[report](p.link) {
		if last.Cause == "" {
			p.pid.Store(int64(last.Group))
			close(p.Started) // every later report has a cause
		} else {
			p.pid.Store(0)
		}
	}
	return last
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
