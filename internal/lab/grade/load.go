//go:build linux

package grade

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/proc"
)

// A load is what our own runs ask of the machine.
type load struct {
	threads int // those that have a core, or wait for one
	// lasting counts those that did so at the last scan too, and busiest the most of them that one run has.
	lasting, busiest int
	memory           float64 // as a share of the machine's
}

// A scanner measures the load. It holds the threads that its last scan found runnable.
type scanner map[int]bool

// scan takes each child of this process, with its descendants, for a run.
func (s *scanner) scan() load {
	table, _ := proc.List() // a part of it is still a guide
	var l load
	var resident int64
	runnable := scanner{}
	runOf, lastingOf := map[int]int{}, map[int]int{}
	for _, p := range table.Descendants(os.Getpid()) {
		run := cmp.Or(runOf[p.Parent], p.PID)
		runOf[p.PID] = run
		resident += p.Memory
		for _, thread := range runnableThreads(p) {
			runnable[thread] = true
			if (*s)[thread] {
				l.lasting++
				lastingOf[run]++
			}
		}
		l.busiest = max(l.busiest, lastingOf[run])
	}
	*s, l.threads = runnable, len(runnable)
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil {
		l.memory = float64(resident) / (float64(system.Totalram) * float64(system.Unit))
	}
	return l
}

// runnableThreads looks at each thread, since a JVM's first one only waits. That
// is slow, so it spares a process that has yet to compute, such as a host's process 1.
func runnableThreads(p proc.Process) []int {
	threads := []proc.Process{p}
	if p.Threads > 1 && p.CPU > 0 {
		threads = nil
		entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.PID)) // it may have ended
		for _, entry := range entries {
			id, _ := strconv.Atoi(entry.Name())
			thread, _ := proc.Read(id) // likewise
			threads = append(threads, thread)
		}
	}
	var ids []int
	for _, thread := range threads {
		if thread.IsRunnable {
			ids = append(ids, thread.PID)
		}
	}
	return ids
}

// othersRunnable counts the whole machine's runnable threads but the caller. That
// is far quicker than a scan, but includes the work of other users.
func othersRunnable() (int, error) {
	line, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return 0, err
	}
	var average float64
	var runnable int
	_, err = fmt.Sscanf(string(line), "%f %f %f %d/", &average, &average, &average, &runnable)
	return max(runnable-1, 0), err
}
