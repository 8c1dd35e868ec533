package sock

import "golang.org/x/sys/unix"

const tcpKeepIdle = unix.TCP_KEEPIDLE

// Unacknowledged is how many bytes written to a socket the peer's host does not have yet.
func Unacknowledged(socket int) int {
	const fionwrite = 0x40046677                // of sys/filio.h
	n, _ := unix.IoctlGetInt(socket, fionwrite) // a socket that cannot say has nothing to wait for
	return n
}
