package netcat

import (
	"cmp"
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

// handshakeAsCaller does the caller's handshake, if there is one, and hangs up if it fails.
func (c *Command) handshakeAsCaller(call *callResult, peer string, limit time.Duration) {
	if c.Key != nil {
		limit = cmp.Or(limit, keyedCallLimit)
	}
	if limit > 0 {
		_ = call.SetDeadline(time.Now().Add(limit))
	}
	var err error
	switch {
	case c.TLS != nil:
		call.layer, err = c.TLS.Call(call.Conn)
	case c.Key != nil && c.Mode == Scan:
		err = c.Key.Probe(call.Conn)
	case c.Key != nil:
		call.layer, err = c.Key.Call(call.Conn)
	}
	if err != nil {
		call.hangUp()
		call.refused = secure.IsRefusal(err)
		call.report = append(call.report, c.withName(fmt.Sprintf("the handshake with %s failed: %s", peer, c.handshakeReason(err))))
		return
	}
	if session, isTLS := call.layer.(*secure.Conn); isTLS && c.Verbose {
		call.report = append(call.report, session.Describe())
	}
}

func (c *Command) handshakeReason(err error) string {
	const hint = "\nhint: give both ends the same --key and --job"
	reason := sock.Reason(err)
	if sock.TimedOut(err) {
		reason = "the peer did not answer in time"
	}
	if c.Key != nil && (secure.IsRefusal(err) || sock.TimedOut(err) || err == secure.ErrHungUp) {
		return reason + hint
	}
	return reason
}

// handshakeAsListener does the listener's handshake, if there is one, and reports
// whether the caller is to be served.
func (c *Command) handshakeAsListener(conn sock.Conn) (stream.Layer, bool) {
	_ = conn.SetDeadline(time.Now().Add(answerLimit))
	var layer stream.Layer
	var err error
	switch {
	case c.TLS != nil:
		layer, err = c.TLS.Answer(conn)
	case c.Key != nil:
		layer, err = c.Key.Answer(conn)
	}
	if err == nil {
		if session, isTLS := layer.(*secure.Conn); isTLS && c.Verbose {
			fmt.Fprintln(os.Stderr, session.Describe())
		}
		return layer, true
	}
	sock.ResetOnClose(conn, c.Key != nil && !secure.NeedsCleanClose(err))
	if secure.IsRefusal(err) || c.Verbose && err != secure.ErrProbe {
		c.Note("refused %s: %s", c.callerName(conn.RemoteAddr()), sock.Reason(err))
	}
	return nil, false
}

func (c *Command) callerName(caller net.Addr) string {
	if c.Unix {
		return "a caller"
	}
	return sock.AddrPort(caller).Addr().String()
}
