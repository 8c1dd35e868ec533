// Package netcat carries out one ringcat command: it connects, scans or
// listens, and reports in nc's words.
package netcat

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/lines"
	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// A Mode is what a command does.
type Mode int

// The modes.
const (
	Connect Mode = iota
	Scan
	Listen
	Send
	Lines
	Route
)

// A Command is a command line that has been checked.
type Command struct {
	Name    string // what the program was run as
	Mode    Mode
	Verbose bool

	Socket  sock.Options
	Unix    bool
	Host    string // or the path, if Unix; a listener's may be empty
	Ports   []uint16
	Targets []lines.Target // for Send
	Proxy   *Proxy

	Key      *secure.Key // nil without --key and --job
	Strict   bool
	CallFrom string // for Send and Route; see sock.Dialer

	ConnectLimit time.Duration // 0 for none
	Retry        time.Duration
	Ready        *os.File // if set, is told the local address

	Keep  bool        // serve callers until stopped
	Allow *sock.Allow // nil hears everyone

	Rules   stream.Rules
	Quit    time.Duration // -q: the wait after a conversation, or stream.Never
	Program []string      // takes the place of standard input and output

	session *stream.Session
	output  atomic.Pointer[lines.Output]
}

// A Proxy is the way to the host.
type Proxy struct {
	Protocol proxy.Protocol
	Host     string
	Port     uint16
	Login    proxy.Login
	AskFor   string // a user whose password is asked for if the proxy wants a login
}

// ErrQuiet is a failure that has been reported already, or that nc keeps silent.
var ErrQuiet = errors.New("no connection was made")

// Run carries the command out.
func (c *Command) Run() error {
	switch c.Mode {
	case Scan:
		return c.scan()
	case Listen:
		return c.listen()
	case Send:
		return c.send()
	case Lines, Route:
		return c.collect()
	default:
		return c.connect()
	}
}

// Note writes to standard error, with the program's name before each line.
func (c *Command) Note(format string, args ...any) {
	prefix := c.Name + ": "
	fmt.Fprintln(os.Stderr, prefix+strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n"+prefix))
}

func (c *Command) announce(local net.Addr) error {
	ready := c.Ready
	if ready == nil {
		return nil
	}
	c.Ready = nil
	if ready != os.Stdout && ready != os.Stderr {
		defer ready.Close()
	}
	if _, err := fmt.Fprintln(ready, local); err != nil && !errors.Is(err, unix.EPIPE) {
		return err
	}
	return nil
}

// converse holds a conversation, closes conn, and says whether another may follow.
func (c *Command) converse(conn sock.Conn) (more bool, err error) {
	ends := environment(conn.LocalAddr(), conn.RemoteAddr())
	socket, err := sock.Detach(conn)
	if err != nil {
		return false, err
	}
	if c.Program != nil {
		return true, c.runProgram(socket, ends)
	}
	defer unix.Close(socket)
	return c.relay(socket)
}

// relay joins a socket to standard input and output.
func (c *Command) relay(socket int) (more bool, err error) {
	if c.session == nil {
		c.session = stream.New(c.Rules, unix.Stdin, unix.Stdout)
	}
	ending, err := c.session.Converse(socket)
	if err != nil || ending == stream.WentIdle {
		return err == nil, err
	}
	if c.Quit > 0 {
		_ = unix.Shutdown(socket, unix.SHUT_WR)
		if c.Rules.Idle == stream.Never || c.Quit < c.Rules.Idle {
			time.Sleep(c.Quit)
			return false, nil
		}
		time.Sleep(c.Rules.Idle)
	}
	return ending == stream.PeerEnded || ending == stream.InputEnded && c.Quit == stream.Never, nil
}
