package netcat

import (
	"net"
	"time"

	"ringcat/internal/netcat/sock"
)

// maxAtGate is how many callers may be in their handshakes, or waiting for their turn.
const maxAtGate = 256

// A gate yields the callers of a listener that are allowed and have done their handshake.
type gate struct {
	*Command
	listener net.Listener

	// If checking a caller can be slow, all are checked at once and come this way.
	passed chan connection
	failed chan error
	closed chan struct{}
}

func (c *Command) openGate(listener net.Listener) *gate {
	g := &gate{Command: c, listener: listener, closed: make(chan struct{})}
	if c.Key != nil || c.TLS != nil || c.Allow != nil && c.Allow.HasNames() {
		g.passed = make(chan connection)
		g.failed = make(chan error, 1)
		go g.checkAll()
	}
	return g
}

// next waits for a caller.
func (g *gate) next() (conn connection, err error) {
	if g.passed == nil {
		conn, err = g.accept()
	} else {
		select {
		case conn = <-g.passed:
		case err = <-g.failed:
		}
	}
	if err == nil {
		g.reportEvent("Connection received on", conn.RemoteAddr())
	}
	return conn, err
}

// close refuses later callers, which would otherwise be queued and then dropped.
func (g *gate) close() {
	g.listener.Close()
	close(g.closed)
}

// accept waits for a caller that is allowed, and resets the others.
func (g *gate) accept() (connection, error) {
	for {
		conn, err := g.listener.Accept()
		if sock.OutOfDescriptors(err) && g.Keep {
			time.Sleep(sock.RoomPause)
			continue
		}
		if err != nil {
			return connection{}, err
		}
		if g.admit(conn.RemoteAddr()) {
			return connection{Conn: conn.(sock.Conn)}, nil
		}
		sock.Reset(conn)
	}
}

func (g *gate) checkAll() {
	// The callers that are being served need descriptors too.
	pool := &sock.Pool{Listener: g.listener, Limit: max(1, min(maxAtGate, sock.DescriptorLimit()/8))}
	for {
		caller, err := pool.Accept()
		if err != nil {
			g.failed <- err
			return
		}
		go func() {
			defer caller.Leave()
			if !g.check(caller) {
				caller.Close()
			}
		}()
	}
}

// check reports whether it has handed the caller to next.
func (g *gate) check(caller *sock.Caller) bool {
	if !g.admit(caller.RemoteAddr()) {
		return false
	}
	layer, ok := g.handshakeAsListener(caller.Conn)
	if !ok || !caller.Protect() {
		return false
	}
	sock.ResetOnClose(caller.Conn, false)
	select {
	case g.passed <- connection{caller.Conn, layer}:
		return true
	case <-g.closed:
		sock.ResetOnClose(caller.Conn, true)
		return false
	}
}
