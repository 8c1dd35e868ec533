package stream

import (
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	pipeRoom = 4096    // what a pipe that polls as writable is sure to take
	pipeSize = 1 << 20 // the most that Linux grants a user by default

	// The copied end of a file is at least this long, which leaves room for the
	// pipes and sockets of other programs on the way.
	minCopiedEnd = 64 << 20
)

// enlargePipe has the other user of a pipe woken less often. It does nothing to
// any other descriptor.
func enlargePipe(fd int) {
	size, err := unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0)
	if err == nil && size < pipeSize {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeSize) // a refusal costs only speed
	}
}

// writePipe writes to a ready pipe without blocking, and without changing
// the blocking mode that the pipe's other users rely on.
func writePipe(fd int, p []byte) (int, error) {
	if len(p) <= pipeRoom {
		return unix.Write(fd, p)
	}
	n, err := unix.Pwritev2(fd, [][]byte{p}, -1, unix.RWF_NOWAIT)
	if err == nil || again(err) || err == unix.EPIPE {
		return n, err
	}
	return unix.Write(fd, p[:min(len(p), freeRoom(fd))]) // an older kernel, or a named pipe
}

// freeRoom is how much a ready pipe takes at once. Only an empty pipe is known
// to take more than a page, because a page that holds one byte may count as full.
func freeRoom(fd int) int {
	queued, err := unix.IoctlGetInt(fd, unix.TIOCINQ)
	if err != nil || queued > 0 {
		return pipeRoom
	}
	size, _ := unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0)
	return max(size, pipeRoom)
}

// maySkipCopy reports whether a piece of a file is far enough from the end to
// be sent by reference. rest is how much of the file follows it.
func maySkipCopy(rest int64) bool { return rest >= minCopiedEnd && rest >= socketBuffers() }

// socketBuffers is the most that can wait in a connection between two programs
// of this host, with half as much again for safety.
var socketBuffers = sync.OnceValue(func() int64 {
	// A program that sets a buffer's size gets twice what it asks for.
	sending := max(lastNumber("ipv4/tcp_wmem"), 2*lastNumber("core/wmem_max"))
	receiving := max(lastNumber("ipv4/tcp_rmem"), 2*lastNumber("core/rmem_max"))
	return (sending + receiving) * 3 / 2
})

// lastNumber is 0 for a setting that cannot be read.
func lastNumber(setting string) int64 {
	content, _ := os.ReadFile("/proc/sys/net/" + setting)
	fields := strings.Fields(string(content))
	if len(fields) == 0 {
		return 0
	}
	n, _ := strconv.ParseInt(fields[len(fields)-1], 10, 64)
	return n
}

// spliceable is how much waits in a socket, less enough to fill the pipe.
func spliceable(socket, pipe int) int {
	size, err := unix.FcntlInt(uintptr(pipe), unix.F_GETPIPE_SZ, 0)
	if err != nil {
		return 0
	}
	queued, _ := unix.IoctlGetInt(socket, unix.SIOCINQ)
	return max(0, queued-max(size, pipeSize))
}

func splice(socket, pipe, size int) (int, error) {
	n, err := unix.Splice(socket, nil, pipe, nil, size, unix.SPLICE_F_NONBLOCK)
	return int(n), err
}
