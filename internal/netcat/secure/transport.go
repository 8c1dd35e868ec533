package secure

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// The kinds of TLS record that the transport looks out for.
const (
	recordCipherChange = 20
	recordAlert        = 21
	recordHandshake    = 22
)

const (
	recordHeaderSize = 5 // the kind, the version and the length
	unlimited        = math.MaxInt64
	// renegotiationLimit bounds each wait for a server that has asked for a new handshake.
	renegotiationLimit = 30 * time.Second
)

// A PlainPeerError is a peer whose first byte cannot begin a TLS handshake.
type PlainPeerError struct {
	First []byte // what came with that byte
}

func (*PlainPeerError) Error() string { return "the peer does not speak TLS" }

var errLongHandshake = errors.New("the peer's handshake is too long")

// A transport lies between crypto/tls and the socket. It queues what TLS writes
// until Flush. That saves system calls, and TLS, which cannot resume a write,
// never meets a full socket. It gives TLS one record at a time, so that another
// session can take over at the end of any record.
type transport struct {
	net.Conn
	allowance int64 // how many more bytes may be read
	heard     bool  // the peer has sent something
	ended     bool  // the peer has closed its side of the socket

	input      *bufio.Reader
	recordKind byte
	recordLeft int

	queue   []byte
	flushed int // how much of queue has been sent

	socket *descriptor // after UseDescriptor, it takes the place of Conn

	// TLS cannot resume a handshake either, so reads wait while a TLS 1.2 server renegotiates.
	mayRenegotiate, renegotiating bool
	finishing                     bool // the record being read is the handshake's last
}

func newTransport(conn net.Conn, allowance int64) *transport {
	t := &transport{Conn: conn, allowance: allowance}
	t.input = bufio.NewReaderSize(readerFunc(t.readSocket), 2<<10)
	return t
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// UseDescriptor moves to a non-blocking descriptor for the same socket. From
// then on, whatever would have to wait returns EAGAIN and may be tried again.
func (t *transport) UseDescriptor(socket int) {
	t.socket = new(descriptor(socket))
	t.input = bufio.NewReaderSize(t.input, 128<<10)
}

func (t *transport) Read(p []byte) (int, error) {
	if t.allowance <= 0 {
		return 0, errLongHandshake
	}
	if t.recordLeft == 0 {
		if err := t.beginRecord(); err != nil {
			return 0, err
		}
	}
	n, err := t.input.Read(p[:min(len(p), t.recordLeft)])
	t.recordLeft -= n
	t.allowance -= int64(n)
	return n, err
}

func (t *transport) beginRecord() error {
	if t.finishing {
		t.finishing = false
		t.renegotiating = false
	}
	if !t.heard {
		if err := t.checkFirstByte(); err != nil {
			return err
		}
	}
	header, err := t.input.Peek(recordHeaderSize)
	if err == io.EOF && len(header) > 0 {
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	t.finishing = t.recordKind == recordCipherChange
	t.recordKind = header[0]
	t.recordLeft = recordHeaderSize + int(binary.BigEndian.Uint16(header[3:]))
	if t.mayRenegotiate && t.recordKind == recordHandshake {
		t.renegotiating = true
	}
	return nil
}

// checkFirstByte does not wait for a whole header, which a short line never fills.
func (t *transport) checkFirstByte() error {
	first, err := t.input.Peek(1)
	if err != nil {
		return err
	}
	t.heard = true
	if first[0] == recordHandshake || first[0] == recordAlert {
		return nil
	}
	first, _ = t.input.Peek(t.input.Buffered())
	return &PlainPeerError{First: bytes.Clone(first)}
}

func (t *transport) readSocket(p []byte) (n int, err error) {
	switch {
	case t.socket == nil:
		n, err = t.readConn(p)
	case t.renegotiating:
		n, err = t.awaitDescriptor(p)
	default:
		n, err = t.socket.Read(p)
	}
	if err == io.EOF {
		t.ended = true
	}
	return n, err
}

func (t *transport) readConn(p []byte) (int, error) {
	// The peer may be waiting for what is queued. If it has gone, it may have said why.
	unsent := t.Flush()
	n, err := t.Conn.Read(p)
	if n == 0 && unsent != nil && !errors.Is(unsent, unix.EPIPE) {
		return 0, unsent
	}
	return n, err
}

// awaitDescriptor is readConn for the descriptor.
func (t *transport) awaitDescriptor(p []byte) (int, error) {
	for {
		watched := []unix.PollFd{{Fd: int32(*t.socket), Events: unix.POLLIN}}
		if t.Flush() == unix.EAGAIN {
			watched[0].Events |= unix.POLLOUT
		}
		if n, err := t.socket.Read(p); err != unix.EAGAIN {
			return n, err
		}
		if ready, err := unix.Poll(watched, int(renegotiationLimit.Milliseconds())); ready == 0 && err == nil {
			return 0, unix.ETIMEDOUT
		}
	}
}

func (t *transport) Write(p []byte) (int, error) {
	t.queue = append(t.queue, p...)
	return len(p), nil
}

// Unflushed is how many bytes are waiting for Flush.
func (t *transport) Unflushed() int { return len(t.queue) - t.flushed }

// Flush sends what has been written. What it cannot send stays queued.
func (t *transport) Flush() error {
	var socket io.Writer = t.Conn
	if t.socket != nil {
		socket = t.socket
	}
	var err error
	for t.flushed < len(t.queue) && err == nil {
		var n int
		n, err = socket.Write(t.queue[t.flushed:])
		t.flushed += n
	}
	if err == nil {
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
