//go:build linux

package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// The roles in which the program starts itself again. A role is the new
// process's argument 0, so that ps shows it.
const (
	roleUp = "ringlab-up"
)

// Role gives the function to run in place of main, or nil if a user started this process.
func Role(args []string) func() (status int, err error) {
	switch args[0] {
	case roleUp:
		return func() (int, error) { return keepHosts(args[1], args[2:]) }
	default:
		return nil
	}
}

// again is a command that starts this program in a role.
func again(role string, args ...string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{role}, args...)}
}

// asRootOfNamespaces starts a process as root of a new user namespace, and in
// the other new namespaces that flags names.
func asRootOfNamespaces(flags uintptr) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | flags,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: 0, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: 0, HostID: os.Getegid(), Size: 1}},
	}
	if os.Geteuid() == 0 {
		// Root keeps its power over other users' files, and can become another user.
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attributes.UidMappings = everyID("/proc/self/uid_map")
		attributes.GidMappings = everyID("/proc/self/gid_map")
		attributes.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
	}
	return attributes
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

// explainRefusal adds what to ask for, if an error means that the system forbids user namespaces.
func explainRefusal(err error) error {
	for _, refusal := range []syscall.Errno{syscall.EPERM, syscall.EACCES, syscall.ENOSPC, syscall.EUSERS, syscall.EINVAL} {
		if errors.Is(err, refusal) {
			return fmt.Errorf(`this system does not let you use user namespaces, which the hosts are made of (%w)
hint: ask its administrator for the sysctl user.max_user_namespaces=10000
hint: Debian may also need kernel.unprivileged_userns_clone=1, and Ubuntu kernel.apparmor_restrict_unprivileged_userns=0
hint: a Docker container needs --privileged`, err)
		}
	}
	return err
}

// shellStatus is a process's status as a shell gives it: 128 plus the signal that killed it.
func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// cannotRun gives a shell's status for a command that did not start, and the reason.
func cannotRun(name string, err error) (int, error) {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127, fmt.Errorf("%s: command not found", name)
	}
	return 126, fmt.Errorf("cannot run %s: %w", name, err)
}
