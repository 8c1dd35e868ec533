package netcat

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// A connection is a socket that is ready for data.
type connection struct {
	sock.Conn
	layer stream.Layer // TLS, with or without a key; nil for plain bytes
}

// converse holds a conversation, closes conn, and says whether another may follow.
func (c *Command) converse(conn connection) (more bool, err error) {
	defer conn.Close()
	socket, err := sock.Detach(conn)
	if err != nil {
		return false, err
	}
	if c.Program != nil {
		return true, c.runProgram(socket, conn.layer, conn.LocalAddr(), conn.RemoteAddr())
	}
	defer unix.Close(socket)
	if c.PassSocket {
		return false, passSocket(socket)
	}
	return c.relay(socket, conn.layer)
}

// passSocket sends a descriptor over standard output, as ssh's ProxyUseFdpass wants.
func passSocket(socket int) error {
	// A message needs a byte of its own to carry the descriptor.
	if err := unix.Sendmsg(unix.Stdout, []byte{0}, unix.UnixRights(socket), nil, 0); err != nil {
		return errors.New("sendmsg: " + sock.Reason(err))
	}
	return nil
}

// relay joins a socket to standard input and output.
func (c *Command) relay(socket int, layer stream.Layer) (more bool, err error) {
	if c.session == nil {
		c.session = stream.New(c.Rules, unix.Stdin, unix.Stdout)
	}
	ending, err := c.session.Converse(socket, layer)
	if err != nil {
		return false, err
	}
	if ending == stream.WentIdle {
		return true, nil
	}
	if c.Quit > 0 && c.Quit != stream.Never {
		_ = unix.Shutdown(socket, unix.SHUT_WR)
		time.Sleep(min(c.Quit, c.Rules.Idle))
		if c.Quit < c.Rules.Idle {
			return false, nil
		}
	}
	if ending == stream.InputEnded {
		return c.Quit == stream.Never, nil
	}
	return ending == stream.PeerEnded, nil
}
