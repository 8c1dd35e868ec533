package guard

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/proc"
	"ringcat/internal/failover/lease"
)

// A fuse has the kernel kill the command when neither watcher can. It has two parts.
//
// A timer kills the guard, even a stopped one, soon after its permit runs out.
//
// For each process group of the command the guard holds both ends of a pipe. A
// pipe can signal a group when its other end closes (O_ASYNC in fcntl(2)), and
// these send KILL. So however the guard dies, the groups die with it.
type fuse struct {
	timer int32

	mu    sync.Mutex
	pipes map[int][2]int // by group
}

// maxGroups leaves the guard enough descriptors to list processes with.
const maxGroups = 256

func newFuse() (*fuse, error) {
	// This is struct sigevent, whose zero way of notifying is a signal.
	event := struct {
		value          uintptr
		signal, notify int32
		padding        [64]byte
	}{signal: int32(syscall.SIGKILL)}
	f := &fuse{pipes: map[int][2]int{}}
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_BOOTTIME, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&f.timer)))
	if errno != 0 {
		return nil, fmt.Errorf("cannot make a timer: %w", errno)
	}
	return f, nil
}

// set replaces the time at which the guard is killed.
func (f *fuse) set(at lease.Time) {
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(at))}
	_, _, _ = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(f.timer), unix.TIMER_ABSTIME, uintptr(unsafe.Pointer(&when)), 0, 0, 0) // the timer and the time are valid
}

// cover ties a process group's life to the guard's.
func (f *fuse) cover(group int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var ends [2]int
	_, covered := f.pipes[group]
	if covered || len(f.pipes) >= maxGroups || group == syscall.Getpgrp() || unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return
	}
	f.pipes[group] = ends
	// Either end may be the first to close. If a call fails, the two watchers remain.
	for _, end := range ends {
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETOWN, -group)
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(syscall.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
}

// drop forgets the groups that a test picks, which kills whatever is in them.
func (f *fuse) drop(picks func(group int) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for group, ends := range f.pipes {
		if picks(group) {
			syscall.Close(ends[0])
			syscall.Close(ends[1])
			delete(f.pipes, group)
		}
	}
}

// blow kills every group that is covered.
func (f *fuse) blow() { f.drop(func(int) bool { return true }) }

// coverAll covers the groups of these processes, and forgets those that are empty.
func (f *fuse) coverAll(processes proc.Table) {
	f.drop(func(group int) bool { return syscall.Kill(-group, 0) == syscall.ESRCH })
	for _, p := range processes {
		f.cover(p.Group)
	}
}

// coverNewGroups looks for new groups for ever: often at first, when a command
// starts its helpers, and then every few seconds.
func (f *fuse) coverNewGroups() {
	const firstPause, longestPause = 50 * time.Millisecond, 3 * time.Second
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		time.Sleep(pause)
		f.coverAll(proc.Below(os.Getpid())) // the next list makes up for a short one
	}
}
