package secure

import (
	"crypto/tls"
	"errors"
	"iter"
	"net"
	"runtime"
)

// RFC 8446, section 5.5, allows AES-GCM 2^24.5 records under one key, and
// crypto/tls cannot be asked to update a key. So an end that has sent renewAfter
// records makes a new TLS session for its own direction. The handshake travels
// in frames of the old session, beside the data, so neither direction pauses:
//
//	sender    frameOffer   →             the client's hello
//	          ←  frameAccept  receiver   the server's part
//	sender    frameOffer, frameSwitch →  the client's last part; all that follows is in the new session
const (
	renewAfter = 1 << 24
	maxRecords = 23_000_000
	recordSize = 16 << 10
)

var errKeyWornOut = errors.New("the peer did not help to renew the session's key")

// A renewal is a handshake that is fed by hand. Once it is done, its session uses the socket.
type renewal struct {
	*transport
	session       *tls.Conn
	inbox, outbox []byte
	done          bool
	err           error

	// The handshake is a coroutine, which pauses when the inbox is empty.
	resume func() (struct{}, bool)
	pause  func(struct{}) bool
}

func (c *KeyedConn) newRenewal(role func(net.Conn, *tls.Config) *tls.Conn) *renewal {
	r := &renewal{transport: c.transport}
	r.session = role(r, c.key.config)
	var abandon func()
	r.resume, abandon = iter.Pull(func(pause func(struct{}) bool) {
		r.pause = pause
		r.err = r.session.Handshake() // the old session vouches for the peer
		r.done = true
	})
	runtime.AddCleanup(c, func(abandon func()) { abandon() }, abandon)
	return r
}

// advance gives the handshake what the peer has sent, and returns what to send back.
func (r *renewal) advance(received []byte) ([]byte, error) {
	r.inbox = append(r.inbox, received...)
	r.resume()
	reply := r.outbox
	r.outbox = nil
	return reply, r.err
}

func (r *renewal) Read(p []byte) (int, error) {
	if r.done {
		return r.transport.Read(p)
	}
	for len(r.inbox) == 0 {
		if !r.pause(struct{}{}) {
			return 0, net.ErrClosed
		}
	}
	n := copy(p, r.inbox)
	r.inbox = r.inbox[n:]
	return n, nil
}

func (r *renewal) Write(p []byte) (int, error) {
	if r.done {
		return r.transport.Write(p)
	}
	r.outbox = append(r.outbox, p...)
	return len(p), nil
}

// renewIfDue begins the renewal of our direction.
func (c *KeyedConn) renewIfDue() error {
	if c.nextOut != nil || c.records < c.key.renewAfter {
		return nil
	}
	c.nextOut = c.newRenewal(tls.Client)
	return c.accepted(nil)
}

// accepted goes on with the renewal of our direction.
func (c *KeyedConn) accepted(handshake []byte) error {
	if c.nextOut == nil {
		return errBadFrame
	}
	reply, err := c.nextOut.advance(handshake)
	if err != nil {
		return err
	}
	if err := c.seal(frameOffer, uint64(len(reply)), reply); err != nil || !c.nextOut.done {
		return err
	}
	err = c.seal(frameSwitch, 0, nil)
	c.out = c.nextOut.session
	c.nextOut = nil
	c.records = 0
	return err
}

// offered goes on with the renewal of the peer's direction.
func (c *KeyedConn) offered(handshake []byte) error {
	if c.nextIn == nil {
		c.nextIn = c.newRenewal(tls.Server)
	}
	if c.nextIn.done {
		return errBadFrame
	}
	reply, err := c.nextIn.advance(handshake)
	if err != nil || len(reply) == 0 {
		return err
	}
	return c.seal(frameAccept, uint64(len(reply)), reply)
}

// switched ends the renewal of the peer's direction.
func (c *KeyedConn) switched() error {
	if c.nextIn == nil || !c.nextIn.done {
		return errBadFrame
	}
	c.in = c.nextIn.session
	c.nextIn = nil
	return nil
}
