package netcat

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
)

// maxPrograms is how many callers a kept listener runs a program for at once.
const maxPrograms = 100

// bind opens the listening socket, waiting for a busy address as Retry allows.
func (c *Command) bind() (socket sock.Socket, local net.Addr, err error) {
	open := func() (sock.Socket, net.Addr, error) { return c.Socket.ListenUnix(c.Host) }
	if !c.Unix {
		address, err := c.localAddress()
		if err != nil {
			return nil, nil, fmt.Errorf("getaddrinfo for host %q: %w", c.Host, err)
		}
		open = func() (sock.Socket, net.Addr, error) {
			return c.Socket.Listen(netip.AddrPortFrom(address, c.Ports[0]))
		}
	}
	_ = sock.Retry(c.Retry, retryPause, func() error {
		if socket, local, err = open(); errors.Is(err, unix.EADDRINUSE) {
			return err
		}
		return nil
	})
	switch {
	case err == nil:
		return socket, local, nil
	case c.Unix:
		return nil, nil, fmt.Errorf("%s: %s", c.Host, sock.Reason(err))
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
		found, err := c.Socket.Lookup(c.Host)
		if err != nil {
			return netip.Addr{}, err
		} else if c.Mode != Listen {
			found = found[max(0, slices.IndexFunc(found, netip.Addr.Is4)):]
		}
		return found[0], nil
	case c.Socket.Family == sock.IPv6:
		return netip.IPv6Unspecified(), nil
	case c.Socket.Family == sock.IPv4 || c.Mode == Listen:
		return netip.IPv4Unspecified(), nil
	}
	return netip.Addr{}, nil
}

// ready says that callers are welcome.
func (c *Command) ready(local net.Addr) error {
	if c.Unix || c.Socket.Datagrams {
		c.narrate("Bound on", local)
	}
	if !c.Socket.Datagrams {
		c.narrate("Listening on", local)
	}
	return c.announce(local)
}

func (c *Command) narrate(event string, address net.Addr) {
	if !c.Verbose {
		return
	}
	place := c.Host
	if !c.Unix {
		at := addrPort(address)
		place = fmt.Sprint(c.Socket.HostName(at.Addr()), " ", at.Port())
	}
	fmt.Fprintln(os.Stderr, event, place)
}

// addrPort is zero for an address that is not TCP or UDP.
func addrPort(address net.Addr) netip.AddrPort {
	if ip, ok := address.(interface{ AddrPort() netip.AddrPort }); ok {
		return netip.AddrPortFrom(ip.AddrPort().Addr().Unmap(), ip.AddrPort().Port())
	}
	return netip.AddrPort{}
}

func (c *Command) admit(caller net.Addr) bool {
	host := addrPort(caller).Addr()
	if c.Allow == nil || c.Allow.Has(host) {
		return true
	}
	c.Note("refused a caller from %s, which is not an allowed host (--allow-any hears everyone)", host)
	return false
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
	listener := socket.(net.Listener)
	if c.Keep && c.Program != nil {
		return c.servePrograms(listener)
	}
	for {
		conn, err := c.accept(listener)
		if err != nil {
			return err
		}
		if !c.Keep {
			listener.Close() // a later caller is refused, rather than queued and then dropped
		}
		if more, err := c.converse(conn); !more || !c.Keep || err != nil {
			return err
		}
	}
}

// accept waits for a caller that is allowed, and resets the others.
func (c *Command) accept(listener net.Listener) (sock.Conn, error) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return nil, err
		}
		if c.admit(conn.RemoteAddr()) {
			c.narrate("Connection received on", conn.RemoteAddr())
			return conn.(sock.Conn), nil
		}
		_ = conn.(*net.TCPConn).SetLinger(0)
		conn.Close()
	}
}

// servePrograms outlives any one caller's trouble.
func (c *Command) servePrograms(listener net.Listener) error {
	running := make(chan struct{}, maxPrograms)
	for {
		conn, err := c.accept(listener)
		if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
			time.Sleep(retryPause)
			continue
		} else if err != nil {
			return err
		}
		running <- struct{}{}
		go func() {
			if _, err := c.converse(conn); err != nil {
				c.Note("%v", err)
			}
			<-running
		}()
	}
}

// serveDatagrams talks to the first sender or, under Keep, hears them all.
func (c *Command) serveDatagrams(bound sock.Socket, local net.Addr) error {
	socket, err := sock.Detach(bound)
	if err != nil {
		return err
	}
	if c.Allow != nil {
		c.Rules.Hear = func(sender unix.Sockaddr) bool { return c.admit(udpAddr(sender)) }
	}
	if !c.Keep {
		sender, err := c.lockOn(socket)
		if err != nil {
			return err
		}
		c.narrate("Connection received on", sender)
		if c.Program != nil {
			return c.runProgram(socket, environment(local, sender))
		}
	}
	for {
		if more, err := c.relay(socket); !more || !c.Keep || err != nil {
			return err
		}
		if err := awaitDatagram(socket); err != nil { // or -w0 would spin
			return err
		}
	}
}

// lockOn connects to the first allowed sender, and leaves its datagram waiting.
func (c *Command) lockOn(socket int) (net.Addr, error) {
	for first := make([]byte, 1); ; {
		if err := awaitDatagram(socket); err != nil {
			return nil, err
		}
		_, sender, err := unix.Recvfrom(socket, first, unix.MSG_PEEK)
		switch {
		case err == unix.EAGAIN:
		case err != nil:
			return nil, err
		case c.Unix:
			if sender != nil {
				_ = unix.Connect(socket, sender) // one without an address is heard, but gets no answer
			}
			return nil, nil
		case c.admit(udpAddr(sender)):
			return udpAddr(sender), unix.Connect(socket, sender)
		default:
			_, _ = unix.Read(socket, first)
		}
	}
}

func awaitDatagram(socket int) error {
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLIN}}, -1); err != unix.EINTR {
			return err
		}
	}
}

func udpAddr(address unix.Sockaddr) *net.UDPAddr {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return &net.UDPAddr{IP: a.Addr[:], Port: a.Port}
	case *unix.SockaddrInet6:
		return &net.UDPAddr{IP: a.Addr[:], Port: a.Port}
	}
	return &net.UDPAddr{}
}
