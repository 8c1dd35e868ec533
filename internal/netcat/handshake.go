package netcat

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

const (
	// A keyed listener answers at once, and a plain one may never answer. So a
	// keyed caller has this limit if the user gives none.
	keyedCallLimit = 10 * time.Second
	answerLimit    = time.Minute
)

// secureCall does the caller's handshake, if there is one, and hangs up if it fails.
func (c *Command) secureCall(k *call, peer string, limit time.Duration) {
	if c.Key != nil {
		limit = cmp.Or(limit, keyedCallLimit)
	}
	if limit > 0 {
		_ = k.SetDeadline(time.Now().Add(limit))
	}
	layer, err := c.callerHandshake(k.Conn)
	if err != nil {
		k.hangUp()
		_, k.refused = errors.AsType[secure.Refusal](err)
		k.report = append(k.report, c.signed(fmt.Sprintf("the handshake with %s failed: %s", peer, c.handshakeReason(err))))
		return
	}
	k.layer = layer
	if session, isTLS := layer.(*secure.Conn); isTLS && c.Verbose {
		k.report = append(k.report, session.Describe())
	}
}

func (c *Command) callerHandshake(conn net.Conn) (stream.Layer, error) {
	switch {
	case c.TLS != nil:
		return c.TLS.Call(conn)
	case c.Key != nil && c.Mode == Scan:
		return nil, c.Key.Probe(conn)
	case c.Key != nil:
		return c.Key.Call(conn)
	}
	return nil, nil
}

func (c *Command) handshakeReason(err error) string {
	const hint = "\nhint: give both ends the same --key and --job"
	_, refused := errors.AsType[secure.Refusal](err)
	reason := sock.Reason(err)
	if sock.TimedOut(err) {
		reason = "the peer did not answer in time"
	}
	if c.Key != nil && (refused || sock.TimedOut(err)) {
		return reason + hint
	}
	return reason
}

// secureAnswer does the listener's handshake, if there is one, and reports
// whether the caller is to be served.
func (c *Command) secureAnswer(conn sock.Conn) (stream.Layer, bool) {
	_ = conn.SetDeadline(time.Now().Add(answerLimit))
	layer, err := c.listenerHandshake(conn)
	if err == nil {
		if session, isTLS := layer.(*secure.Conn); isTLS && c.Verbose {
			fmt.Fprintln(os.Stderr, session.Describe())
		}
		return layer, true
	}
	sock.ResetOnClose(conn, c.Key != nil && !secure.OwedCleanClose(err))
	_, refused := errors.AsType[secure.Refusal](err)
	if refused || c.Verbose && err != secure.ErrProbe {
		c.Note("refused %s: %s", c.callerName(conn.RemoteAddr()), sock.Reason(err))
	}
	return nil, false
}

func (c *Command) listenerHandshake(conn net.Conn) (stream.Layer, error) {
	switch {
	case c.TLS != nil:
		return c.TLS.Answer(conn)
	case c.Key != nil:
		return c.Key.Answer(conn)
	}
	return nil, nil
}

func (c *Command) callerName(caller net.Addr) string {
	if c.Unix {
		return "a caller"
	}
	return sock.AddrPort(caller).Addr().String()
}
