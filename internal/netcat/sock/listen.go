package sock

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Listen binds an address. The zero address takes both families, or IPv4 on a
// host without IPv6. The result is a net.Listener or, for datagrams, a Conn.
func (o *Options) Listen(at netip.AddrPort) (Socket, net.Addr, error) {
	switch address := at.Addr(); {
	case !address.IsValid():
		socket, local, err := o.Listen(netip.AddrPortFrom(netip.IPv6Unspecified(), at.Port()))
		if errors.Is(err, unix.EAFNOSUPPORT) || errors.Is(err, unix.EPROTONOSUPPORT) || errors.Is(err, unix.EADDRNOTAVAIL) {
			return o.Listen(netip.AddrPortFrom(netip.IPv4Unspecified(), at.Port()))
		}
		return socket, local, err
	case address.IsMulticast() && o.Datagrams:
		return o.listenToGroup(at)
	case address.Unmap().Is4():
		return o.listen(o.Protocol()+"4", at.String())
	}
	return o.listen(o.Protocol()+"6", at.String())
}

func (o *Options) listen(network, address string) (Socket, net.Addr, error) {
	config := net.ListenConfig{KeepAlive: -1, Control: o.controlListener}
	config.SetMultipathTCP(false)
	if o.Datagrams {
		conn, err := config.ListenPacket(context.Background(), network, address)
		if err != nil {
			return nil, nil, err
		}
		return conn.(Socket), conn.LocalAddr(), nil
	}
	listener, err := config.Listen(context.Background(), network, address)
	if err != nil {
		return nil, nil, err
	}
	if l, ok := listener.(*net.UnixListener); ok {
		l.SetUnlinkOnClose(false)
	}
	return listener.(Socket), listener.Addr(), nil
}

// controlListener lets an IPv6 socket take IPv4 callers too. Left to itself, Go
// would do so only on a host that has the address 127.0.0.1.
func (o *Options) controlListener(network, address string, raw syscall.RawConn) error {
	if network == "tcp6" || network == "udp6" {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0) // a system that refuses has IPv6 alone
		})
	}
	return o.control(network, address, raw)
}

// listenToGroup binds a multicast address and joins its group. Go's own listener
// would bind every address instead, and hear all that is sent to the port.
func (o *Options) listenToGroup(group netip.AddrPort) (Socket, net.Addr, error) {
	domain, network := unix.AF_INET6, "udp6"
	if group.Addr().Is4() {
		domain, network = unix.AF_INET, "udp4"
	}
	fd, err := unix.Socket(domain, unix.SOCK_DGRAM, 0)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	if err := o.setOptions(network, group.String(), fd); err != nil {
		return nil, nil, err
	}
	// Listeners to a group can share a port, since each gets every datagram.
	if err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err != nil {
		return nil, nil, err
	}
	if err := bindAndJoin(fd, group); err != nil {
		return nil, nil, err
	}
	conn, err := net.FilePacketConn(file)
	if err != nil {
		return nil, nil, err
	}
	return conn.(Socket), conn.LocalAddr(), nil
}

// bindAndJoin goes on if it cannot join, as on a host with no route for the
// group. The socket then hears what others have joined for, which is all that nc does.
func bindAndJoin(fd int, group netip.AddrPort) error {
	address, port := group.Addr(), int(group.Port())
	if address.Is4() {
		_ = unix.SetsockoptIPMreq(fd, unix.IPPROTO_IP, unix.IP_ADD_MEMBERSHIP, &unix.IPMreq{Multiaddr: address.As4()})
		return unix.Bind(fd, &unix.SockaddrInet4{Addr: address.As4(), Port: port})
	}
	zone := zoneIndex(address.Zone())
	_ = unix.SetsockoptIPv6Mreq(fd, unix.IPPROTO_IPV6, unix.IPV6_JOIN_GROUP, &unix.IPv6Mreq{Multiaddr: address.As16(), Interface: zone})
	return unix.Bind(fd, &unix.SockaddrInet6{Addr: address.As16(), Port: port, ZoneId: zone})
}

// zoneIndex reads an interface's name or number. It is 0 for none.
func zoneIndex(zone string) uint32 {
	if device, err := net.InterfaceByName(zone); err == nil {
		return uint32(device.Index)
	}
	index, _ := strconv.ParseUint(zone, 10, 32)
	return uint32(index)
}

// CanListenOn reports whether a host stands for an address of this machine.
func (o *Options) CanListenOn(host string) bool {
	addresses, err := o.Lookup(host)
	if err != nil {
		return false
	}
	probe := Options{Datagrams: true}
	socket, _, err := probe.Listen(netip.AddrPortFrom(addresses[0], 0))
	if err != nil {
		return false
	}
	socket.Close()
	return true
}
