package netcat

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

const (
	retryPause = 100 * time.Millisecond // the longest between attempts
	scanWidth  = 128                    // ports tried at once
)

// A call is the outcome of trying one port.
type call struct {
	conn   sock.Conn // nil if the port did not answer
	report []string  // lines for standard error
	fatal  error     // no other port would do better
}

// print writes the report and says whether the port answered.
func (k call) print() bool {
	for _, line := range k.report {
		fmt.Fprintln(os.Stderr, line)
	}
	return k.conn != nil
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
	k := &client{Command: c, password: sync.OnceValues(c.askPassword)}
	k.lookup = func() ([]netip.Addr, error) { return c.Socket.Lookup(host) }
	if c.Retry == 0 { // otherwise the name may be what is being waited for
		k.lookup = sync.OnceValues(k.lookup)
	}
	return k
}

// connect holds a conversation with each port in turn.
func (c *Command) connect() error {
	if c.Unix {
		return c.connectUnix()
	}
	result, client := ErrQuiet, c.newClient()
	for _, port := range c.Ports {
		call := client.call(port, time.Now().Add(c.Retry))
		if !call.print() {
			if call.fatal != nil {
				return call.fatal
			}
			continue
		}
		result = nil
		if err := c.announce(call.conn.LocalAddr()); err != nil {
			return err
		}
		if more, err := c.converse(call.conn); !more || err != nil {
			return err
		}
	}
	return result
}

func (c *Command) connectUnix() error {
	var conn sock.Conn
	var tidy func()
	err := sock.Retry(c.Retry, retryPause, func() (err error) {
		conn, tidy, err = c.Socket.DialUnix(c.Host, c.ConnectLimit)
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %s", c.Host, sock.Reason(err))
	}
	defer tidy()
	if c.Mode == Scan {
		return conn.Close()
	}
	if err := c.announce(conn.LocalAddr()); err != nil {
		return err
	}
	_, err = c.converse(conn)
	return err
}

// scan tries many ports at once, and reports on them in order.
func (c *Command) scan() error {
	if c.Unix {
		return c.connectUnix()
	}
	client, end := c.newClient(), time.Now().Add(c.Retry)
	width := min(scanWidth, len(c.Ports))
	if c.Socket.SourcePort != 0 {
		width = 1
	}
	try := func(port uint16) call {
		call := client.call(port, end)
		if call.conn != nil {
			call.conn.Close()
		}
		return call
	}
	result := ErrQuiet
	for call := range inOrder(c.Ports, width, try) {
		if call.print() {
			result = nil
		} else if call.fatal != nil {
			return call.fatal
		}
	}
	return result
}

// inOrder yields the call to each port. Up to width are under way at once, and
// a slow one holds back only the reports after it.
func inOrder(ports []uint16, width int, try func(uint16) call) func(yield func(call) bool) {
	return func(yield func(call) bool) {
		if len(ports) == 1 { // the usual case, where starting a thread would show
			yield(try(ports[0]))
			return
		}
		calls, busy := make(chan chan call, len(ports)), make(chan struct{}, width)
		go func() {
			defer close(calls)
			for _, port := range ports {
				busy <- struct{}{}
				outcome := make(chan call, 1)
				calls <- outcome
				go func() { outcome <- try(port); <-busy }()
			}
		}()
		for outcome := range calls {
			if !yield(<-outcome) {
				return
			}
		}
	}
}

// call tries a port until it answers or end has passed, and keeps the report of
// the last attempt.
func (c *client) call(port uint16, end time.Time) (last call) {
	_ = sock.Retry(time.Until(end), retryPause, func() error {
		limit := c.ConnectLimit
		if left := max(time.Until(end), time.Second); c.Retry > 0 && (limit == 0 || left < limit) {
			limit = left
		}
		if c.Proxy != nil {
			last = c.viaProxy(port, limit)
		} else {
			last = c.direct(port, limit)
		}
		if last.conn == nil {
			return ErrQuiet
		}
		return nil
	})
	return last
}

func (c *client) direct(port uint16, limit time.Duration) call {
	k, address := c.dial(c.Host, port, limit)
	if k.conn != nil && c.Socket.Datagrams && (c.Verbose || c.Retry > 0) && !c.probe(k.conn) {
		k.conn.Close()
		k.conn = nil
		if c.Retry > 0 {
			k.report = append(k.report, c.failure(c.Host, address, port, unix.ECONNREFUSED))
		}
	}
	return c.succeeded(k, c.describe(c.Host, address), port)
}

// dial tries the addresses in turn.
func (c *client) dial(host string, port uint16, limit time.Duration) (k call, reached netip.Addr) {
	addresses, err := c.lookup()
	if err != nil {
		return call{fatal: fmt.Errorf("getaddrinfo for host %q port %d: %w", host, port, err)}, reached
	}
	for _, address := range addresses {
		if k.conn, err = c.Socket.Dial(netip.AddrPortFrom(address, port), limit); err == nil {
			return call{conn: k.conn, report: k.report}, address
		}
		if local, ok := errors.AsType[*sock.LocalError](err); ok {
			k.fatal = local // unless another address does better
		} else if c.Verbose || c.Retry > 0 {
			k.report = append(k.report, c.failure(host, address, port, err))
		}
	}
	return k, reached
}

func (c *client) failure(host string, address netip.Addr, port uint16, err error) string {
	outcome := "failed: " + sock.Reason(err)
	if timedOut(err) && !errors.Is(err, unix.ETIMEDOUT) {
		outcome = "timed out: Operation now in progress"
	}
	return fmt.Sprintf("%s: connect to %s port %d (%s) %s", c.Name, c.describe(host, address), port, c.Socket.Protocol(), outcome)
}

func timedOut(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

func (c *client) succeeded(k call, host string, port uint16) call {
	if k.conn != nil && c.Verbose {
		k.report = append(k.report, fmt.Sprintf("Connection to %s %d port [%s/%s] succeeded!", host, port, c.Socket.Protocol(), c.Socket.Service(port)))
	}
	return k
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

func (c *client) viaProxy(port uint16, limit time.Duration) call {
	host := c.Host
	if c.Proxy.Protocol == proxy.SOCKS4 {
		found, err := (&sock.Options{Family: sock.IPv4, Numeric: c.Socket.Numeric}).Lookup(host)
		if err != nil {
			return call{fatal: fmt.Errorf("getaddrinfo for host %q port %d: %w", host, port, err)}
		}
		host = found[0].String()
	}
	k, err := c.handshake(host, port, limit, c.Proxy.Login)
	if errors.Is(err, proxy.ErrLogin) && c.Proxy.AskFor != "" {
		login := proxy.Login{User: c.Proxy.AskFor}
		if login.Password, err = c.password(); err != nil {
			return call{fatal: err}
		}
		k, err = c.handshake(host, port, limit, login)
	}
	if timedOut(err) {
		err = errors.New("the proxy did not answer in time")
	}
	if err != nil {
		k.report = append(k.report, c.Name+": "+sock.Reason(err))
	}
	return c.succeeded(k, c.Host, port)
}

func (c *client) handshake(host string, port uint16, limit time.Duration, login proxy.Login) (call, error) {
	k, _ := c.dial(c.Proxy.Host, c.Proxy.Port, limit)
	if k.conn == nil {
		return k, nil
	}
	if limit > 0 {
		_ = k.conn.SetDeadline(time.Now().Add(limit))
	}
	err := c.Proxy.Protocol.Connect(k.conn, host, port, login)
	if err != nil {
		k.conn.Close()
		k.conn = nil
	}
	return k, err
}

// askPassword uses the terminal, since standard input is the data.
func (c *Command) askPassword() (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", errors.New("the proxy wants a password, and there is no terminal to ask on\nhint: set RINGCAT_PROXY_AUTH to USER:PASSWORD")
	}
	defer tty.Close()
	// In raw mode ^C is a key, so it cannot leave the terminal without echo.
	before, err := term.MakeRaw(int(tty.Fd()))
	if err != nil {
		return "", err
	}
	defer term.Restore(int(tty.Fd()), before) //nolint:errcheck // nothing else could restore it
	password, err := term.NewTerminal(tty, "").ReadPassword(fmt.Sprintf("Proxy password for %s@%s: ", c.Proxy.AskFor, c.Proxy.Host))
	if err != nil {
		return "", errors.New("no proxy password was given")
	}
	return password, nil
}
