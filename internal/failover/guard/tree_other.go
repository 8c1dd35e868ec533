//go:build !linux

package guard

import (
	"os"
	"syscall"
	"time"
)

// A tree is the command's process group. A descendant that leaves the group, by
// setsid or a shell's job control, is out of reach on this system.
type tree struct {
	group int // 0 if it is unknown
}

// AdoptOrphans does nothing on this system.
func AdoptOrphans() error { return nil }

func ownProgram() (string, error) { return os.Executable() }

func nameGuard() {}

func commandAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func (t *tree) terminate() { t.signal(syscall.SIGTERM) }

func (t *tree) kill() { t.signal(syscall.SIGKILL) }

func (t *tree) signal(signal syscall.Signal) {
	if t.group != 0 { // which would mean this process's own
		_ = syscall.Kill(-t.group, signal) // it may have ended
	}
}

func (t *tree) isEmpty() bool { return t.group == 0 || syscall.Kill(-t.group, 0) != nil }

// awaitStrays waits for the members of the group whose parents have died.
func (t *tree) awaitStrays() {
	for !t.isEmpty() {
		time.Sleep(killAgain)
	}
}
