package sock

import "golang.org/x/sys/unix"

const (
	ipMinTTL    = unix.IP_MINTTL
	ipv6MinHops = unix.IPV6_MINHOPCOUNT
	// An IPv6 socket takes the IPv4 options too, for its IPv4 callers.
	dualStackOptions = true
)

// scratchPath makes a socket's address from a unique name. An abstract address
// leaves no file behind, even when the process is killed.
func scratchPath(name string) string { return "@" + name }
