package secure

import (
	"crypto/tls"
	"errors"
	"io"
)

// ErrCut is a connection that closed without the peer having ended its stream.
var ErrCut = errors.New("the connection closed too early")

// A Conn is a TLS connection whose handshake is done. What is written to it
// waits for Flush. The socket stays the caller's to close.
type Conn struct {
	session *tls.Conn
	wire    *transport
}

// Read returns io.EOF at the end of the peer's stream.
func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.session.Read(p)
	if n > 0 {
		return n, nil // TLS repeats any error at the next read
	}
	if err == io.ErrUnexpectedEOF {
		return 0, ErrCut
	}
	return 0, err
}

func (c *Conn) Write(p []byte) (int, error) { return c.session.Write(p) }

// CloseWrite ends our stream.
func (c *Conn) CloseWrite() error { return c.session.CloseWrite() }

// Flush sends what has been written.
func (c *Conn) Flush() error { return c.wire.Flush() }

// Unflushed reports whether bytes are waiting for Flush.
func (c *Conn) Unflushed() bool { return c.wire.Unflushed() }

// UseDescriptor moves to a non-blocking descriptor for the same socket. From
// then on, whatever would have to wait returns EAGAIN and may be tried again.
func (c *Conn) UseDescriptor(socket int) { c.wire.UseDescriptor(socket) }
