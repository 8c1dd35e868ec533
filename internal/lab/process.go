//go:build linux

package lab

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// The roles in which the program starts itself again. A role is the new
// process's argument 0, so that ps shows it.
const (
	roleUp   = "ringlab-up"   // the router of Up
	roleRun  = "ringlab-run"  // the router of Run
	roleHost = "ringlab-host" // process 1 of a host of Run
)

// Role gives the function to run in place of main, or nil if a user started this process.
func Role(args []string) func() error {
	switch args[0] {
	case roleUp:
		return func() error { return keepHosts(args[1], args[2:]) }
	case roleRun:
		return func() error { return followPlan(os.Stdin, os.Stdout) }
	case roleHost:
		return func() error { return runHost(args[1], args[2:]) }
	default:
		return nil
	}
}

// selfCommand is a command that starts this program in a role.
func selfCommand(role string, args ...string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{role}, args...)}
}

// newNamespaces starts a process in a new user namespace, and in the other new
// namespaces that flags names. There the caller's user and group have these ids.
func newNamespaces(user, group int, flags uintptr) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | flags,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: group, HostID: os.Getegid(), Size: 1}},
	}
	if os.Geteuid() == 0 {
		// Root keeps its power over other users' files, and can become another user.
		attributes.UidMappings = everyID("/proc/self/uid_map")
		attributes.GidMappings = everyID("/proc/self/gid_map")
		attributes.GidMappingsEnableSetgroups = maySetGroups()
	}
	return attributes
}

// maySetGroups reports whether the caller's user namespace lets root change its groups.
func maySetGroups() bool {
	setting, _ := os.ReadFile("/proc/self/setgroups")
	return strings.HasPrefix(string(setting), "allow")
}

// everyID maps each id that the caller's user namespace has to itself.
func everyID(mapFile string) []syscall.SysProcIDMap {
	content, _ := os.ReadFile(mapFile) // if it is missing, starting the process says why
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(content)) {
		var first, outside, size int64
		_, err := fmt.Sscan(line, &first, &outside, &size)
		if err == nil {
			const largest = 1<<31 - 1 // for an int of 32 bits
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: int(first), HostID: int(first), Size: int(min(size, largest))})
		}
	}
	return ranges
}

// hasID reports whether the caller's user namespace has an id.
func hasID(mapFile string, id int) bool {
	return slices.ContainsFunc(everyID(mapFile), func(ids syscall.SysProcIDMap) bool {
		return id >= ids.ContainerID && id-ids.ContainerID < ids.Size
	})
}
