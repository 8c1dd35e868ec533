package guard

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A tree is every descendant of this process. As this process adopts orphans,
// none can leave the tree by calling setsid or by outliving its parent.
type tree struct {
	group int // of no use here: the list of descendants gives every group

	// warned holds the processes that have had TERM. Listing processes takes long
	// on a busy host, and these can be killed without a new list.
	warned []*os.Process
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
	_ = os.WriteFile("/proc/self/comm", []byte("ringguard"), 0) // it is "exe" otherwise
}

// commandAttributes also kills the command itself if both watchers die at once.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func (t *tree) terminate() {
	// Each handle is a descriptor, and the next list must still be able to open files.
	const maxHandles = 256
	for _, p := range descendants() {
		if len(t.warned) < maxHandles {
			handle, _ := os.FindProcess(p.pid) // it cannot fail on Linux
			t.warned = append(t.warned, handle)
		}
		_ = syscall.Kill(p.pid, syscall.SIGTERM) // it may have ended
	}
}

// kill sends KILL to each process, and to its group, which catches the children
// that it has forked since it was listed.
func (t *tree) kill() {
	for _, handle := range t.warned {
		_ = handle.Kill() // it may have ended
	}
	t.warned = nil
	ownGroup := syscall.Getpgrp()
	for _, p := range descendants() {
		if p.group != ownGroup && p.group > 1 {
			_ = syscall.Kill(-p.group, syscall.SIGKILL) // it may have ended
		}
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	}
}

// isEmpty collects the children that have ended, and reports whether none is
// left. A process with no child has no descendant.
func (*tree) isEmpty() bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid <= 0 {
			return err == syscall.ECHILD
		}
	}
}

// awaitStrays has nothing to wait for, since every orphan becomes a child.
func (*tree) awaitStrays() {}

type process struct{ pid, group int }

// descendants lists the processes below this one, parents first.
func descendants() []process {
	entries, _ := os.ReadDir("/proc") // the caller tries again until the tree is empty
	children := map[int][]process{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		// The line is "PID (NAME) STATE PARENT GROUP ...", and NAME may hold anything.
		fields := bytes.SplitN(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" "), 5)
		if len(fields) < 5 {
			continue
		}
		parent, _ := strconv.Atoi(string(fields[2]))
		group, _ := strconv.Atoi(string(fields[3]))
		children[parent] = append(children[parent], process{pid, group})
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found
}
