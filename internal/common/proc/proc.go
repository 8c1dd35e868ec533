// Package proc lists processes, from Linux's /proc.
package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Process is what /proc tells of one.
type Process struct {
	PID, Parent, Group, Session int
	IsZombie, IsStopped         bool
	IsRunnable                  bool // it has a core, or waits for one
	Threads                     int
	CPU                         time.Duration // its own, and that of its ended children
	OwnCPU                      time.Duration
	Memory                      int64 // resident bytes
}

// A Table is the processes of one moment.
type Table []Process

// List reads every process that /proc shows. After an error, such as a lack of
// descriptors, the table holds those that could be read.
func List() (Table, error) {
	entries, failure := os.ReadDir("/proc")
	var table Table
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		p, err := Read(pid)
		if err == nil {
			table = append(table, p)
		} else if !isOutOfSight(err) {
			failure = err
		}
	}
	return table, failure
}

// isOutOfSight reports whether a process has ended, or is hidden from this user.
func isOutOfSight(err error) bool {
	return errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ESRCH) || errors.Is(err, os.ErrPermission)
}

// Read describes one process.
func Read(pid int) (Process, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Process{}, err
	}
	// proc(5) numbers the fields from 1. The second is a name in parentheses,
	// which may hold anything, and the third is the state.
	const stateField, lastField = 3, 24
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= lastField-stateField {
		return Process{}, syscall.ESRCH
	}
	field := func(number int) int64 {
		value, _ := strconv.ParseInt(fields[number-stateField], 10, 64)
		return value
	}
	const tick = 10 * time.Millisecond
	return Process{
		PID:        pid,
		Parent:     int(field(4)),
		Group:      int(field(5)),
		Session:    int(field(6)),
		IsZombie:   fields[0] == "Z",
		IsStopped:  fields[0] == "T" || fields[0] == "t",
		IsRunnable: fields[0] == "R",
		Threads:    int(field(20)),
		CPU:        tick * time.Duration(field(14)+field(15)+field(16)+field(17)),
		OwnCPU:     tick * time.Duration(field(14)+field(15)),
		Memory:     field(24) * int64(os.Getpagesize()),
	}, nil
}

// Descendants lists a process's children, theirs, and so on, parents first.
func (t Table) Descendants(pid int) Table {
	children := map[int]Table{}
	for _, p := range t {
		if p.PID != pid { // a number that was reused during the scan could make a loop
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	found := children[pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}
