package sock

import (
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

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

// WasReset reports whether the peer has reset a connection, without reading from it.
func WasReset(conn syscall.Conn) bool {
	events := []unix.PollFd{{}}
	withDescriptor(conn, func(fd int) {
		events[0].Fd = int32(fd)
		_, _ = unix.Poll(events, 0)
	})
	return events[0].Revents&unix.POLLERR != 0
}

// AllAcknowledged reports whether the peer's host has every byte that was written.
func AllAcknowledged(conn syscall.Conn) bool {
	left := 0
	withDescriptor(conn, func(fd int) { left = Unacknowledged(fd) })
	return left <= FIN
}

// FIN is what a half-close adds to Unacknowledged. Its acknowledgement is often delayed.
const FIN = 1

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
