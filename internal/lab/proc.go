//go:build linux

package lab

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"ringcat/internal/common/proc"
)

// hostProcesses lists the processes of all the hosts, for the router of Run.
func hostProcesses() proc.Table {
	table, _ := proc.List() // those that could be read will do
	return slices.DeleteFunc(table, func(p proc.Process) bool { return p.PID == os.Getpid() })
}

func isHostInit(p proc.Process) bool { return p.Parent == os.Getpid() }

// newestCommand is the command line of a process's newest child, or of that one's
// newest child, and so on. That is most often what a script is waiting for. It
// is "" for a process that has no child.
func newestCommand(table proc.Table, pid int) string {
	child := 0
	for _, p := range table {
		if p.Parent == pid && !p.IsZombie {
			child = max(child, p.PID)
		}
	}
	if child == 0 {
		return ""
	}
	command := newestCommand(table, child)
	if command != "" {
		return command
	}
	line, _ := ReadStart(fmt.Sprintf("/proc/%d/cmdline", child), longestLine) // it may have ended
	return strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " "))
}

// A workload tells a program that is computing from one that wakes now and then.
type workload struct {
	cpu    map[int]time.Duration // of each process, at the last look
	active map[int]bool          // those that had run, or wanted to
}

// isComputing reports whether some process was active at this look and at the last.
func (w *workload) isComputing(table proc.Table) bool {
	last := *w
	*w = workload{cpu: map[int]time.Duration{}, active: map[int]bool{}}
	computing := false
	for _, p := range table {
		w.cpu[p.PID] = p.OwnCPU
		w.active[p.PID] = p.IsRunnable || p.OwnCPU > last.cpu[p.PID]
		computing = computing || w.active[p.PID] && last.active[p.PID]
	}
	return computing
}
