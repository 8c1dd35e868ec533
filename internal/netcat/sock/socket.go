// Package sock opens sockets, looks names up, and keeps lists of hosts.
package sock

import (
	"net"
	"net/netip"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Socket is any of the net package's connections and listeners.
type Socket interface {
	syscall.Conn
	Close() error
}

// A Conn is a connected socket.
type Conn interface {
	net.Conn
	syscall.Conn
}

// Detach returns a non-blocking descriptor for the same socket or pipe, which
// Go's own poller no longer wakes up for. If that succeeds, it closes s.
func Detach(s Socket) (int, error) {
	fd, err := -1, net.ErrClosed
	withDescriptor(s, func(old int) { fd, err = unix.FcntlInt(uintptr(old), unix.F_DUPFD_CLOEXEC, 0) })
	if err != nil {
		return -1, err
	}
	s.Close()
	return fd, nil
}

// ResetOnClose chooses whether closing a TCP connection resets it or ends it
// cleanly. The choice also holds if the process is killed.
func ResetOnClose(conn net.Conn, reset bool) {
	tcp, isTCP := conn.(*net.TCPConn)
	if !isTCP {
		return
	}
	linger := -1
	if reset {
		linger = 0
	}
	_ = tcp.SetLinger(linger) // it fails only on a connection that has gone already
}

// Reset closes a connection, and resets it if it is TCP.
func Reset(conn net.Conn) {
	ResetOnClose(conn, true)
	conn.Close()
}

// Await waits for these events on a descriptor, or for trouble, and returns what came.
func Await(fd int, events int16) (int16, error) {
	watched := []unix.PollFd{{Fd: int32(fd), Events: events}}
	for {
		if _, err := unix.Poll(watched, -1); err != unix.EINTR {
			return watched[0].Revents, err
		}
	}
}

// WasReset reports whether the peer has reset a connection, without reading from it.
func WasReset(conn syscall.Conn) bool { return pollNow(conn, 0)&unix.POLLERR != 0 }

// Readable reports whether a read would return at once.
func Readable(conn syscall.Conn) bool { return pollNow(conn, unix.POLLIN) != 0 }

func pollNow(conn syscall.Conn, events int16) int16 {
	watched := []unix.PollFd{{Events: events}}
	withDescriptor(conn, func(fd int) {
		watched[0].Fd = int32(fd)
		_, _ = unix.Poll(watched, 0)
	})
	return watched[0].Revents
}

// AllAcknowledged reports whether the peer's host has every byte that was written.
func AllAcknowledged(conn syscall.Conn) bool {
	left := 0
	withDescriptor(conn, func(fd int) { left = Unacknowledged(fd) })
	return left <= FIN
}

// Unread is how many bytes wait in a pipe.
func Unread(pipe syscall.Conn) int {
	n := 0
	withDescriptor(pipe, func(fd int) { n, _ = unix.IoctlGetInt(fd, ioctlUnread) })
	return n
}

// withDescriptor does nothing if conn is closed.
func withDescriptor(conn syscall.Conn, use func(fd int)) {
	raw, err := conn.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// AddrPort is zero for an address that is not TCP or UDP.
func AddrPort(address net.Addr) netip.AddrPort {
	ip, ok := address.(interface{ AddrPort() netip.AddrPort })
	if !ok {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(ip.AddrPort().Addr().Unmap(), ip.AddrPort().Port())
}

// How long a peer's host may leave us unanswered before it counts as gone.
const (
	TransferSilence = 30 * time.Second
	ProgramSilence  = 2 * time.Minute
)

// KeepAlive has the kernel test an idle TCP connection, and fail it once the
// peer's host has been silent for about this long.
func KeepAlive(socket int, silence time.Duration) {
	const pause = 5 * time.Second
	for _, option := range []struct{ level, name, value int }{
		{unix.IPPROTO_TCP, tcpKeepIdle, int(pause.Seconds())},
		{unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, int(pause.Seconds())},
		{unix.IPPROTO_TCP, unix.TCP_KEEPCNT, int(silence/pause) - 1},
		{unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1},
	} {
		_ = unix.SetsockoptInt(socket, option.level, option.name, option.value) // other kinds of socket refuse
	}
}

// DescriptorLimit is how many descriptors this process may have open, up to a million.
func DescriptorLimit() int {
	const plenty = 1 << 20
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return plenty
	}
	return int(min(limit.Cur, plenty))
}
