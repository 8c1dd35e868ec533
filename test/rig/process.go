package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ringcat/internal/common/proc"
)

// A Process is a command in a process group of its own, with its own TMPDIR.
type Process struct {
	*exec.Cmd
	t      testing.TB
	files  string
	ended  chan struct{}
	killed bool
}

// Start runs a command in dir. It is killed, with its group, when the test ends.
func Start(t testing.TB, dir string, command ...string) *Process {
	t.Helper()
	p := &Process{Cmd: exec.Command(command[0], command[1:]...), t: t, files: t.TempDir(), ended: make(chan struct{})}
	create := func(name string) *os.File {
		f, err := os.Create(filepath.Join(p.files, name))
		Check(t, err)
		return f
	}
	stdout, stderr := create("stdout"), create("stderr")
	defer stdout.Close()
	defer stderr.Close()
	Check(t, os.Mkdir(filepath.Join(p.files, "tmp"), 0o777))
	p.Dir = dir
	p.Stdout, p.Stderr = stdout, stderr
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.Env = append(p.Environ(), "TMPDIR="+filepath.Join(p.files, "tmp"), "PATH="+Bin("")+":"+os.Getenv("PATH"))
	Check(t, p.Start())
	go func() {
		_ = p.Wait() // End reports the status
		close(p.ended)
	}()
	t.Cleanup(func() {
		if p.Running() {
			p.SignalGroup(syscall.SIGKILL)
		}
	})
	return p
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// SignalGroup signals the process and its children, as a terminal does.
func (p *Process) SignalGroup(s syscall.Signal) { _ = syscall.Kill(-p.Process.Pid, s) }

// Out is the stdout so far.
func (p *Process) Out() string { return Read(p.t, p.files, "stdout") }

// Notes is the stderr so far.
func (p *Process) Notes() string { return Read(p.t, p.files, "stderr") }

// AwaitNote waits for some text on stderr.
func (p *Process) AwaitNote(text string) {
	p.t.Helper()
	if !Eventually(func() bool { return strings.Contains(p.Notes(), text) }) {
		p.t.Fatalf("never said %q: %v", text, p)
	}
}

// EndsWithin waits for the process to end, and reports whether it did.
func (p *Process) EndsWithin(limit time.Duration) bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(limit):
		return false
	}
}

// End waits for the status, and wants no process or temporary file to be left.
func (p *Process) End() int {
	p.t.Helper()
	if !p.EndsWithin(2 * time.Minute) {
		p.t.Fatalf("did not end: %v", p)
	}
	// Ctrl-C ends a pipeline's processes by itself, a moment after their shell.
	if !Eventually(p.groupHasEnded) {
		p.SignalGroup(syscall.SIGKILL)
		p.t.Errorf("left a process: %v", p)
	}
	left, _ := filepath.Glob(filepath.Join(p.files, "tmp", "*"))
	if len(left) > 0 && !p.killed {
		p.t.Errorf("left %s: %v", left, p)
	}
	return p.ProcessState.ExitCode()
}

// groupHasEnded does not count a zombie, which process 1 may be slow to collect.
func (p *Process) groupHasEnded() bool {
	if syscall.Kill(-p.Process.Pid, 0) != nil {
		return true
	}
	table, err := proc.List()
	members := slices.DeleteFunc(table, func(each proc.Process) bool { return each.Group != p.Process.Pid })
	lives := func(each proc.Process) bool { return !each.IsZombie || each.Threads > 1 }
	return err == nil && len(members) > 0 && !slices.ContainsFunc(members, lives)
}

// Stop signals the process alone, and is then End. Only KILL may leave a temporary file.
func (p *Process) Stop(s syscall.Signal) int {
	p.t.Helper()
	p.killed = s == syscall.SIGKILL
	_ = p.Process.Signal(s) // it may have ended
	return p.End()
}

// Elects wants the process to succeed, naming this coordinator in its one line.
func (p *Process) Elects(winner string) {
	p.t.Helper()
	status := p.End()
	if out := p.Out(); status != 0 || out != winner+" is the new coordinator.\n" && out != winner+" is now the coordinator.\n" {
		p.t.Errorf("want %s elected, got status %d: %v", winner, status, p)
	}
}

// Fails wants status 1, nothing on stdout, and this reason on stderr.
func (p *Process) Fails(why string) {
	p.t.Helper()
	if status := p.End(); status != 1 || p.Out() != "" || !strings.Contains(p.Notes(), why) {
		p.t.Errorf("want status 1 and %q, got status %d: %v", why, status, p)
	}
}

func (p *Process) String() string {
	return fmt.Sprintf("%q\nstdout: %s\nstderr: %s", p.Args, p.Out(), p.Notes())
}

// Gauge wraps a command so that peak gives, in KiB, the largest process of its
// runs. It takes GNU time, because a child of ours would count our memory too.
func Gauge(t testing.TB, command []string) (wrapped []string, peak func() int) {
	Need(t, "time")
	dir := t.TempDir()
	return append([]string{"time", "-q", "-f", "%M", "-a", "-o", filepath.Join(dir, "KiB")}, command...), func() (most int) {
		for _, field := range strings.Fields(Read(t, dir, "KiB")) {
			size, err := strconv.Atoi(field)
			Check(t, err)
			most = max(most, size)
		}
		return most
	}
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Read is the content of a file.
func Read(t testing.TB, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	Check(t, err)
	return string(content)
}

// Write makes a file of lines.
func Write(t testing.TB, dir, name string, lines ...string) {
	t.Helper()
	Check(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

// Homework is the script that is a node.
var Homework = filepath.Join(Root(), "homework4.sh")
