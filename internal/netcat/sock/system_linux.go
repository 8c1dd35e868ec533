package sock

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	ipMinTTL    = unix.IP_MINTTL
	ipv6MinHops = unix.IPV6_MINHOPCOUNT
	// An IPv6 socket takes the IPv4 options too, for its IPv4 callers.
	dualStackOptions = true
	// The getent database that lists the addresses of both families.
	hostsDatabase = "ahosts"
	tcpKeepIdle   = unix.TCP_KEEPIDLE
	ioctlUnread   = unix.TIOCINQ
	// FIN is what a half-close adds to Unacknowledged. Its acknowledgement is often delayed.
	FIN = 1
)

// scratchPath makes a socket's address from a unique name. An abstract address
// leaves no file behind, even when the process is killed.
func scratchPath(name string) string { return "@" + name }

// Unacknowledged is how many bytes written to a socket the peer's host does not have yet.
func Unacknowledged(socket int) int {
	n, _ := unix.IoctlGetInt(socket, unix.SIOCOUTQ) // a socket that cannot say has nothing to wait for
	return n
}

// delayPortChoice leaves the source port to connect, which knows the target and
// so can share a port among targets.
func delayPortChoice(socket int) {
	_ = unix.SetsockoptInt(socket, unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1) // without it, bind chooses
}

// skipPacing is for a socket on loopback, where there is no network to congest.
// A system that paces its packets, as with BBR, would spend half of a transfer
// on timers. Reno does not pace, and every Linux lets any user choose it.
func skipPacing(socket int) {
	_ = unix.SetsockoptString(socket, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno") // a refusal costs only speed
}

// EndsWithUs has a child process sent TERM however this process ends.
func EndsWithUs() *unix.SysProcAttr { return &unix.SysProcAttr{Pdeathsig: unix.SIGTERM} }

// Unanswered reports whether the kernel has been asking the peer's host in vain
// for this long. KeepAlive does not cover a connection with bytes on their way,
// which Linux would retry for a quarter of an hour. A peer that merely does not
// read still answers.
func Unanswered(socket int, silence time.Duration) bool {
	info, err := unix.GetsockoptTCPInfo(socket, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return false
	}
	asked := info.Retransmits >= 2 || info.Probes >= 2
	return asked && time.Duration(info.Last_ack_recv)*time.Millisecond > silence
}
