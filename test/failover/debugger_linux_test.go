package failover

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"ringcat/test/rig"
)

// A debugger stops a process without its parent being told, and delays its death.
// To the node, this guard is like one that a busy host has made late.
func TestAGuardThatADebuggerHolds(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	release := hold(t, c.processes(first.host)["ringguard"])
	c.Unplug(first.host)
	c.awaitStart(first, first.host)
	release()
	c.nodes[first.host].AwaitNote("stopped the command, because its lease ran out")
}

// Go never ends the main thread, so a tracer that ran on it could not let go.
// This keeps every goroutine but the main one off that thread.
func init() { runtime.LockOSThread() }

// hold stops every thread of a process, as a debugger does.
func hold(t *testing.T, pid int) (release func()) {
	t.Helper()
	threads, err := os.ReadDir(fmt.Sprint("/proc/", pid, "/task"))
	rig.Check(t, err)

	held, release := context.WithCancel(t.Context())
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // the thread ends with this goroutine, which lets the process go
		result <- seize(threads)
		<-held.Done()
	}()
	err = <-result
	if errors.Is(err, unix.EPERM) {
		rig.Skip(t, "needs leave to trace a process: "+err.Error())
	}
	rig.Check(t, err)
	return release
}

func seize(threads []os.DirEntry) error {
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		if err != nil {
			return err
		}
		if err := unix.PtraceSeize(id); err != nil {
			return err
		}
		if err := unix.PtraceInterrupt(id); err != nil {
			return err
		}
	}
	return nil
}
