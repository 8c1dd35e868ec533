package sock

import (
	"errors"
	"net"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A LocalError is a socket option or source address that this host refused. It
// says nothing about the peer.
type LocalError struct {
	step string
	err  error
}

func (e *LocalError) Error() string { return e.step + ": " + Reason(e.err) }

// Reason is a system call's failure in the C library's words, as nc gives it.
func Reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		words := errno.Error()
		return strings.ToUpper(words[:1]) + words[1:]
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}

// TimedOut reports whether an error is that of a time limit.
func TimedOut(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

// OutOfDescriptors reports whether closing some descriptor would cure an error.
func OutOfDescriptors(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE)
}
