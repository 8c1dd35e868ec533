package stream

import (
	"io"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
)

// A Layer lies between a conversation and its socket, as TLS does. It never
// blocks: Read and Flush return EAGAIN when the socket is not ready.
type Layer interface {
	// UseDescriptor names the socket.
	UseDescriptor(socket int)
	// Read returns io.EOF at the end of the peer's stream.
	Read(p []byte) (int, error)
	// Write and CloseWrite only queue their bytes, for Flush.
	Write(p []byte) (int, error)
	CloseWrite() error
	Flush() error
	// Unflushed is how many bytes are queued.
	Unflushed() int
}

// A link is a non-blocking socket, and the layer on it if there is one. Like the
// system call, its read returns 0 and no error at the end of the stream.
type link struct {
	socket      int
	layer       Layer
	admitSender func(unix.Sockaddr) bool
	reply       func([]byte)

	buffered bool  // the layer may have more to read, although the socket is not ready
	deferred error // what ended the layer's last read, which also returned bytes
	// finFollows adds a half-close of the socket to the layer's own, for ncat's
	// client, which overlooks the end of a TLS stream if data came with it.
	finFollows       bool
	owesFIN, sentFIN bool
	goodbye          int // the size of the layer's own end of the stream, once that is written
}

func (l *link) read(p []byte) (int, error) {
	if l.layer != nil {
		return l.readLayer(p)
	}
	if l.admitSender == nil {
		return unix.Read(l.socket, p)
	}
	n, sender, err := unix.Recvfrom(l.socket, p, 0)
	if err == nil && !l.admitSender(sender) {
		return 0, unix.EAGAIN
	}
	return n, err
}

// readLayer gathers as many of the layer's small records as are at hand.
func (l *link) readLayer(p []byte) (int, error) {
	total, err := 0, l.deferred
	for err == nil && total < len(p) {
		var n int
		n, err = l.layer.Read(p[total:])
		total += n
	}
	l.buffered = err != unix.EAGAIN
	if !again(err) {
		l.deferred = err
	}
	if total > 0 || err == io.EOF {
		return total, nil
	}
	return 0, err
}

func (l *link) write(p []byte) (int, error) {
	if l.reply != nil {
		l.reply(p)
		return len(p), nil
	}
	if l.layer == nil {
		return unix.Write(l.socket, p)
	}
	if err := l.layer.Flush(); err != nil {
		return 0, err
	}
	if _, err := l.layer.Write(p); err != nil {
		return 0, err
	}
	return len(p), l.flush()
}

func (l *link) unflushed() bool { return l.layer != nil && l.layer.Unflushed() > 0 }

// undelivered is how many bytes of our stream the peer's host does not have yet.
// The stream's end does not count: a peer that has closed never acknowledges it.
func (l *link) undelivered() int {
	left := sock.Unacknowledged(l.socket) - l.goodbye
	if l.layer != nil {
		left += l.layer.Unflushed()
	}
	if l.sentFIN {
		left -= sock.FIN
	}
	return max(0, left)
}

// flush sends as much of the layer's queue as the socket takes.
func (l *link) flush() error {
	if l.unflushed() {
		if err := l.layer.Flush(); err != nil && !again(err) {
			return err
		}
	}
	if l.owesFIN && !l.unflushed() {
		l.sendFIN()
	}
	return nil
}

// closeWrite ignores failures: if the peer has reset, the next read says so.
func (l *link) closeWrite() {
	if l.layer == nil {
		l.sendFIN()
		return
	}
	before := l.layer.Unflushed()
	_ = l.layer.CloseWrite()
	l.goodbye += l.layer.Unflushed() - before
	l.owesFIN = l.finFollows && !l.sentFIN
}

func (l *link) sendFIN() {
	l.owesFIN = false
	l.sentFIN = unix.Shutdown(l.socket, unix.SHUT_WR) == nil
}

// resetOnClose chooses whether closing the socket, even by this process's death,
// resets the connection.
func (l *link) resetOnClose(reset bool) {
	var linger unix.Linger
	if reset {
		linger.Onoff = 1
	}
	_ = unix.SetsockoptLinger(l.socket, unix.SOL_SOCKET, unix.SO_LINGER, &linger)
}

// pendingError is the socket's failure, if no call has returned it yet.
func (l *link) pendingError() error {
	code, err := unix.GetsockoptInt(l.socket, unix.SOL_SOCKET, unix.SO_ERROR)
	if err != nil || code == 0 {
		return nil
	}
	return unix.Errno(code)
}
