//go:build linux

package lab

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/proc"
	"ringcat/internal/lab/wire"
)

// limits bind all the hosts of a sandbox together. The router ends a run that passes one.
type limits struct {
	Processes    int
	Threads      int // the kernel refuses more, between two of the router's inspections
	CPU          time.Duration
	PrintedMiB   int
	PrintedLines int
	Wire         wire.Limit
}

// These do not depend on the number of hosts.
const (
	// Only memory that is in use counts. A JVM reserves a share of the machine's, and touches little.
	maxMemoryMiB  = 2048
	maxWrittenMiB = 64   // for each host
	maxFiles      = 5000 // for each host
)

func limitsFor(hosts []Host) *limits {
	tens := (len(hosts) + 9) / 10
	return &limits{
		Processes: 300 * tens, Threads: 1000 * tens, CPU: time.Duration(max(2, len(hosts))) * 5 * time.Second,
		PrintedMiB: tens, PrintedLines: 50_000 * tens, Wire: wire.Limit{Messages: 10_000 * tens, MiB: 8 * tens},
	}
}

// An amount is how much the hosts have printed.
type amount struct{ bytes, lines int }

func (a amount) exceeds(mebibytes, lines int) bool { return a.bytes > mebibytes<<20 || a.lines > lines }

// sandboxUser is who the command runs as: the caller, unless that is root, whom
// the limit on processes would not bind.
var sandboxUser = sync.OnceValues(func() (user, group int) {
	const nobody = 65534
	if os.Geteuid() == 0 && hasID("/proc/self/uid_map", nobody) && hasID("/proc/self/gid_map", nobody) {
		return nobody, nobody
	}
	return os.Geteuid(), os.Getegid()
})

// confine puts the sandbox's limits on a child that the calling thread is about to start.
func (l *limits) confine(child *syscall.ProcAttr) error {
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
	for resource, limit := range map[int]uint64{unix.RLIMIT_NPROC: uint64(l.Threads), unix.RLIMIT_CORE: 0} {
		var current unix.Rlimit
		err = errors.Join(err, unix.Getrlimit(resource, &current))
		limit = min(limit, current.Max)
		err = errors.Join(err, unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}))
	}
	return err
}

// findExcess says which limit the hosts have passed, or gives "".
func (l *limits) findExcess(processes proc.Table, printed amount, wireFull bool) string {
	var count int
	var memory int64
	var cpu time.Duration
	for _, p := range processes {
		cpu += p.CPU
		if !isHostInit(p) {
			count++
			memory += p.Memory
		}
	}
	var disk unix.Statfs_t
	diskErr := unix.Statfs(scratch, &disk)
	switch {
	case count > l.Processes:
		return fmt.Sprintf("it ran more than %d processes at once", l.Processes)
	case diskErr == nil && (disk.Bavail == 0 || disk.Ffree == 0):
		return fmt.Sprintf("it wrote more than %d MiB or %d files for each host", maxWrittenMiB, maxFiles)
	case printed.exceeds(l.PrintedMiB, l.PrintedLines):
		return fmt.Sprintf("it printed more than %d MiB or %d lines", l.PrintedMiB, l.PrintedLines)
	case wireFull:
		return "it sent more than " + l.Wire.String()
	case memory > maxMemoryMiB<<20:
		return fmt.Sprintf("it used more than %d MiB of memory", maxMemoryMiB)
	case cpu > l.CPU:
		return fmt.Sprintf("it used more than %g s of CPU time", l.CPU.Seconds())
	default:
		return ""
	}
}
