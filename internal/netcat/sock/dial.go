package sock

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"
)

// Dial connects to one address. A limit of 0 leaves the timing to the system.
func (o *Options) Dial(to netip.AddrPort, limit time.Duration) (Conn, error) {
	return o.dial(context.Background(), to, limit)
}

func (o *Options) dial(ctx context.Context, to netip.AddrPort, limit time.Duration) (Conn, error) {
	family := IPv6
	if to.Addr().Unmap().Is4() {
		family = IPv4
	}
	local, err := o.localEnd(family)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: limit, LocalAddr: local, KeepAlive: -1, Control: o.control}
	dialer.SetMultipathTCP(false)
	return connect(ctx, &dialer, o.Protocol()+string(family), to.String(), "bind failed")
}

// connect turns a failure to bind into a LocalError, which begins with the words bindStep.
func connect(ctx context.Context, dialer *net.Dialer, network, address, bindStep string) (Conn, error) {
	conn, err := dialer.DialContext(ctx, network, address)
	if call, ok := errors.AsType[*os.SyscallError](err); ok && call.Syscall == "bind" {
		return nil, &LocalError{bindStep, err}
	}
	if err != nil {
		return nil, err
	}
	return conn.(Conn), nil
}

// localEnd is the address that a client binds, or nil to let the kernel choose.
func (o *Options) localEnd(family Family) (net.Addr, error) {
	if o.Source == "" && o.SourcePort == 0 {
		return nil, nil
	}
	var source netip.Addr
	if o.Source != "" {
		inFamily := Options{Family: family, Numeric: o.Numeric}
		found, err := inFamily.Lookup(o.Source)
		if err != nil {
			return nil, &LocalError{"getaddrinfo", err}
		}
		source = found[0]
	}
	local := netip.AddrPortFrom(source, o.SourcePort)
	if o.Datagrams {
		return net.UDPAddrFromAddrPort(local), nil
	}
	return net.TCPAddrFromAddrPort(local), nil
}
