//go:build linux

package lab

import (
	"errors"
	"fmt"
	"io/fs"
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
// With an error, a status of 0 means that the lab itself failed.
func Role(args []string) func() (status int, err error) {
	switch args[0] {
	case roleUp:
		return func() (int, error) { return keepHosts(args[1], args[2:]) }
	case roleRun:
		return func() (int, error) { return 0, followPlan(os.Stdin, os.Stdout) }
	case roleHost:
		return func() (int, error) { return 0, runHost(args[1], args[2:]) }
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

// shellStatus is a process's status as a shell gives it: 128 plus the signal that killed it.
func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// launch finds a command as a shell would, and calls start with it. If that
// fails, it gives a shell's status and the reason.
func launch(command []string, start func(path string, args []string) error) (int, error) {
	path, err := exec.LookPath(command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return cannotRun(command[0], err)
	}
	err = start(path, command)
	if errors.Is(err, syscall.ENOENT) {
		return 127, fmt.Errorf("%s: the program on its #! line does not exist\nhint: a file with CRLF line endings has this effect", command[0])
	}
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
		err = start("/bin/sh", append([]string{"sh", path}, command[1:]...))
	}
	if err != nil {
		return cannotRun(command[0], err)
	}
	return 0, nil
}

// cannotRun gives a shell's status for a command that did not start, and the reason.
func cannotRun(name string, err error) (int, error) {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127, fmt.Errorf("%s: command not found", name)
	}
	var cause syscall.Errno
	if errors.As(err, &cause) {
		err = cause
	}
	return 126, fmt.Errorf("cannot run %s: %w", name, err)
}

// hasID reports whether the caller's user namespace has an id.
func hasID(mapFile string, id int) bool {
	return slices.ContainsFunc(everyID(mapFile), func(ids syscall.SysProcIDMap) bool {
		return id >= ids.ContainerID && id-ids.ContainerID < ids.Size
	})
}
