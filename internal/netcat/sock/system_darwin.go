package sock

import "golang.org/x/sys/unix"

const tcpKeepIdle = unix.TCP_KEEPALIVE

// Unacknowledged is how many bytes written to a socket the peer's host does not have yet.
func Unacknowledged(socket int) int {
	n, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_NWRITE) // a socket that cannot say has nothing to wait for
	return n
}
