//go:build linux

package grade

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/proc"
)

// A load is what our own runs ask of the machine at one moment.
type load struct {
	threads int     // those that have a core, or wait for one
	busiest int     // the most of those that one run has
	memory  float64 // as a share of the machine's
}

// measureLoad takes each child of this process, with its descendants, for a run.
func measureLoad() load {
	table, _ := proc.List() // a part of it is still a guide
	var l load
	var resident int64
	runOf, threadsOf := map[int]int{}, map[int]int{}
	for _, p := range table.Descendants(os.Getpid()) {
		run, known := runOf[p.Parent]
		if !known {
			run = p.PID
		}
		runOf[p.PID] = run
		threads := runnableThreads(p)
		threadsOf[run] += threads
		l.threads += threads
		l.busiest = max(l.busiest, threadsOf[run])
		resident += p.Memory
	}
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil {
		l.memory = float64(resident) / (float64(system.Totalram) * float64(system.Unit))
	}
	return l
}

// runnableThreads looks at each thread, since a JVM's first one only waits.
func runnableThreads(p proc.Process) int {
	threads := []proc.Process{p}
	if p.Threads > 1 {
		threads = nil
		entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.PID)) // it may have ended
		for _, entry := range entries {
			id, _ := strconv.Atoi(entry.Name())
			thread, _ := proc.Read(id) // likewise
			threads = append(threads, thread)
		}
	}
	count := 0
	for _, thread := range threads {
		if thread.IsRunnable {
			count++
		}
	}
	return count
}
