package compat

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// A transport is a kind of socket, and how nc's arguments name it.
type transport struct{ network, operands string }

var (
	tcp       = transport{"tcp", "127.0.0.1 $P"}
	tcp6      = transport{"tcp6", "::1 $P"}
	udp       = transport{"udp", "-u 127.0.0.1 $P"}
	unixConn  = transport{"unix", "-U socket"}
	unixDgram = transport{"unixgram", "-u -U socket"}
)

func (p *play) address(over transport) string {
	switch over {
	case unixConn, unixDgram:
		return p.path("socket")
	case tcp6:
		return fmt.Sprint("[::1]:", p.port)
	}
	return loopback(p.port)
}

// serve listens, and returns the way to accept each call.
func (p *play) serve(network, address string) (accept func() *peer) {
	l, err := net.Listen(network, address)
	p.must(err)
	p.Cleanup(func() { l.Close() })
	return func() *peer {
		p.Helper()
		timer := time.AfterFunc(patience, func() { l.Close() })
		defer timer.Stop()
		return p.peer(l.Accept())
	}
}

// client starts nc as a client, and returns its server.
func (p *play) client(over transport, args string) *peer {
	p.Helper()
	if over == udp || over == unixDgram {
		server := p.bound(over)
		p.nc(over.operands + " " + args)
		return server
	}
	accept := p.serve(over.network, p.address(over))
	p.nc(over.operands + " " + args)
	return accept()
}

func (p *play) bound(over transport) *peer {
	conn, err := net.ListenPacket(over.network, p.address(over))
	p.must(err)
	return p.peer(&replier{Conn: conn.(net.Conn)}, nil)
}

// server starts nc as a listener, and returns its first caller.
func (p *play) server(over transport, args string) *peer {
	p.listener(over.operands + " " + args)
	return p.call(over)
}

func (p *play) call(over transport) *peer {
	var dialer net.Dialer
	if over == unixDgram {
		dialer.LocalAddr = &net.UnixAddr{Name: p.path("caller"), Net: over.network}
	}
	return p.peer(dialer.Dial(over.network, p.address(over)))
}

// A replier writes to whoever it last heard from.
type replier struct {
	net.Conn
	last net.Addr
}

func (r *replier) Read(b []byte) (int, error) {
	n, from, err := r.Conn.(net.PacketConn).ReadFrom(b)
	if err == nil {
		r.last = from
	}
	return n, err
}

func (r *replier) Write(b []byte) (int, error) { return r.Conn.(net.PacketConn).WriteTo(b, r.last) }

// A peer is the other end of nc's socket.
type peer struct {
	net.Conn
	p *play
}

func (p *play) peer(conn net.Conn, err error) *peer {
	p.Helper()
	p.must(err)
	p.Cleanup(func() { conn.Close() })
	return &peer{conn, p}
}

func (c *peer) send(s string) {
	c.p.Helper()
	_ = c.SetWriteDeadline(time.Now().Add(patience))
	_, err := c.Write([]byte(s))
	c.p.must(err)
}

// fill sends until the other end has stopped reading and every buffer is full.
func (c *peer) fill() {
	block := make([]byte, 64<<10)
	var err error
	for err == nil {
		_ = c.SetWriteDeadline(time.Now().Add(glance))
		_, err = c.Write(block)
	}
}

// expect reads exactly s from a stream.
func (c *peer) expect(s string) {
	c.p.Helper()
	_ = c.SetReadDeadline(time.Now().Add(patience))
	got := make([]byte, len(s))
	n, err := io.ReadFull(c, got)
	_, _ = c.p.wire.Write(got)
	if string(got[:n]) != s {
		c.p.fail("the peer got %d bytes, %.80q (%v), want %d, %.80q", n, got[:n], err, len(s), s)
	}
}

// datagram reads one, which must be s.
func (c *peer) datagram(s string) {
	c.p.Helper()
	if got, err := c.read(patience); got != s || err != nil {
		c.p.fail("the peer got %d bytes, %.80q (%v), want %d, %.80q", len(got), got, err, len(s), s)
	}
}

func (c *peer) read(within time.Duration) (string, error) {
	_ = c.SetReadDeadline(time.Now().Add(within))
	got := make([]byte, 1<<17)
	n, err := c.Read(got)
	got = got[:max(n, 0)]
	_, _ = c.p.wire.Write(got)
	return string(got), err
}

func (c *peer) expectEOF() {
	c.p.Helper()
	if got, err := c.read(patience); err != io.EOF {
		c.p.fail("the peer got %.80q (%v), want the end", got, err)
	}
}

// silent wants neither bytes nor the end.
func (c *peer) silent() {
	c.p.Helper()
	if got, err := c.read(glance); !errors.Is(err, os.ErrDeadlineExceeded) {
		c.p.fail("the peer got %.80q (%v), want nothing", got, err)
	}
}

func (c *peer) halfClose() { c.p.must(c.Conn.(interface{ CloseWrite() error }).CloseWrite()) }

func (c *peer) reset() {
	c.p.must(c.Conn.(*net.TCPConn).SetLinger(0))
	c.Close()
}

// greet proves that bytes flow both ways.
func (c *peer) greet() *peer {
	c.p.Helper()
	before := c.p.stdout.String()
	c.p.input("ping\n")
	c.send("pong\n")
	c.expect("ping\n")
	c.p.printed(before + "pong\n")
	return c
}

func (c *peer) expectReset() {
	c.p.Helper()
	if _, err := c.read(patience); !errors.Is(err, syscall.ECONNRESET) {
		c.p.fail("the peer got %v, want a reset", err)
	}
}
