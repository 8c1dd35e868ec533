//go:build linux

package lab

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"ringcat/internal/common/proc"
	"ringcat/internal/lab/network"
)

// Starvation is how much a busy machine held back a run in a sandbox. The run is
// owed one core whenever it has work to do.
type Starvation struct {
	// Lost is the time that it was owed and did not get, which counts towards no time-out.
	Lost time.Duration
	// LongestStall is the most that one host lost at a stretch. The lab cannot
	// make up for that, since the program's own timers ran on.
	LongestStall time.Duration
}

// A coreMeter estimates the Starvation from a look at each inspection.
type coreMeter struct {
	Starvation
	lastLook, cpu time.Duration
	// balance also falls, when the run has worked between two looks that found it idle.
	balance time.Duration
	stalls  map[network.Host]time.Duration
	// isStopped is set when the run is over, and the looks no longer come regularly.
	isStopped bool
}

// look takes the CPU time used so far, and the hosts that have work to do.
func (m *coreMeter) look(now, cpu time.Duration, working []network.Host) {
	elapsed := now - m.lastLook
	used := min(max(cpu-m.cpu, 0), elapsed)
	m.lastLook, m.cpu = now, cpu

	// If this look is late, the router was held back, and the network with it.
	owed := max(elapsed-inspectionPeriod, 0)
	m.LongestStall = max(m.LongestStall, owed-used)
	if len(working) > 0 {
		owed = elapsed
	}
	m.balance = max(m.balance+owed-used, 0)
	m.Lost = max(m.Lost, m.balance)

	stalls := map[network.Host]time.Duration{}
	for _, host := range working {
		stalls[host] = m.stalls[host] + owed - used
		m.LongestStall = max(m.LongestStall, stalls[host])
	}
	m.stalls = stalls
}

// measureStarvation gives the run back the time that it has lost since the last look.
func (r *router) measureStarvation(processes proc.Table) {
	if r.meter.isStopped {
		return
	}
	self, _ := proc.Read(os.Getpid()) // without it, a little more time seems lost
	cpu := self.CPU
	for _, p := range processes {
		cpu += p.CPU
	}
	var working []network.Host
	for _, b := range r.boots {
		if b != nil && hasWork(processes, b.init.Process.Pid) {
			working = append(working, b.host)
		}
	}
	r.meter.look(r.now(), cpu, working)
	if r.isStretchedTooFar() {
		r.meter.LongestStall = r.meter.Lost // it will never be made up for
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastProgress = min(r.now(), r.lastProgress+r.meter.Lost-r.result.Starvation.Lost)
	r.result.Starvation = r.meter.Starvation
}

// isOutOfTime reports whether the plan's time-out has passed, not counting lost time.
func (r *router) isOutOfTime() bool {
	return r.plan.Timeout > 0 && r.now()-r.meter.Lost > r.plan.Timeout || r.isStretchedTooFar()
}

// isStretchedTooFar gives an end to a run that is starved for ever.
func (r *router) isStretchedTooFar() bool {
	return r.plan.Timeout > 0 && r.meter.Lost > max(10*r.plan.Timeout, time.Minute)
}

// hasWork reports whether a host's process 1, or any other of its processes, has a core or waits for one.
func hasWork(processes proc.Table, init int) bool {
	isStarting := slices.ContainsFunc(processes, func(p proc.Process) bool { return p.PID == init && p.IsRunnable })
	return isStarting || slices.ContainsFunc(processes.Descendants(init), hasRunnableThread)
}

// hasRunnableThread looks at each thread, since a JVM's first one only waits.
// That is slow, so it spares a process that has yet to compute.
func hasRunnableThread(p proc.Process) bool {
	if p.IsRunnable || p.Threads == 1 || p.OwnCPU == 0 {
		return p.IsRunnable
	}
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.PID)) // it may have ended
	return slices.ContainsFunc(threads, func(entry os.DirEntry) bool {
		id, _ := strconv.Atoi(entry.Name())
		thread, _ := proc.Read(id) // likewise
		return thread.IsRunnable
	})
}
