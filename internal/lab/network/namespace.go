//go:build linux

package network

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

const threadNamespace = "/proc/thread-self/ns/net"

func newNamespace() (namespace *os.File, err error) {
	err = andReturn(func() error {
		err := unix.Unshare(unix.CLONE_NEWNET)
		if err != nil {
			return fmt.Errorf("making a network namespace (see the sysctl user.max_net_namespaces): %w", err)
		}
		namespace, err = os.Open(threadNamespace)
		return errors.Join(err, startLoopback())
	})
	return namespace, err
}

// Inside calls f in a host's network namespace. A process that f starts stays there.
func Inside(namespace *os.File, f func() error) error {
	return andReturn(func() error {
		err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
		if err != nil {
			return fmt.Errorf("entering a network namespace: %w", err)
		}
		return f()
	})
}

// andReturn calls f on one thread, and then returns that thread to the network
// namespace that it was in.
func andReturn(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open(threadNamespace)
	if err != nil {
		return err
	}
	defer home.Close()
	err = f()
	return errors.Join(err, unix.Setns(int(home.Fd()), unix.CLONE_NEWNET))
}
