package sock

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Family limits the addresses in use. It ends the net package's network names.
type Family string

// The families.
const (
	AnyFamily Family = ""
	IPv4      Family = "4"
	IPv6      Family = "6"
)

func (f Family) has(address netip.Addr) bool {
	return f == AnyFamily || address.Is4() == (f == IPv4)
}

// Options say what kind of socket to open. The zero value is plain TCP.
type Options struct {
	Family    Family
	Datagrams bool
	Numeric   bool // look up no host names

	// A client's own end. For a Unix socket Source is a path.
	Source     string
	SourcePort uint16

	// Each of these is left to the system when zero.
	Broadcast, Debug          bool
	ReceiveBuffer, SendBuffer int
	TTL, MinTTL, TOS          int
}

// Protocol is tcp or udp.
func (o *Options) Protocol() string {
	if o.Datagrams {
		return "udp"
	}
	return "tcp"
}

// control sets the options on a socket that is not yet bound or connected.
// The address is the one that it will call or listen on.
func (o *Options) control(network, address string, raw syscall.RawConn) error {
	var failure error
	err := raw.Control(func(fd uintptr) { failure = o.setOptions(network, address, int(fd)) })
	return cmp.Or(err, failure)
}

func (o *Options) setOptions(network, address string, fd int) error {
	var failure error
	set := func(wanted bool, name string, level, option, value int) {
		if !wanted || failure != nil {
			return
		}
		if err := unix.SetsockoptInt(fd, level, option, value); err != nil {
			failure = &LocalError{"cannot set " + name, err}
		}
	}
	set(o.Debug, "the debug option", unix.SOL_SOCKET, unix.SO_DEBUG, 1)
	set(o.ReceiveBuffer > 0, "the receive buffer size", unix.SOL_SOCKET, unix.SO_RCVBUF, o.ReceiveBuffer)
	set(o.SendBuffer > 0, "the send buffer size", unix.SOL_SOCKET, unix.SO_SNDBUF, o.SendBuffer)
	if strings.HasPrefix(network, "unix") {
		return failure
	}
	// Go allows broadcasts on every UDP socket.
	set(o.Datagrams && !o.Broadcast, "the broadcast option", unix.SOL_SOCKET, unix.SO_BROADCAST, 0)
	// A closed connection keeps its local port in TIME_WAIT, and others may
	// bind that port meanwhile only if both sockets allow it.
	set(!o.Datagrams, "address reuse", unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	if o.Source != "" && o.SourcePort == 0 && !o.Datagrams {
		delayPortChoice(fd)
	}
	if at, err := netip.ParseAddrPort(address); err == nil && at.Addr().IsLoopback() && !o.Datagrams {
		skipPacing(fd)
	}
	six := strings.HasSuffix(network, "6")
	if six {
		set(o.TTL > 0, "the hop limit", unix.IPPROTO_IPV6, unix.IPV6_UNICAST_HOPS, o.TTL)
		set(o.MinTTL > 0, "the minimum hop limit", unix.IPPROTO_IPV6, ipv6MinHops, o.MinTTL)
		set(o.TOS > 0, "the traffic class", unix.IPPROTO_IPV6, unix.IPV6_TCLASS, o.TOS)
	}
	if !six || dualStackOptions {
		set(o.TTL > 0, "the TTL", unix.IPPROTO_IP, unix.IP_TTL, o.TTL)
		set(o.MinTTL > 0, "the minimum TTL", unix.IPPROTO_IP, ipMinTTL, o.MinTTL)
		set(o.TOS > 0, "the type of service", unix.IPPROTO_IP, unix.IP_TOS, o.TOS)
	}
	return failure
}

// ParseTOS reads a type of service: a number, a keyword or a DiffServ code point.
func ParseTOS(s string) (int, error) {
	keywords := map[string]int{
		"critical": 0xa0, "inetcontrol": 0xc0, "netcontrol": 0xe0, "ef": 0xb8,
		"lowcost": 0x02, "reliability": 0x04, "throughput": 0x08, "lowdelay": 0x10,
	}
	for class := range 8 {
		keywords[fmt.Sprint("cs", class)] = class << 5
		for drop := 1; drop <= 3 && 1 <= class && class <= 4; drop++ {
			keywords[fmt.Sprintf("af%d%d", class, drop)] = class<<5 | drop<<3
		}
	}
	if tos, ok := keywords[s]; ok {
		return tos, nil
	}
	base := 10
	if digits, ok := strings.CutPrefix(s, "0x"); ok {
		s, base = digits, 16
	}
	tos, err := strconv.ParseUint(s, base, 8)
	if err != nil {
		return 0, errors.New("want 0 to 255, or a keyword such as lowdelay, ef or af21")
	}
	return int(tos), nil
}
