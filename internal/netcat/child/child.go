// Package child runs a program behind two pipes, and can end it together with
// the processes that it has started.
package child

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/command"
	"ringcat/internal/common/proc"
	"ringcat/internal/netcat/sock"
)

// killDelay is how long a program has to obey TERM.
const killDelay = 2 * time.Second

// A Program is a running process. Its descriptors do not block.
type Program struct {
	Input  int // what is written here is its standard input
	Output int // its standard output, which ends only once it has exited

	CloseInput, CloseOutput func() // each may be called more than once

	process        *os.Process
	exited         chan struct{}
	status, unread int // set before exited is closed
}

// Start runs a command in an environment. If that fails, nothing is left open.
// With countUnread, writing to Input does not fail before the program has exited.
func Start(words, environment []string, countUnread bool) (*Program, error) {
	input, stdin, err := pipe(true)
	if err != nil {
		return nil, err
	}
	output, stdout, err := pipe(false)
	if err != nil {
		unix.Close(input)
		stdin.Close()
		return nil, err
	}
	p := &Program{
		Input: input, CloseInput: sync.OnceFunc(func() { unix.Close(input) }),
		Output: output, CloseOutput: sync.OnceFunc(func() { unix.Close(output) }),
		exited: make(chan struct{}),
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = os.Stderr
	cmd.Env = environment
	cmd.SysProcAttr = sock.EndsWithUs()
	if err := cmd.Start(); err != nil {
		p.CloseInput()
		p.CloseOutput()
		stdin.Close()
		stdout.Close()
		return nil, err
	}
	p.process = cmd.Process
	if !countUnread {
		stdin.Close()
	}
	go func() {
		_ = cmd.Wait() // the state has all that the error would say
		p.status = command.Status(cmd.ProcessState.Sys().(syscall.WaitStatus))
		p.unread = sock.Unread(stdin)
		stdin.Close()
		stdout.Close() // only now, or `cat >file` would look finished at once
		close(p.exited)
	}()
	return p, nil
}

// pipe makes a pipe that we write to, or else one that we read from.
func pipe(weWrite bool) (ours int, theirs *os.File, err error) {
	end, theirs, err := os.Pipe()
	if err != nil {
		return -1, nil, err
	}
	if weWrite {
		end, theirs = theirs, end
	}
	ours, err = sock.Detach(end)
	if err != nil {
		end.Close()
		theirs.Close()
	}
	return ours, theirs, err
}

// Wait returns the program's status, once it has exited.
func (p *Program) Wait() int {
	<-p.exited
	return p.status
}

// Unread is how many bytes of its input the program left in the pipe when it exited.
func (p *Program) Unread() int {
	<-p.exited
	return p.unread
}

// EndAfter gives the program a time to exit by itself. Then it sends TERM to the
// program and its descendants, and later KILL to those that are left.
func (p *Program) EndAfter(grace time.Duration) {
	select {
	case <-p.exited:
		return
	case <-time.After(grace):
	}
	family := append([]*os.Process{p.process}, descendants(p.process.Pid)...)
	end := time.Now().Add(killDelay)
	alive := signalAll(family, unix.SIGTERM)
	for alive && time.Now().Before(end) {
		time.Sleep(sock.RoomPause)
		alive = signalAll(family, 0)
	}
	signalAll(family, unix.SIGKILL)
	for _, descendant := range family[1:] {
		_ = descendant.Release()
	}
	p.Wait()
}

// signalAll reports whether any of the processes was still there.
func signalAll(processes []*os.Process, signal unix.Signal) bool {
	alive := false
	for _, process := range processes {
		if process.Signal(signal) == nil {
			alive = true
		}
	}
	return alive
}

// scanning lets one scan of /proc run at a time, since each takes descriptors.
var scanning sync.Mutex

// descendants finds none on a system without Linux's /proc. A process group
// would be simpler, but Ctrl-C would then miss the program.
func descendants(pid int) []*os.Process {
	scanning.Lock()
	defer scanning.Unlock()
	var table proc.Table
	var err error
	sock.Retry(time.Second, sock.RoomPause, func() bool {
		table, err = proc.List()
		return !sock.OutOfDescriptors(err)
	})
	var found []*os.Process
	for _, descendant := range table.Descendants(pid) {
		// On Linux this holds on to the process itself, even if its number is reused.
		if process, err := os.FindProcess(descendant.PID); err == nil {
			found = append(found, process)
		}
	}
	return found
}
