package guard

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/proc"
)

// A tree is the command's processes. As this process adopts orphans, none can
// leave the tree by calling setsid or by outliving its parent.
type tree struct {
	group int // the command's own, or 0 if that is unknown

	// fuse, in the guard, can kill the groups that are known without a new list
	// of processes, which takes long on a busy host. It is nil in the node.
	fuse *fuse
}

// AdoptOrphans makes this process the parent of each descendant whose own
// parent dies, and checks that it can list them.
func AdoptOrphans() error {
	self, err := os.Readlink("/proc/self")
	if err != nil || self != strconv.Itoa(os.Getpid()) {
		return errors.New("cannot find the command's processes: /proc is missing, or is that of another namespace")
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot adopt the command's processes: %w", err)
	}
	return nil
}

// ownProgram is this very program, even if its file has since been replaced.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// nameGuard gives the guard a name of its own, so that a user who kills every
// ringlead by name does not kill both watchers at once.
func nameGuard() {
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0) // it is "exe" otherwise
}

// commandAttributes also kills the command if the guard dies before its fuse is laid.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// terminateRest sends TERM to the processes outside the command's own group.
func (t *tree) terminateRest() {
	processes, _ := t.list() // those that are missed get KILL
	t.fuse.coverAll(processes)
	for _, p := range processes {
		if p.Group != t.group {
			_ = syscall.Kill(p.PID, syscall.SIGTERM) // it may have ended
			_ = syscall.Kill(p.PID, syscall.SIGCONT)
		}
	}
}

// kill sends KILL to each process, and to its group, which catches the children
// that it has forked since it was listed.
func (t *tree) kill() {
	if t.fuse != nil {
		t.fuse.blow()
	}
	processes, _ := t.list() // the caller tries again until the tree is empty
	ownGroup := syscall.Getpgrp()
	for _, p := range processes {
		if p.Group != ownGroup && p.Group > 1 {
			_ = syscall.Kill(-p.Group, syscall.SIGKILL) // it may have ended
		}
		_ = syscall.Kill(p.PID, syscall.SIGKILL)
	}
}

// isEmpty collects the processes that have ended, and reports whether none is left.
func (t *tree) isEmpty() bool {
	processes, err := t.list()
	for _, p := range processes {
		_, _ = syscall.Wait4(p.PID, nil, syscall.WNOHANG, nil) // it may be no child of ours yet
	}
	return err == nil && len(processes) == 0
}

// awaitStrays has nothing to wait for, since every orphan becomes a child.
func (*tree) awaitStrays() {}

// list gives the tree's processes. In the guard, those are all its descendants.
// The node has others, such as ringcat. They are in its own session, which no
// process of the command can enter.
func (t *tree) list() (proc.Table, error) {
	table, err := proc.List()
	if t.fuse == nil {
		session, _ := unix.Getsid(0) // it cannot fail
		table = slices.DeleteFunc(table, func(p proc.Process) bool { return p.Session == session })
	}
	return table.Descendants(os.Getpid()), err
}
