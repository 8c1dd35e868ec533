// Package lines delivers lines over TCP, as a rule one connection each, with a receipt:
// the listener half-closes once it has passed a line on, and resets if it has
// not. Any nc can play either end. With a key, the receipt is a message inside TLS.
package lines

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"

	"ringcat/internal/common/route"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// With these limits and maxHeld, a listener stays under 64 MiB whatever its
// callers and its reader do.
const (
	maxCallers      = 1024
	maxKeyedCallers = 256 // each has the buffers of TLS
	// MemoryLimit is the limit that the program should give its garbage collector.
	MemoryLimit = 36 << 20
)

// A Listener hears many callers at once.
type Listener struct {
	Socket     net.Listener
	Output     *Output
	Key        *secure.Key                      // nil for plain lines
	MaxCallers int                              // heard at once, if that is fewer than our own limit; 0 for no wish
	Strict     bool                             // a last line needs its line ending too
	Confirm    bool                             // for Route: the program decides on each receipt
	Questions  bool                             // for Route: the program asks questions and replies to them
	Reuse      bool                             // for Route: a keyed connection is kept for the next order
	Admit      func(net.Addr) bool              // whether to hear a caller; may be slow
	Note       func(format string, args ...any) // reports a dropped caller or line

	prefix    string // goes before each line
	refused   func(address string, why route.Failure)
	budget    budget
	undecided undecided
}

// Collect writes the callers' lines, each one whole. It returns after the first
// line or, if keep is set, when the output's reader has gone.
func (l *Listener) Collect(keep bool) error {
	l.Output.single = !keep
	l.refused = func(address string, why route.Failure) { l.Note("refused %s: %v", address, why) }
	go func() { l.Output.end(l.serve()) }()
	return l.Output.wait()
}

func (l *Listener) serve() error {
	l.budget.held = map[*caller]int{}
	l.budget.dropped = func(c *caller) {
		l.Note("dropped %s: it stalled in a long line while others waited", c.RemoteAddr())
	}
	pool := &sock.Pool{Listener: l.Socket, Limit: maxCallers}
	if l.Key != nil {
		pool.Limit = maxKeyedCallers
	}
	if l.MaxCallers > 0 {
		pool.Limit = min(pool.Limit, l.MaxCallers)
	}
	for {
		conn, err := pool.Accept()
		if err != nil {
			return err
		}
		go l.serveCaller(conn)
	}
}

// serveCaller resets the caller, unless all its lines are written.
func (l *Listener) serveCaller(conn *sock.Caller) {
	defer conn.Leave()
	defer conn.Close()
	if !l.Admit(conn.RemoteAddr()) {
		awaitFirstByte(conn)
		tell(conn, route.NotAllowed)
		return
	}
	c, err := newCaller(conn, l.Key)
	if err != nil {
		l.refuse(conn, err)
		return
	}
	for err == nil {
		err = l.passLine(c)
	}
	sock.ResetOnClose(c.Conn, err != io.EOF)
	switch err {
	case io.EOF:
		c.awaitClose()
	case text.ErrTooLong, errUnfinished:
		l.Note("dropped %s: %v", c.RemoteAddr(), err)
	}
}

// refuse reports a caller whose handshake failed, and sees that it learns the cause too.
func (l *Listener) refuse(conn *sock.Caller, err error) {
	sock.ResetOnClose(conn.Conn, !secure.NeedsCleanClose(err))
	failure, isRefusal := callerFailure(err)
	if !isRefusal {
		return
	}
	_, isPlain := errors.AsType[*secure.PlainPeerError](err)
	switch {
	case isPlain:
		tell(conn, route.KeyWanted)
	case l.Key == nil:
		tell(conn, route.NoKey)
	}
	l.refused(sock.AddrPort(conn.RemoteAddr()).Addr().String(), failure)
}

// passLine reads one line, writes it and gives the receipt.
func (l *Listener) passLine(c *caller) error {
	defer l.budget.release(c)
	c.NoteProgress()
	line, err := c.readLine(l.Strict, func(size int) { l.budget.hold(c, size) })
	if err != nil {
		return err
	}
	if !c.Protect() || !l.write(line, c) {
		return os.ErrClosed
	}
	return nil
}

// write reports whether the caller got its receipt.
func (l *Listener) write(line string, c *caller) bool {
	if question, isQuestion := strings.CutPrefix(line, route.QuestionMark); l.Questions && isQuestion {
		return l.ask(route.Question, question, c)
	}
	if l.Confirm {
		return l.ask(route.Call, line, c)
	}
	return l.Output.inTurn(c, func() error { return l.Output.writeLine(l.prefix, line, c) })
}

// ask writes a line as a Call or a Question, and leaves its receipt to the program.
func (l *Listener) ask(kind route.Kind, line string, c *caller) bool {
	call := &undecidedCall{caller: c, taken: make(chan bool, 1)}
	written := l.Output.inTurn(c, func() error {
		report := route.Report{Kind: kind, ID: l.undecided.add(call)}
		return l.Output.writeLine(report.String(), line, nil)
	})
	l.budget.release(c)
	return written && <-call.taken
}
