package netcat

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// retryPause is the longest pause between attempts.
const retryPause = 100 * time.Millisecond

// A callResult is the outcome of trying one port.
type callResult struct {
	connection          // its Conn is nil if the port did not answer
	report     []string // lines for standard error
	refused    bool     // the peer was reached, and trying again would not help
	fatal      error    // no other port would do better
}

func (call *callResult) answered() bool { return call.Conn != nil }

// hangUp turns an answered call into a failed one.
func (call *callResult) hangUp() {
	call.Close()
	call.Conn = nil
}

func (call *callResult) printReport() {
	for _, line := range call.report {
		fmt.Fprintln(os.Stderr, line)
	}
}

// A client calls the ports of one host.
type client struct {
	*Command
	lookup   func() ([]netip.Addr, error) // of the host, or of its proxy
	password func() (string, error)
}

func (c *Command) newClient() *client {
	host := c.Host
	if c.Proxy != nil {
		host = c.Proxy.Host
	}
	lookup := func() ([]netip.Addr, error) { return c.Socket.Lookup(host) }
	if c.Retry == 0 { // otherwise the name may be what is being waited for
		lookup = sync.OnceValues(lookup)
	}
	return &client{Command: c, lookup: lookup, password: sync.OnceValues(c.askPassword)}
}

// connect holds a conversation with each port in turn.
func (c *Command) connect() error {
	if c.Unix {
		return c.connectUnix()
	}
	client := c.newClient()
	result := ErrQuiet
	var incomplete error // the failure of an earlier port
	for _, port := range c.Ports {
		call := client.callWithRetry(port, time.Now().Add(c.Retry))
		call.printReport()
		if call.fatal != nil {
			return call.fatal
		}
		if !call.answered() {
			continue
		}
		result = nil
		if err := c.announce(call.LocalAddr()); err != nil {
			return err
		}
		more, err := c.converse(call.connection)
		if _, isIncomplete := errors.AsType[*stream.IncompleteError](err); isIncomplete {
			c.Note("%v", err)
			incomplete = ErrQuiet
			continue
		}
		if !more || err != nil {
			return cmp.Or(err, incomplete)
		}
	}
	return cmp.Or(result, incomplete)
}

func (c *Command) connectUnix() error {
	own := ""
	if c.Socket.Datagrams {
		var tidy func()
		own, tidy = c.Socket.ReplyPath()
		defer tidy()
	}
	var conn sock.Conn
	var err error
	sock.Retry(c.Retry, retryPause, func() bool {
		conn, err = c.Socket.DialUnix(c.Host, own, c.ConnectLimit)
		return err == nil
	})
	if local, ok := errors.AsType[*sock.LocalError](err); ok {
		return local
	}
	if own != "" && c.Verbose && !errors.Is(err, unix.ENAMETOOLONG) {
		fmt.Fprintln(os.Stderr, "Bound on", own)
	}
	if err != nil {
		return fmt.Errorf("%s: %s", c.Host, sock.Reason(err))
	}
	call := callResult{connection: connection{Conn: conn}}
	c.handshakeAsCaller(&call, c.Host, c.ConnectLimit)
	call.printReport()
	if !call.answered() {
		return ErrQuiet
	}
	if c.Mode == Scan {
		return conn.Close()
	}
	if err := c.announce(conn.LocalAddr()); err != nil {
		return err
	}
	_, err = c.converse(call.connection)
	return err
}

// callWithRetry tries a port until it answers or end has passed, and keeps the
// report of the last attempt.
func (c *client) callWithRetry(port uint16, end time.Time) (last callResult) {
	sock.Retry(time.Until(end), retryPause, func() bool {
		last = c.attempt(port, c.attemptLimit(end))
		return last.answered() || last.refused
	})
	return last
}

// attemptLimit keeps one attempt from outlasting --retry by more than a second.
func (c *client) attemptLimit(end time.Time) time.Duration {
	left := max(time.Until(end), time.Second)
	if c.Retry > 0 && (c.ConnectLimit == 0 || left < c.ConnectLimit) {
		return left
	}
	return c.ConnectLimit
}

func (c *client) attempt(port uint16, limit time.Duration) callResult {
	var call callResult
	host := c.Host
	if c.Proxy != nil {
		call = c.viaProxy(port, limit)
	} else {
		call, host = c.direct(port, limit)
	}
	if call.answered() && (c.Key != nil || c.TLS != nil) {
		c.handshakeAsCaller(&call, fmt.Sprintf("%s port %d", c.Host, port), limit)
	}
	if call.answered() && c.Verbose {
		call.report = append(call.report, fmt.Sprintf("Connection to %s %d port [%s/%s] succeeded!", host, port, c.Socket.Protocol(), c.Socket.Service(port)))
	}
	return call
}

// direct also returns the host, as a report describes it.
func (c *client) direct(port uint16, limit time.Duration) (callResult, string) {
	call, address := c.dial(c.Host, port, limit)
	probes := c.Socket.Datagrams && (c.Verbose || c.Retry > 0)
	if call.answered() && probes && !c.probe(call.Conn) {
		call.hangUp()
		if c.Retry > 0 {
			call.report = append(call.report, c.failure(c.Host, address, port, unix.ECONNREFUSED))
		}
	}
	return call, c.describe(c.Host, address)
}

// dial tries the addresses in turn, and returns the one that answered.
func (c *client) dial(host string, port uint16, limit time.Duration) (callResult, netip.Addr) {
	addresses, err := c.lookup()
	if err != nil {
		return callResult{fatal: lookupError(host, port, err)}, netip.Addr{}
	}
	var call callResult
	for _, address := range addresses {
		conn, err := c.Socket.Dial(netip.AddrPortFrom(address, port), limit)
		if err == nil {
			return callResult{connection: connection{Conn: conn}, report: call.report}, address
		}
		if local, ok := errors.AsType[*sock.LocalError](err); ok {
			call.fatal = local // unless another address does better
		} else if c.Verbose || c.Retry > 0 {
			call.report = append(call.report, c.failure(host, address, port, err))
		}
	}
	return call, netip.Addr{}
}

func lookupError(host string, port uint16, err error) error {
	return fmt.Errorf("getaddrinfo for host %q port %d: %w", host, port, err)
}

func (c *client) failure(host string, address netip.Addr, port uint16, err error) string {
	outcome := "failed: " + sock.Reason(err)
	if sock.TimedOut(err) && !errors.Is(err, unix.ETIMEDOUT) {
		outcome = "timed out: Operation now in progress"
	}
	return c.withName(fmt.Sprintf("connect to %s port %d (%s) %s", c.describe(host, address), port, c.Socket.Protocol(), outcome))
}

func (c *client) describe(host string, address netip.Addr) string {
	if c.Socket.Numeric || host == address.String() {
		return host
	}
	return fmt.Sprintf("%s (%s)", host, address)
}

// probe sends nc's test datagrams, and reports whether none was refused.
func (c *client) probe(conn sock.Conn) bool {
	seconds := 3
	if c.Rules.Idle != stream.Never {
		seconds = int(c.Rules.Idle / time.Second)
	}
	for i := range 2 + seconds {
		if i >= 2 {
			time.Sleep(time.Second)
		}
		if _, err := conn.Write([]byte("X")); err != nil {
			return false
		}
	}
	return true
}
