package failover

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"ringcat/test/rig"
)

// A debugger stops a process without its parent being told, and delays its death.
func TestAGuardThatADebuggerHolds(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	threads, err := os.ReadDir(fmt.Sprint("/proc/", c.processes(first.host)["ringguard"], "/task"))
	rig.Check(t, err)

	runtime.LockOSThread() // the thread ends with the test, which lets the guard go
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		rig.Check(t, err)
		if err := unix.PtraceSeize(id); err != nil {
			rig.Skip(t, "needs leave to trace a process: "+err.Error())
		}
		rig.Check(t, unix.PtraceInterrupt(id))
	}
	c.Unplug(first.host)
	c.awaitStart(first, first.host)
}
