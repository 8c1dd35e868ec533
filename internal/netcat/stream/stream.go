// Package stream joins a socket to an input and an output, and ends the way nc
// does.
//
// One loop polls all four ends and touches only those that are ready. So
// neither direction holds up the other, the input and output keep their
// blocking mode, and nothing reads the input once a conversation is over.
package stream

import (
	"bytes"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// Never is a time limit that does not run out.
const Never time.Duration = -1

// ncRead is the most that nc reads at once, which shows in -u and -W.
const ncRead = 16 << 10

// Rules say what happens to the bytes, and when a conversation ends. At the
// latest it ends when both the input and the peer have.
type Rules struct {
	Datagrams bool
	NoInput   bool // never read the input
	Discard   bool // drop what arrives

	HalfClose    bool          // tell the peer when the input has ended
	EndWithInput bool          // do not wait for the peer then
	Settle       bool          // but do wait until it has acknowledged every byte; TCP only
	EndWithPeer  bool          // do not wait for more input after the peer's end, unless it is a file
	MaxReads     int           // end after this many reads from the socket; 0 for no limit
	Idle         time.Duration // end after this long without traffic, or Never
	AwaitInput   bool          // Idle counts only once the input has ended

	Interval time.Duration // between lines sent
	CRLF     bool          // send a bare LF as CRLF
	Telnet   bool          // refuse the peer's telnet options

	Record io.Writer                // if set, gets a copy of both directions
	Meter  *Meter                   // if set, counts both directions
	Hear   func(unix.Sockaddr) bool // if set, picks datagrams by their sender
}

// An Ending is why a conversation ended.
type Ending int

// The endings.
const (
	PeerEnded  Ending = iota // it closed or reset, or MaxReads was reached
	InputEnded               // under EndWithInput
	OutputGone               // nobody reads the output any more
	WentIdle
)

// A Session holds conversations one after another. Input that one of them has
// read but could not send goes to the next.
type Session struct {
	Rules
	up, down    flow // input to socket, socket to output
	inputIsFile bool
	afterCR     bool   // the input so far ends in CR
	closeOutput func() // set when the output is a program's
}

// New makes a session on two descriptors, which stay the caller's.
func New(rules Rules, input, output int) *Session {
	s := &Session{Rules: rules, up: newFlow(input, -1), down: newFlow(-1, output)}
	in, out := fileType(input), fileType(output)
	s.inputIsFile = in == unix.S_IFREG || in == unix.S_IFDIR
	switch out {
	case unix.S_IFIFO:
		s.down.write = writePipe
	case unix.S_IFSOCK:
		s.down.write = writeSocket
	}
	if rules.Datagrams {
		s.up.buffer = s.up.buffer[:ncRead]
		if rules.Hear != nil {
			s.down.read = s.readHeard
		}
		return s
	}
	if rules.MaxReads > 0 {
		s.down.buffer = s.down.buffer[:ncRead]
	}
	s.up.splice = rules.Record == nil && !rules.CRLF && rules.Interval == 0 && in != unix.S_IFCHR
	s.down.splice = rules.Record == nil && !rules.Telnet && !rules.Discard && rules.MaxReads == 0 && out != unix.S_IFSOCK
	return s
}

// ForProgram makes a session on a program's pipes. It calls closeOutput, at
// most once, when the peer has no more to say.
func ForProgram(rules Rules, input, output int, closeOutput func()) *Session {
	s := New(rules, input, output)
	s.closeOutput = closeOutput
	// Many programs may run at once, and large pipes come out of a per-user quota.
	s.up.splice, s.down.splice = false, false
	return s
}

func fileType(fd int) uint32 {
	var info unix.Stat_t
	_ = unix.Fstat(fd, &info)              // the first read or write reports a bad descriptor
	return uint32(info.Mode) & unix.S_IFMT //nolint:unconvert // Mode is narrower on the BSDs
}

func (s *Session) readHeard(socket int, p []byte) (int, error) {
	n, sender, err := unix.Recvfrom(socket, p, 0)
	if err == nil && !s.Hear(sender) {
		return 0, unix.EAGAIN
	}
	return n, err
}

type conversation struct {
	*Session
	socket int

	// Which of the four ends are still in use.
	reading, sending, receiving, writing bool

	ending   Ending
	reads    int
	active   time.Time // when bytes last moved
	nextLine time.Time // Interval holds the input back until then
	batch    batch
	telnet   telnet
	answers  []byte // to the peer's telnet requests, not yet sent
}

// Converse holds one conversation on a non-blocking socket, which it leaves
// open. A peer that resets is an ending. An error means that data was lost here.
func (s *Session) Converse(socket int) (Ending, error) {
	s.up.to, s.down.from = socket, socket
	c := conversation{
		Session: s, socket: socket, active: time.Now(), batch: batch{socket: socket},
		reading: !s.NoInput, sending: true, receiving: true, writing: !s.Discard,
	}
	for !c.over() {
		if idle, err := c.step(); idle || err != nil {
			return WentIdle, err
		}
	}
	if c.ending == InputEnded && c.Settle {
		c.settle()
	}
	return c.ending, nil
}

func (c *conversation) over() bool {
	if c.receiving || c.down.holds() || c.sending && c.up.holds() {
		return false
	}
	return !c.reading || c.EndWithPeer && !c.inputIsFile
}

// step waits until some ends are ready, and serves each of them once.
func (c *conversation) step() (idle bool, err error) {
	const maxAnswers = 64 << 10
	pause := time.Duration(0)
	if c.Interval > 0 && c.sending && c.up.holds() {
		pause = max(0, time.Until(c.nextLine))
	}
	// An end with nothing to write is still watched, to learn when it goes.
	ends := [...]unix.PollFd{
		watch(c.up.from, c.reading && !c.up.holds(), unix.POLLIN),
		watch(c.socket, c.sending, writable(c.up.holds() && pause == 0 || len(c.answers) > 0)),
		watch(c.socket, c.receiving && !c.down.holds() && len(c.answers) < maxAnswers, unix.POLLIN),
		watch(c.down.to, c.writing, writable(c.down.holds())),
	}
	limit := c.patience()
	if pause > 0 {
		limit = pause
	}
	if c.batch.on() && (limit == Never || limit > batchWait) {
		limit = batchWait
	}
	switch n, err := unix.Poll(ends[:], milliseconds(limit)); {
	case err == unix.EINTR:
		return false, nil
	case err != nil:
		return false, fmt.Errorf("poll: %w", err)
	case n == 0 && c.batch.on():
		c.batch.stop()
		return false, nil
	case n == 0:
		return pause == 0 && c.patience() == 0, nil
	}
	input, toPeer, fromPeer, output := ends[0].Revents != 0, ends[1].Revents != 0, ends[2].Revents != 0, ends[3].Revents != 0

	if toPeer && ends[1].Events == 0 {
		c.stopSending()
	} else if input {
		err = c.readInput()
	}
	if err == nil && (input || toPeer) && pause == 0 {
		err = c.send()
	}
	if err == nil && output {
		err = c.writeOutput()
	}
	if err == nil && fromPeer && c.receiving {
		err = c.receive()
	}
	if err != nil {
		return false, err
	}
	c.answer()
	c.passOnEnds()
	c.active = time.Now()
	return false, nil
}

// patience is how much longer the conversation may stay silent. Waiting for a
// slow reader of the output is not silence.
func (c *conversation) patience() time.Duration {
	if c.Idle == Never || c.down.holds() || c.AwaitInput && c.sending && (c.reading || c.up.holds()) {
		return Never
	}
	return max(0, c.Idle-time.Since(c.active))
}

func watch(fd int, wanted bool, events int16) unix.PollFd {
	if !wanted {
		fd = -1
	}
	return unix.PollFd{Fd: int32(fd), Events: events}
}

func writable(wanted bool) int16 {
	if wanted {
		return unix.POLLOUT
	}
	return 0
}

func milliseconds(d time.Duration) int {
	if d == Never {
		return -1
	}
	return int((min(d, time.Hour) + time.Millisecond - 1) / time.Millisecond)
}

func again(err error) bool { return err == unix.EAGAIN || err == unix.EINTR }

func (c *conversation) readInput() error {
	n, err := c.up.fill()
	switch {
	case again(err):
	case err != nil && err != unix.EBADF && c.inputIsFile:
		return fmt.Errorf("cannot read standard input: %w", err)
	case n <= 0: // also a terminal that hung up, and nohup's unreadable input
		c.reading = false
	case c.CRLF:
		c.up.held, c.afterCR = toCRLF(c.up.held, c.afterCR), c.up.held[n-1] == '\r'
	}
	return nil
}

func (c *conversation) send() error {
	if !c.sending || !c.up.holds() {
		return nil
	}
	part := c.up.held
	if end := bytes.IndexByte(part, '\n'); c.Interval > 0 && end >= 0 {
		part = part[:end+1]
	}
	n, err := c.up.drain(len(part))
	switch {
	case err == nil:
		c.Meter.count(n, 0)
		c.batch.stop()
		if c.Interval > 0 && n > 0 && part[n-1] == '\n' {
			c.nextLine = time.Now().Add(c.Interval)
		}
		if c.Record != nil {
			return c.record(part[:n])
		}
	case again(err), err == unix.ENOBUFS:
	case !c.Datagrams, err == unix.EDESTADDRREQ, err == unix.ENOTCONN:
		c.stopSending() // what the peer said before it went can still be read
	case err == unix.ECONNREFUSED:
		c.stopSending()
		c.receiving = false
	default:
		return fmt.Errorf("cannot send: %w", err)
	}
	return nil
}

func (c *conversation) stopSending() { c.reading, c.sending, c.answers = false, false, nil }

func (c *conversation) receive() error {
	n, err := c.down.fill()
	if again(err) {
		return nil
	} else if n <= 0 {
		c.receiving = false
		if err != nil {
			c.stopSending()
		}
		return nil
	}
	c.Meter.count(0, n)
	if c.down.piped > 0 {
		c.batch.received(n)
	}
	arrived := c.down.held
	if c.Telnet && c.sending {
		c.answers = c.telnet.refuse(c.answers, arrived)
	}
	if c.reads++; c.reads == c.MaxReads {
		c.reading, c.receiving = false, false
	}
	if !c.writing {
		c.down.drop()
	}
	if c.Record != nil {
		return c.record(arrived)
	}
	return nil
}

func (c *conversation) answer() {
	if len(c.answers) == 0 {
		return
	}
	if n, err := unix.Write(c.socket, c.answers); err == nil {
		c.answers = c.answers[n:]
	} else if !again(err) {
		c.answers = nil
	}
}

func (c *conversation) record(p []byte) error {
	_, err := c.Record.Write(p)
	return err
}

func (c *conversation) writeOutput() error {
	var err error = unix.EPIPE // an output with nothing to write is ready only when it has gone
	if c.down.holds() {
		_, err = c.down.drain(len(c.down.held))
	}
	switch {
	case err == nil, again(err):
		return nil
	case err != unix.EPIPE && err != unix.ECONNRESET:
		return fmt.Errorf("cannot write to standard output: %w", err)
	}
	c.writing = false
	c.down.drop()
	if c.closeOutput == nil { // a program that has stopped reading may still have things to say
		c.receiving, c.ending = false, OutputGone
		_ = unix.Shutdown(c.socket, unix.SHUT_RD)
	}
	return nil
}

// passOnEnds tells each side once the other has ended and all it said is through.
func (c *conversation) passOnEnds() {
	if c.sending && !c.reading && !c.up.holds() && len(c.answers) == 0 {
		if c.HalfClose && !c.Datagrams {
			_ = unix.Shutdown(c.socket, unix.SHUT_WR) // if the peer has reset, the next read says so
		}
		if c.EndWithInput {
			c.receiving, c.ending = false, InputEnded
		}
		// Without a half-close, telnet requests can still be answered.
		c.sending = c.Telnet && !c.HalfClose
	}
	if c.closeOutput != nil && c.writing && !c.receiving && !c.down.holds() {
		c.writing = false
		c.closeOutput()
	}
}

// settle drops what arrives until the peer has all that was sent. Closing any
// sooner would answer its next byte with a reset, which destroys the rest.
func (c *conversation) settle() {
	const fin = 1 // counts as a byte, and its acknowledgement is often delayed
	for left := -1; ; {
		n, err := unix.Read(c.socket, c.down.buffer)
		if n <= 0 && !again(err) {
			return
		}
		if now := unacknowledged(c.socket); now != left {
			left, c.active = now, time.Now()
		}
		if left <= fin || c.patience() == 0 {
			return
		}
		_, _ = unix.Poll([]unix.PollFd{watch(c.socket, true, unix.POLLIN)}, 2)
	}
}
