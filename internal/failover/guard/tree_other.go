//go:build !linux

package guard

import (
	"os"
	"syscall"
	"time"

	"ringcat/internal/failover/lease"
)

// A tree is the command's process group. A descendant that leaves the group, by
// setsid or a shell's job control, is out of reach on this system.
type tree struct {
	group int // 0 if it is unknown
	fuse  *fuse
}

// AdoptOrphans does nothing on this system.
func AdoptOrphans() error { return nil }

func ownProgram() (string, error) { return os.Executable() }

func nameGuard() {}

func commandAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func (*tree) terminateRest() {}

func (t *tree) kill() { t.signalGroup(syscall.SIGKILL) }

func (t *tree) isEmpty() bool { return t.group == 0 || syscall.Kill(-t.group, 0) != nil }

// awaitStrays waits for the members of the group whose parents have died.
func (t *tree) awaitStrays() {
	for !t.isEmpty() {
		time.Sleep(killAgain)
	}
}

// A fuse does nothing on this system, where one of the two watchers must live.
type fuse struct{}

func newFuse() (*fuse, error) { return &fuse{}, nil }

func (*fuse) set(lease.Time) {}

func (*fuse) cover(int) {}

func (*fuse) coverNewGroups() {}
