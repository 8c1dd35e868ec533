package main

import (
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// A script is the shell that started ringlead. Stdin and stdout are taken by
// ringcat, so the script passes its own on other descriptors.
type script struct {
	stdout   *os.File // descriptor 3, or else stderr
	lifeline *os.File // descriptor 4, or nil; its end of file is a request to leave
	stdin    *os.File // descriptor 5, or else /dev/null
}

func inheritDescriptors() script {
	s := script{stdout: inherit(3), lifeline: inherit(4), stdin: inherit(5)}
	if s.stdout == nil {
		s.stdout = os.Stderr
	}
	if s.stdin == nil {
		s.stdin, _ = os.Open(os.DevNull) // without it the command's stdin is closed
	}
	return s
}

// inherit takes over a descriptor if the caller has opened it, and gives nil if not.
func inherit(fd int) *os.File {
	// A descriptor that Go has opened for itself is close-on-exec.
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "the script's descriptor")
}

// leaveRequests delivers a value for each signal that takes this node out, and
// for the end of the lifeline.
func (s script) leaveRequests() <-chan struct{} {
	// The node must outlive ringcat to stop its command, so a broken pipe is not fatal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	for _, each := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		if !signal.Ignored(each) { // as nohup ignores HUP
			signal.Notify(signals, each)
		}
	}
	requests := make(chan struct{})
	go func() {
		for range signals {
			requests <- struct{}{}
		}
	}()
	if s.lifeline != nil {
		go func() {
			_, _ = io.Copy(io.Discard, s.lifeline) // an error is its end too
			requests <- struct{}{}
		}()
	}
	return requests
}
