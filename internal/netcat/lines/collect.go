// Package lines delivers lines over TCP, one connection each, with a receipt:
// the listener half-closes once it has passed a line on, and resets if it has
// not. Any nc can play either end.
package lines

import (
	"bufio"
	"errors"
	"io"
	"net"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"ringcat/internal/common/text"
)

// Whatever callers do, a listener stays under 64 MiB: past either limit it
// resets the caller that costs most.
const (
	maxCallers  = 1024
	maxHeld     = 3 * text.MaxLine // bytes of unfinished lines, over all callers
	memoryLimit = 36 << 20
)

// A Listener hears many callers at once.
type Listener struct {
	Socket *net.TCPListener
	Admit  func(net.Addr) bool              // whether to hear a caller; may be slow
	Note   func(format string, args ...any) // reports a dropped caller or line

	mu      sync.Mutex
	callers []*caller // oldest first
}

type caller struct {
	*net.TCPConn
	held int
}

// Collect writes the callers' lines to out, each one whole. It returns after
// the first line or, if keep is set, when out's reader has gone.
func (l *Listener) Collect(out io.Writer, keep bool) error {
	w := newOutput(out)
	w.single = !keep
	go func() { w.end(l.serve(w, "")) }()
	return w.wait()
}

func (l *Listener) serve(out *output, prefix string) error {
	debug.SetMemoryLimit(memoryLimit)
	for {
		conn, err := l.Socket.AcceptTCP()
		if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
			l.makeRoom(func(n int) bool { return n > 0 })
			time.Sleep(time.Millisecond) // the descriptors may all be our own sends
			continue
		} else if err != nil {
			return err
		}
		// From here until its line is passed on, losing a caller resets it,
		// even if this process is killed.
		_ = conn.SetLinger(0)
		c := &caller{TCPConn: conn}
		l.makeRoom(func(n int) bool { return n >= maxCallers })
		l.mu.Lock()
		l.callers = append(l.callers, c)
		l.mu.Unlock()
		go l.hear(c, out, prefix)
	}
}

// makeRoom drops the oldest caller if their number is too high.
func (l *Listener) makeRoom(crowded func(callers int) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if crowded(len(l.callers)) {
		l.drop(l.callers[0])
	}
}

func (l *Listener) hear(c *caller, out *output, prefix string) {
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.drop(c)
	}()
	if !l.Admit(c.RemoteAddr()) {
		return
	}
	in := bufio.NewReader(c)
	for {
		line, err := text.ReadLine(in, text.MaxLine, func(size int) { l.hold(c, size) })
		switch err {
		case nil:
		case io.EOF:
			_ = c.SetLinger(-1)
			return
		case text.ErrTooLong:
			l.Note("dropped %s: %v", c.RemoteAddr(), err)
			_ = c.SetLinger(0)
			return
		default:
			return
		}
		if !out.write(prefix, line, c.TCPConn) {
			return
		}
		l.hold(c, 0)
	}
}

// hold records the size of c's unfinished line and enforces maxHeld.
func (l *Listener) hold(c *caller, size int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if size == c.held {
		return
	}
	c.held = size
	total := 0
	for _, other := range l.callers {
		total += other.held
	}
	if total > maxHeld {
		largest := slices.MaxFunc(l.callers, func(a, b *caller) int { return a.held - b.held })
		l.Note("dropped %s: too many long lines at once", largest.RemoteAddr())
		l.drop(largest)
	}
}

// drop needs l.mu held.
func (l *Listener) drop(c *caller) {
	c.Close()
	l.callers = slices.DeleteFunc(l.callers, func(other *caller) bool { return other == c })
}
