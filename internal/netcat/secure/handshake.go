package secure

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"ringcat/internal/common/route"
	"ringcat/internal/common/text"
)

var (
	// ErrProbe is a caller that had the key, and only wanted to test the port.
	ErrProbe = errors.New("the caller only tested the port")
	// ErrHungUp is a listener that closed cleanly without a word. A keyed one would have reset.
	ErrHungUp = errors.New("the peer closed the connection without a word")
)

// maxKeyedHandshake bounds what a peer can make us hold before it has proved the key.
const maxKeyedHandshake = 8 << 10

// IsRefusal reports whether a handshake failed in a way that trying again would not cure.
func IsRefusal(err error) bool {
	_, badCertificate := errors.AsType[certificateError](err)
	failure, _ := errors.AsType[route.Failure](err)
	return badCertificate || failure.Cause.IsRefusal()
}

// Call does the caller's half of the handshake, within conn's deadline. If the
// ends will not talk, the error is a route.Failure, as it is for Answer.
func (k *Key) Call(conn net.Conn) (*KeyedConn, error) { return k.call(conn, frameHello) }

// Probe is Call for a caller that will say nothing. It does not use up a listener.
func (k *Key) Probe(conn net.Conn) error {
	_, err := k.call(conn, frameProbe)
	return err
}

func (k *Key) call(conn net.Conn, greeting frameKind) (*KeyedConn, error) {
	wire := newTransport(conn, maxKeyedHandshake)
	keyed, _, err := k.handshake(tls.Client(wire, k.config), wire, greeting)
	if wire.ended && !wire.heard {
		return nil, ErrHungUp
	}
	return keyed, err
}

// Answer does the listener's half of the handshake, within conn's deadline.
func (k *Key) Answer(conn net.Conn) (*KeyedConn, error) {
	wire := newTransport(conn, maxKeyedHandshake)
	keyed, greeting, err := k.handshake(tls.Server(wire, k.config), wire, frameHello)
	if err == nil && greeting == frameProbe {
		return nil, ErrProbe
	}
	return keyed, err
}

// handshake checks the peer's key, and only then exchanges jobs with it. It
// returns the kind of greeting that the peer sent.
func (k *Key) handshake(session *tls.Conn, wire *transport, greeting frameKind) (*KeyedConn, frameKind, error) {
	defer wire.Flush() // a refused peer is owed the end of the handshake, from which it learns the cause
	if err := session.Handshake(); err != nil {
		return nil, 0, classify(err)
	}
	if err := k.checkPeer(session.ConnectionState()); err != nil {
		return nil, 0, err
	}
	wire.allowance = unlimited
	conn := &KeyedConn{transport: wire, key: k, in: session, out: session}
	theirGreeting, theirJob, err := conn.greet(greeting, k.job)
	if err != nil {
		return nil, 0, classify(err)
	}
	if theirJob != k.job {
		return nil, 0, route.Failure{Cause: route.OtherJob, Detail: theirJob}
	}
	return conn, theirGreeting, nil
}

// classify names the cause of a handshake that did not finish. That is never a
// wrong key, which shows only afterwards.
func classify(err error) error {
	_, isSystemError := errors.AsType[syscall.Errno](err)
	_, isPlain := errors.AsType[*PlainPeerError](err)
	switch {
	case isPlain:
		return keylessPeer{err}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, ErrCut):
		return ErrCut
	case isSystemError, errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, net.ErrClosed):
		return err
	}
	why := fmt.Sprintf("%.200s", strings.ReplaceAll(err.Error(), "tls: ", ""))
	return route.Failure{Cause: route.BadHandshake, Detail: text.Printable(why)}
}

// keylessPeer is the refusal of a peer that speaks plain bytes, which it keeps.
type keylessPeer struct{ plain error }

func (keylessPeer) Error() string { return string(route.NoKey) }

func (e keylessPeer) Unwrap() []error { return []error{route.Failure{Cause: route.NoKey}, e.plain} }

// IsKeyedCall reports whether the first bytes of a call are a keyed handshake.
func IsKeyedCall(first []byte) bool {
	return bytes.HasPrefix(first, []byte{recordHandshake, 3}) && bytes.Contains(first, []byte(protocol))
}

// NeedsCleanClose reports whether a caller that Answer turned away needs a clean
// close, to read our greeting. Any other must be reset, since a plain caller
// would take a clean close for a receipt.
func NeedsCleanClose(err error) bool {
	failure, _ := errors.AsType[route.Failure](err)
	return err == ErrProbe || failure.Cause == route.OtherJob
}
