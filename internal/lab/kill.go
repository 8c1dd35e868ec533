//go:build linux

package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/proc"
	"ringcat/internal/lab/network"
)

// Crash kills every other process that has a thread on one of these hosts.
func (c *Cluster) Crash(hosts []network.Host) error {
	var namespaces []os.FileInfo
	for _, host := range hosts {
		namespace, err := os.Stat(c.namespace(host))
		if err != nil {
			return err
		}
		namespaces = append(namespaces, namespace)
	}
	return killAll(func(thread string) bool {
		its, err := os.Stat(thread + "/ns/net")
		return err == nil && slices.ContainsFunc(namespaces, func(ours os.FileInfo) bool { return os.SameFile(its, ours) })
	})
}

// killAllUnder kills every other process of a user namespace, and of those that were made in it.
func killAllUnder(namespace *os.File) error {
	ours, err := namespace.Stat()
	if err != nil {
		return err
	}
	return killAll(func(thread string) bool {
		_, err := os.Readlink(thread + "/ns/net")
		hasEnded := err != nil
		its, err := os.Open(thread + "/ns/user")
		return err == nil && isUnder(its, ours) && !hasEnded
	})
}

// isUnder reports whether a user namespace is another, or was made in it. It closes the file.
func isUnder(namespace *os.File, ancestor os.FileInfo) bool {
	defer namespace.Close()
	info, err := namespace.Stat()
	if err == nil && os.SameFile(info, ancestor) {
		return true
	}
	parent, err := unix.IoctlRetInt(int(namespace.Fd()), unix.NS_GET_PARENT)
	return err == nil && isUnder(os.NewFile(uintptr(parent), "namespace"), ancestor)
}

// killAll kills every other process that has a chosen thread, and waits until
// they are gone. All are stopped first, so that none sees another die.
func killAll(isChosen func(threadFolder string) bool) error {
	for {
		table, err := proc.List()
		chosen := slices.DeleteFunc(table, func(p proc.Process) bool {
			threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", p.PID))
			return p.PID == os.Getpid() || !slices.ContainsFunc(threads, isChosen)
		})
		if len(chosen) == 0 {
			return err
		}
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, p := range chosen {
				_ = syscall.Kill(p.PID, signal) // it may have ended
			}
		}
		time.Sleep(time.Millisecond)
	}
}
