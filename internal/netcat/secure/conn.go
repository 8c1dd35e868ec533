package secure

import (
	"crypto/tls"
	"errors"
	"io"
)

// ErrCut is a connection that closed without the peer having ended its stream.
var ErrCut = errors.New("the connection closed too early")

var errNoGoodbye = errors.New("the peer closed without ending its TLS stream")

// A Conn is a TLS connection whose handshake is done. What is written to it
// waits for Flush. The socket stays the caller's to close.
type Conn struct {
	*transport
	session      *tls.Conn
	needsGoodbye bool
}

// Read returns io.EOF at the end of the peer's stream.
func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.session.Read(p)
	switch {
	case n > 0:
		return n, nil // TLS repeats any error at the next read
	case err == io.ErrUnexpectedEOF:
		return 0, ErrCut
	case err == io.EOF && c.ended && c.needsGoodbye:
		return 0, errNoGoodbye
	}
	return 0, err
}

func (c *Conn) Write(p []byte) (int, error) { return c.session.Write(p) }

// CloseWrite ends our stream.
func (c *Conn) CloseWrite() error { return c.session.CloseWrite() }
