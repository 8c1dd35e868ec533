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

	"ringcat/internal/common/cli"
	"ringcat/internal/netcat/lines"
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

	Socket    sock.Options
	Unix      bool
	Host      string // or the path, if Unix; a listener's may be empty
	Ports     []uint16
	Targets   []lines.Target // for Send
	CallFrom  string         // for Send and Route; see sock.Dialer
	Confirm   bool           // for Route: the program decides on each receipt
	Reuse     bool           // for Route: a keyed connection is kept for the next order
	Questions bool           // for Route: the program asks questions and replies to them
	Proxy     *Proxy

	// At most one of these is set.
	Key *secure.Key
	TLS *secure.TLS

	ConnectLimit time.Duration // 0 for none
	Retry        time.Duration
	Ready        *os.File // if set, is told the local address

	Keep       bool           // serve callers until stopped
	MaxCallers int            // served at once; 0 for the mode's own limit
	Allow      *sock.HostList // nil hears everyone
	Deny       *sock.HostList // nil denies nobody; its names must have been looked up

	Rules       stream.Rules
	Quit        time.Duration // -q: the wait after a conversation, or stream.Never
	Program     []string      // takes the place of standard input and output
	Environment []string      // the program's, taken before TLS can change our own
	PassSocket  bool          // -F: hand the socket to the reader of standard output

	session *stream.Session
	output  atomic.Pointer[lines.Output]
}

// ErrQuiet is a failure that has been reported already, or that nc keeps silent.
var ErrQuiet = errors.New("no connection was made")

// Run carries the command out.
func (c *Command) Run() error {
	c.Rules.Note = c.Note
	switch c.Mode {
	case Scan:
		return c.scan()
	case Listen:
		return c.listen()
	case Send:
		return c.sender().Send(os.Stdin, c.Targets, c.Retry)
	case Lines, Route:
		return c.collect()
	default:
		return c.connect()
	}
}

// Note writes to standard error, with the program's name before each line.
func (c *Command) Note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, c.withName(fmt.Sprintf(format, args...)))
}

func (c *Command) withName(message string) string {
	return strings.TrimSuffix(cli.Message(c.Name, message), "\n")
}

// announce writes the local address to Ready, once.
func (c *Command) announce(local net.Addr) error {
	ready := c.Ready
	if ready == nil {
		return nil
	}
	c.Ready = nil
	if ready != os.Stdout && ready != os.Stderr {
		defer ready.Close()
	}
	_, err := fmt.Fprintln(ready, local)
	if errors.Is(err, unix.EPIPE) {
		return nil
	}
	return err
}
