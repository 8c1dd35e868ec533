package sock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"strings"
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
	conn, err := dialer.DialContext(ctx, o.Protocol()+string(family), to.String())
	if failedToBind(err) {
		return nil, &LocalError{"bind failed", err}
	}
	if err != nil {
		return nil, err
	}
	return conn.(Conn), nil
}

func failedToBind(err error) bool {
	call, ok := errors.AsType[*os.SyscallError](err)
	return ok && call.Syscall == "bind"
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
			return nil, &LocalError{"source address " + o.Source, err}
		}
		source = found[0]
	}
	local := netip.AddrPortFrom(source, o.SourcePort)
	if o.Datagrams {
		return net.UDPAddrFromAddrPort(local), nil
	}
	return net.TCPAddrFromAddrPort(local), nil
}

// Listen binds an address. The zero address takes both families, or IPv4 on a
// host without IPv6. The result is a net.Listener or, for datagrams, a Conn.
func (o *Options) Listen(at netip.AddrPort) (Socket, net.Addr, error) {
	network, address := o.Protocol(), at.String()
	if !at.Addr().IsValid() {
		address = fmt.Sprint(":", at.Port())
	} else if at.Addr().Is4() {
		network += "4" // or Go would take 0.0.0.0 for both families
	}
	return o.listen(network, address)
}

func (o *Options) listen(network, address string) (Socket, net.Addr, error) {
	config := net.ListenConfig{KeepAlive: -1, Control: o.control}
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

func (o *Options) unixNetwork() string {
	if o.Datagrams {
		return "unixgram"
	}
	return "unix"
}

// ListenUnix is Listen for a path. It replaces only a socket that nobody has open.
func (o *Options) ListenUnix(path string) (Socket, net.Addr, error) {
	if err := clearPath(path); err != nil {
		return nil, nil, err
	}
	return o.listen(o.unixNetwork(), path)
}

// DialUnix connects to a path. The caller calls tidy once it has closed it.
func (o *Options) DialUnix(path string, limit time.Duration) (conn Conn, tidy func(), err error) {
	if err := checkLength(path); err != nil {
		return nil, nil, err
	}
	dialer := net.Dialer{Control: o.control}
	tidy = func() {}
	if o.Datagrams { // replies need an address to go to
		own := o.Source
		if own == "" {
			own = scratchPath(fmt.Sprintf("ringcat.%x", rand.Uint64()))
		} else if err := clearPath(own); err != nil {
			return nil, nil, &LocalError{"bind failed", err}
		}
		dialer.LocalAddr = &net.UnixAddr{Name: own, Net: o.unixNetwork()}
		tidy = func() { _ = clearPath(own) }
	}
	for start := time.Now(); ; {
		c, err := dialer.Dial(o.unixNetwork(), path)
		if err == nil {
			return c.(Conn), tidy, nil
		} else if !errors.Is(err, unix.EAGAIN) || limit > 0 && time.Since(start) > limit {
			tidy()
			return nil, nil, err
		}
		time.Sleep(10 * time.Millisecond) // the listener's queue is full
	}
}

func checkLength(path string) error {
	if len(path) >= len(unix.RawSockaddrUnix{}.Path) {
		return unix.ENAMETOOLONG
	}
	return nil
}

// clearPath removes a socket that nobody has open.
func clearPath(path string) error {
	info, err := os.Lstat(path)
	if err != nil || strings.HasPrefix(path, "@") {
		return checkLength(path)
	} else if info.Mode().Type() != fs.ModeSocket {
		return errors.New("the file exists and is not a socket, so it was left alone")
	}
	// A listener of either kind never notices a datagram socket's connect.
	probe, err := net.Dial("unixgram", path)
	if errors.Is(err, unix.ECONNREFUSED) {
		return os.Remove(path)
	} else if err == nil {
		probe.Close()
	}
	return unix.EADDRINUSE
}

// Detach closes s and returns a non-blocking descriptor for the same socket or
// pipe, which Go's own poller no longer wakes up for.
func Detach(s Socket) (fd int, err error) {
	defer s.Close()
	raw, err := s.SyscallConn()
	if err != nil {
		return -1, err
	}
	if err := raw.Control(func(old uintptr) { fd, err = unix.FcntlInt(old, unix.F_DUPFD_CLOEXEC, 0) }); err != nil {
		return -1, err
	}
	return fd, err
}

// Reason is a system call's failure in the C library's words, as nc gives it.
func Reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		words := errno.Error()
		return strings.ToUpper(words[:1]) + words[1:]
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}

// TimedOut reports whether an error is that of a time limit.
func TimedOut(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}
