//go:build linux

package lab

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/lab/wire"
)

// The router ends a sandbox's run that passes one of these. They count all hosts together.
const (
	maxProcesses    = 300
	maxMemoryMiB    = 2048
	maxCPUSeconds   = 10
	maxPrintedMiB   = 1
	maxPrintedLines = 50_000
	maxWrittenMiB   = 64   // for each host
	maxFiles        = 5000 // for each host
)

var sandboxWireLimit = wire.Limit{Messages: 10_000, MiB: 8}

// An amount is how much the hosts have printed.
type amount struct{ bytes, lines int }

func (a amount) isExcessive() bool { return a.bytes > maxPrintedMiB<<20 || a.lines > maxPrintedLines }

// kernelLimits hold between two of the router's inspections.
var kernelLimits = map[int]uint64{
	unix.RLIMIT_NPROC: 1000, // threads, on all hosts together
	unix.RLIMIT_DATA:  1 << 30,
	unix.RLIMIT_CORE:  0,
}

// sandboxUser is who the command runs as: the caller, unless that is root, whom
// the limit on processes would not bind.
func sandboxUser() (user, group int) {
	const nobody = 65534
	if os.Geteuid() == 0 && hasID("/proc/self/uid_map", nobody) && hasID("/proc/self/gid_map", nobody) {
		return nobody, nobody
	}
	return os.Geteuid(), os.Getegid()
}

// confine puts the sandbox's limits on a child that the calling thread is about to start.
func confine(child *syscall.ProcAttr) error {
	err := errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		// When memory runs out, the kernel is to kill these processes before any other.
		os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0),
		mount("proc", "/proc", "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|procFlags, ""),
	)
	if os.Geteuid() == 0 {
		const noRoot, noRootLocked = 1, 2 // the secure bits that make user 0 an ordinary one
		err = errors.Join(err, unix.Prctl(unix.PR_SET_SECUREBITS, noRoot|noRootLocked, 0, 0, 0))
	}
	user, group := sandboxUser()
	if user != os.Geteuid() {
		child.Sys.Credential = &syscall.Credential{Uid: uint32(user), Gid: uint32(group), NoSetGroups: !maySetGroups()}
	}
	for _, pipe := range child.Files { // so that the child can open /dev/stdout, for example
		err = errors.Join(err, syscall.Fchown(int(pipe), user, group))
	}
	for resource, limit := range kernelLimits {
		var current unix.Rlimit
		err = errors.Join(err, unix.Getrlimit(resource, &current))
		limit = min(limit, current.Max)
		err = errors.Join(err, unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}))
	}
	return err
}

// findExcess says which limit the hosts have passed, or gives "".
func findExcess(printed amount, wireFull bool) string {
	processes := otherProcesses()
	if len(processes) > maxProcesses {
		return fmt.Sprintf("it ran more than %d processes at once", maxProcesses)
	}
	var disk unix.Statfs_t
	err := unix.Statfs(scratch, &disk)
	if err == nil && (disk.Bavail == 0 || disk.Ffree == 0) {
		return fmt.Sprintf("it wrote more than %d MiB or %d files for each host", maxWrittenMiB, maxFiles)
	}
	var memory int64
	var cpu time.Duration
	for _, p := range processes {
		memory += p.memory
		cpu += p.cpu
	}
	switch {
	case printed.isExcessive():
		return fmt.Sprintf("it printed more than %d MiB or %d lines", maxPrintedMiB, maxPrintedLines)
	case wireFull:
		return "it sent more than " + sandboxWireLimit.String()
	case memory > maxMemoryMiB<<20:
		return fmt.Sprintf("it used more than %d MiB of memory", maxMemoryMiB)
	case cpu > maxCPUSeconds*time.Second:
		return fmt.Sprintf("it used more than %d s of CPU time", maxCPUSeconds)
	default:
		return ""
	}
}
