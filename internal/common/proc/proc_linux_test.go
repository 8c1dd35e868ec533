package proc_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"ringcat/internal/common/proc"
	"ringcat/test/rig"
)

func TestAChildFromStartToEnd(t *testing.T) {
	shell := filepath.Join(t.TempDir(), "a) Z 1 (b") // a name that looks like the fields after it
	rig.Check(t, os.Symlink("/bin/sh", shell))
	child := &exec.Cmd{Path: shell, Args: []string{"sh", "-c", "while :; do :; done"}, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}
	rig.Check(t, child.Start())
	t.Cleanup(func() { _ = child.Process.Kill() })
	pid := child.Process.Pid
	await := func(what string, holds func(proc.Process) bool) proc.Process {
		t.Helper()
		var p proc.Process
		if !rig.Eventually(func() bool {
			p, _ = proc.Read(pid)
			return holds(p)
		}) {
			t.Fatalf("the child is not %s: %+v", what, p)
		}
		return p
	}

	p := await("busy", func(p proc.Process) bool { return p.IsRunnable && p.CPU >= 20*time.Millisecond })
	self, err := proc.Read(os.Getpid())
	rig.Check(t, err)
	isOurs := p.PID == pid && p.Parent == self.PID && p.Group == pid && p.Session == self.Session
	if !isOurs || p.Threads != 1 || p.IsZombie || p.IsStopped || p.Memory < 64<<10 || p.Memory > 64<<20 {
		t.Errorf("got %+v as the child of %+v", p, self)
	}
	table, err := proc.List()
	rig.Check(t, err)
	if got := pids(table.Descendants(self.PID)); !slices.Equal(got, []int{pid}) {
		t.Errorf("got the descendants %v, want only %d", got, pid)
	}

	rig.Check(t, child.Process.Signal(syscall.SIGSTOP))
	await("stopped", func(p proc.Process) bool { return p.IsStopped && !p.IsRunnable })
	rig.Check(t, child.Process.Kill())
	await("a zombie", func(p proc.Process) bool { return p.IsZombie })
	_ = child.Wait()
	if _, err := proc.Read(pid); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a child that has been collected", err)
	}
}

func TestDescendants(t *testing.T) {
	table := proc.Table{{PID: 9, Parent: 5}, {PID: 5, Parent: 2}, {PID: 2, Parent: 1}, {PID: 7, Parent: 1}, {PID: 6, Parent: 2}}
	if got := pids(table.Descendants(2)); !slices.Equal(got, []int{5, 6, 9}) {
		t.Errorf("got %v, want 5, 6 and then 9", got)
	}
	loop := proc.Table{{PID: 3, Parent: 2}, {PID: 2, Parent: 3}}
	if got := pids(loop.Descendants(2)); !slices.Equal(got, []int{3}) {
		t.Errorf("got %v from a loop, want 3 and not the process itself", got)
	}
}

func pids(table proc.Table) []int {
	var all []int
	for _, p := range table {
		all = append(all, p.PID)
	}
	return all
}
