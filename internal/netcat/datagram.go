package netcat

import (
	"net"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
)

// serveDatagrams talks to the first sender or, under Keep, hears them all.
func (c *Command) serveDatagrams(bound sock.Socket, local net.Addr) error {
	if c.Keep && c.Program != nil {
		return c.serveSenders(bound.(net.PacketConn))
	}
	socket, err := sock.Detach(bound)
	if err != nil {
		return err
	}
	if c.Allow != nil || c.Deny != nil {
		c.Rules.AdmitSender = func(sender unix.Sockaddr) bool { return c.admit(udpAddr(sender)) }
	}
	if !c.Keep {
		sender, err := c.lockOn(socket)
		if err != nil {
			return err
		}
		c.reportEvent("Connection received on", sender)
		if c.Program != nil {
			return c.runProgram(socket, nil, local, sender)
		}
	}
	for {
		more, err := c.relay(socket, nil)
		if !more || !c.Keep || err != nil {
			return err
		}
		if _, err := sock.Await(socket, unix.POLLIN); err != nil { // or -w0 would spin
			return err
		}
	}
}

// lockOn connects to the first allowed sender, and leaves its datagram waiting.
func (c *Command) lockOn(socket int) (net.Addr, error) {
	first := make([]byte, 1)
	for {
		if _, err := sock.Await(socket, unix.POLLIN); err != nil {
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

func udpAddr(address unix.Sockaddr) *net.UDPAddr {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return &net.UDPAddr{IP: a.Addr[:], Port: a.Port}
	case *unix.SockaddrInet6:
		return &net.UDPAddr{IP: a.Addr[:], Port: a.Port}
	}
	return &net.UDPAddr{}
}
