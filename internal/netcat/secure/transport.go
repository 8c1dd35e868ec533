package secure

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"net"

	"golang.org/x/sys/unix"
)

// The kinds of TLS record that a peer can begin with.
const (
	recordAlert     = 21
	recordHandshake = 22
)

const unlimited = math.MaxInt64

// A PlainPeerError is a peer whose first byte cannot begin a TLS handshake.
type PlainPeerError struct {
	First []byte // what came with that byte
}

func (*PlainPeerError) Error() string { return "the peer does not speak TLS" }

var errLongHandshake = errors.New("the peer's handshake is too long")

// A transport lies between crypto/tls and the socket. It queues what TLS writes
// until Flush. That saves system calls, and TLS, which cannot resume a write,
// never meets a full socket.
type transport struct {
	net.Conn
	allowance int64 // how many more bytes may be read
	heard     bool  // the peer has sent something
	ended     bool  // the peer has closed its side of the socket

	queue   []byte
	flushed int // how much of queue has been sent

	// After UseDescriptor, these take the place of Conn.
	socket descriptor
	input  *bufio.Reader
}

// UseDescriptor moves to a non-blocking descriptor for the same socket. From
// then on, whatever would have to wait returns EAGAIN and may be tried again.
func (t *transport) UseDescriptor(socket int) {
	t.socket = descriptor(socket)
	t.input = bufio.NewReaderSize(t.socket, 128<<10)
}

func (t *transport) Read(p []byte) (int, error) {
	if t.allowance <= 0 {
		return 0, errLongHandshake
	}
	n, err := t.read(p)
	if n > 0 && !t.heard {
		t.heard = true
		// TLS would wait for a whole header, which a short line never fills.
		if p[0] != recordHandshake && p[0] != recordAlert {
			return 0, &PlainPeerError{First: bytes.Clone(p[:n])}
		}
	}
	t.allowance -= int64(n)
	if err == io.EOF {
		t.ended = true
	}
	return n, err
}

func (t *transport) read(p []byte) (int, error) {
	if t.input != nil {
		return t.input.Read(p)
	}
	// The peer may be waiting for what is queued. If it has gone, it may have said why.
	unsent := t.Flush()
	n, err := t.Conn.Read(p)
	if n == 0 && unsent != nil && !errors.Is(unsent, unix.EPIPE) {
		return 0, unsent
	}
	return n, err
}

func (t *transport) Write(p []byte) (int, error) {
	t.queue = append(t.queue, p...)
	return len(p), nil
}

// Unflushed reports whether bytes are waiting for Flush.
func (t *transport) Unflushed() bool { return len(t.queue) > 0 }

// Flush sends what has been written. After any error but EAGAIN, that is lost.
func (t *transport) Flush() error {
	var socket io.Writer = t.Conn
	if t.input != nil {
		socket = t.socket
	}
	var err error
	for t.flushed < len(t.queue) && err == nil {
		var n int
		n, err = socket.Write(t.queue[t.flushed:])
		t.flushed += n
	}
	if err != unix.EAGAIN {
		t.queue = t.queue[:0]
		t.flushed = 0
	}
	return err
}

// A descriptor is a non-blocking socket.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	n, err := unix.Read(int(d), p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Write(p []byte) (int, error) {
	n, err := unix.Write(int(d), p)
	return max(n, 0), err
}
