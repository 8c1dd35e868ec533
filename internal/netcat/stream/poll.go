package stream

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// watch is an entry for poll. With no events, it is ready only on an error or a hang-up.
func watch(fd int, wanted bool, events int16) unix.PollFd {
	if !wanted {
		fd = -1
	}
	return unix.PollFd{Fd: int32(fd), Events: events}
}

func writable(wanted bool) int16 {
	if wanted {
		return unix.POLLOUT
	}
	return 0
}

// poll reports whether any end became ready within the limit, which may be Never.
func poll(ends []unix.PollFd, limit time.Duration) (bool, error) {
	milliseconds := -1
	if limit != Never {
		roundedUp := min(limit, time.Hour) + time.Millisecond - 1
		milliseconds = int(roundedUp / time.Millisecond)
	}
	n, err := unix.Poll(ends, milliseconds)
	if err != nil && err != unix.EINTR {
		return false, fmt.Errorf("poll: %w", err)
	}
	return n > 0, nil
}

// again reports whether a call did nothing, and can be made again later.
func again(err error) bool { return err == unix.EAGAIN || err == unix.EINTR }
