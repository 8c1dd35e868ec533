package secure

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
)

// A Refusal is why two ends will not talk. Trying again would not help.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// The refusals of a keyed end, besides "other job TEXT". Programs read these words.
const (
	ErrNoKey    Refusal = "no key"
	ErrWrongKey Refusal = "wrong key"

	otherJob = "other job"
)

// ErrProbe is a caller that had the key, and only wanted to test the port.
var ErrProbe = errors.New("the caller only tested the port")

// maxKeyedHandshake bounds what a peer can make us hold before it has proved the key.
const maxKeyedHandshake = 8 << 10

// Call does the caller's half of the handshake, within conn's deadline.
func (k *Key) Call(conn net.Conn) (*KeyedConn, error) { return k.call(conn, frameHello) }

// Probe is Call for a caller that will say nothing. It does not use up a listener.
func (k *Key) Probe(conn net.Conn) error {
	_, err := k.call(conn, frameProbe)
	return err
}

func (k *Key) call(conn net.Conn, greeting frameKind) (*KeyedConn, error) {
	wire := &transport{Conn: conn, allowance: maxKeyedHandshake}
	keyed, _, err := k.handshake(tls.Client(wire, k.config), wire, greeting)
	if wire.ended && !wire.heard {
		// Only a plain listener closes cleanly without a word. A keyed one would have reset.
		return nil, ErrNoKey
	}
	return keyed, err
}

// Answer does the listener's half of the handshake, within conn's deadline.
func (k *Key) Answer(conn net.Conn) (*KeyedConn, error) {
	wire := &transport{Conn: conn, allowance: maxKeyedHandshake}
	keyed, greeting, err := k.handshake(tls.Server(wire, k.config), wire, frameHello)
	if err == nil && greeting == frameProbe {
		return nil, ErrProbe
	}
	return keyed, err
}

// handshake checks the peer's key, and only then exchanges jobs with it. It
// returns the kind of greeting that the peer sent.
func (k *Key) handshake(session *tls.Conn, wire *transport, greeting frameKind) (*KeyedConn, frameKind, error) {
	defer wire.Flush() // a refused peer is owed the end of the handshake, if it still listens
	if err := session.Handshake(); err != nil {
		return nil, 0, classify(err)
	}
	if err := k.checkPeer(session.ConnectionState()); err != nil {
		return nil, 0, err
	}
	wire.allowance = unlimited
	conn := &KeyedConn{tls: Conn{session, wire}}
	theirGreeting, theirJob, err := conn.greet(greeting, k.job)
	if err != nil {
		return nil, 0, err
	}
	if theirJob != k.job {
		return nil, 0, Refusal(strings.TrimSuffix(otherJob+" "+theirJob, " "))
	}
	return conn, theirGreeting, nil
}

// classify tells a peer that failed to prove the key from a broken connection.
func classify(err error) error {
	_, isSystemError := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, ErrNotTLS):
		return ErrNoKey
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCut
	case isSystemError, errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, net.ErrClosed):
		return err
	}
	return ErrWrongKey
}

// IsKeyedCall reports whether the first bytes of a call are a keyed handshake.
func IsKeyedCall(first []byte) bool {
	return bytes.HasPrefix(first, []byte{recordHandshake, 3}) && bytes.Contains(first, []byte(protocol))
}

// NeedsCleanClose reports whether a caller that Answer turned away needs a clean
// close, to read our greeting. Any other must be reset, since a plain caller
// would take a clean close for a receipt.
func NeedsCleanClose(err error) bool {
	refusal, isRefusal := errors.AsType[Refusal](err)
	return err == ErrProbe || isRefusal && strings.HasPrefix(string(refusal), otherJob)
}
