package netcat

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// bind opens the listening socket, waiting for a busy address as Retry allows.
func (c *Command) bind() (socket sock.Socket, local net.Addr, err error) {
	open := func() (sock.Socket, net.Addr, error) { return c.Socket.ListenUnix(c.Host) }
	if !c.Unix {
		address, err := c.localAddress()
		if err != nil {
			return nil, nil, err
		}
		open = func() (sock.Socket, net.Addr, error) {
			return c.Socket.Listen(netip.AddrPortFrom(address, c.Ports[0]))
		}
	}
	sock.Retry(c.Retry, retryPause, func() bool {
		socket, local, err = open()
		return !errors.Is(err, unix.EADDRINUSE)
	})
	switch {
	case err == nil:
		return socket, local, nil
	case err == sock.ErrNotSocket:
		return nil, nil, fmt.Errorf("%s: %w", c.Host, err)
	case c.Mode == Listen:
		return nil, nil, errors.New(sock.Reason(err))
	}
	return nil, nil, fmt.Errorf("cannot listen on port %d: %s", c.Ports[0], sock.Reason(err))
}

// localAddress follows nc, except that the line modes take both families by
// default, and a name's IPv4 address, which every nc can call.
func (c *Command) localAddress() (netip.Addr, error) {
	switch {
	case c.Host != "":
		return c.namedAddress()
	case c.Socket.Family == sock.IPv6:
		return netip.IPv6Unspecified(), nil
	case c.Socket.Family == sock.IPv4 || c.Mode == Listen:
		return netip.IPv4Unspecified(), nil
	}
	return netip.Addr{}, nil
}

func (c *Command) namedAddress() (netip.Addr, error) {
	found, err := c.Socket.Lookup(c.Host)
	switch {
	case err != nil && c.Mode == Listen:
		return netip.Addr{}, fmt.Errorf("getaddrinfo: %w", err)
	case err != nil:
		return netip.Addr{}, fmt.Errorf("getaddrinfo for host %q: %w", c.Host, err)
	}
	firstIPv4 := slices.IndexFunc(found, netip.Addr.Is4)
	if c.Mode != Listen && firstIPv4 >= 0 {
		return found[firstIPv4], nil
	}
	return found[0], nil
}

// ready says that callers are welcome.
func (c *Command) ready(local net.Addr) error {
	if c.Unix || c.Socket.Datagrams {
		c.reportEvent("Bound on", local)
	}
	if !c.Socket.Datagrams {
		c.reportEvent("Listening on", local)
	}
	return c.announce(local)
}

// reportEvent is a listener's report under -v.
func (c *Command) reportEvent(event string, address net.Addr) {
	if !c.Verbose {
		return
	}
	place := c.Host
	if !c.Unix {
		at := sock.AddrPort(address)
		place = fmt.Sprint(c.Socket.HostName(at.Addr()), " ", at.Port())
	}
	fmt.Fprintln(os.Stderr, event, place)
}

func (c *Command) listen() error {
	socket, local, err := c.bind()
	if err != nil {
		return err
	}
	if err := c.ready(local); err != nil {
		return err
	}
	if c.Socket.Datagrams {
		return c.serveDatagrams(socket, local)
	}
	callers := c.openGate(socket.(net.Listener))
	switch {
	case !c.Keep:
		return c.serveOne(callers)
	case c.Program != nil:
		return c.servePrograms(callers)
	}
	if c.Key != nil || c.Rules.Strict {
		file := stream.Share(unix.Stdin, unix.Stdout)
		if file != nil && !c.Rules.NoInput && c.Quit == stream.Never {
			return c.serveFile(callers, file)
		}
	}
	return c.serveInTurn(callers)
}

const (
	// A program keeps up to six descriptors open, and needs more to start and to be ended.
	descriptorsPerProgram = 9
	descriptorsPerFile    = 2
)

// callerLimit is how many callers may be served at once.
func (c *Command) callerLimit(descriptorsEach int) int {
	const byDefault, spareDescriptors = 100, 16
	affordable := max(1, (sock.DescriptorLimit()-spareDescriptors)/descriptorsEach)
	return min(cmp.Or(c.MaxCallers, byDefault), affordable)
}

func (c *Command) serveOne(callers *gate) error {
	conn, err := callers.next()
	if err != nil {
		return err
	}
	callers.close()
	_, err = c.converse(conn)
	return err
}

// serveInTurn outlives a caller's trouble, unless that has lost part of the input.
func (c *Command) serveInTurn(callers *gate) error {
	for {
		conn, err := callers.next()
		if err != nil {
			return err
		}
		more, err := c.converse(conn)
		incomplete, isIncomplete := errors.AsType[*stream.IncompleteError](err)
		if isIncomplete && !incomplete.InputLost {
			c.Note("%v", err)
			continue
		}
		if !more || err != nil {
			return err
		}
	}
}
