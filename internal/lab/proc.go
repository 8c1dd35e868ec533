//go:build linux

package lab

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

func processIDs() []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// A process is what /proc tells of one.
type process struct {
	pid, parent int
	isZombie    bool
	cpu         time.Duration // its own, and that of its ended children
	memory      int64         // resident bytes
}

// otherProcesses lists every process that /proc shows, but the caller.
func otherProcesses() []process {
	var processes []process
	for _, pid := range processIDs() {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err == nil && pid != os.Getpid() {
			processes = append(processes, parseStat(pid, stat))
		}
	}
	return processes
}

func parseStat(pid int, stat []byte) process {
	// proc(5) numbers the fields from 1. The second is a name in parentheses, and the third the state.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	field := func(number int) int64 {
		value, _ := strconv.ParseInt(fields[number-3], 10, 64)
		return value
	}
	const tick = 10 * time.Millisecond
	return process{
		pid:      pid,
		parent:   int(field(4)),
		isZombie: fields[0] == "Z",
		cpu:      tick * time.Duration(field(14)+field(15)+field(16)+field(17)),
		memory:   field(24) * int64(os.Getpagesize()),
	}
}

// A processTree has the living children of each process.
type processTree map[int][]int

func readProcessTree() processTree {
	tree := processTree{}
	for _, p := range otherProcesses() {
		if !p.isZombie {
			tree[p.parent] = append(tree[p.parent], p.pid)
		}
	}
	return tree
}

// newestCommand is the command line of a process's newest child, or of that one's
// newest child, and so on. That is most often what a script is waiting for. It
// is "" for a process that has no child.
func (t processTree) newestCommand(pid int) string {
	if len(t[pid]) == 0 {
		return ""
	}
	child := slices.Max(t[pid])
	command := t.newestCommand(child)
	if command != "" {
		return command
	}
	line := readStart(fmt.Sprintf("/proc/%d/cmdline", child))
	return strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " "))
}
