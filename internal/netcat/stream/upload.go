package stream

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// upload serves the direction from the input to the peer.
func (c *conversation) upload(r ready, pause time.Duration) error {
	if r.hungUp {
		c.socketIsDead = true
		c.stopSending()
		return nil
	}
	if r.input {
		if err := c.readInput(); err != nil {
			return err
		}
	}
	if c.sending && (r.input || r.toPeer) && pause == 0 {
		return c.send()
	}
	return nil
}

func (c *conversation) readInput() error {
	if c.link.layer == nil && c.up.isBulk() && c.file.take() {
		return nil
	}
	return c.copyInput(func(p []byte) (int, error) { return c.read(c.input, p) })
}

func (c *conversation) copyInput(read func([]byte) (int, error)) error {
	n, err := c.up.fill(read)
	switch {
	case again(err):
	case err != nil && !c.countsAsEnd(err):
		return fmt.Errorf("cannot read standard input: %w", err)
	case n <= 0 && c.inputWasRewritten():
		return &IncompleteError{Cause: errRewritten, InputLost: true}
	case n <= 0:
		c.reading = false
		c.inputEnded = true
	case c.CRLF:
		endsInCR := c.up.held[n-1] == '\r'
		c.up.held = toCRLF(c.up.held, c.afterCR)
		c.afterCR = endsInCR
	}
	return nil
}

var errRewritten = errors.New("the input file was changed while it was being sent")

// inputWasRewritten reports whether a file that must arrive whole has been cut or
// overwritten during the conversation. It may grow, as a log does.
func (c *conversation) inputWasRewritten() bool {
	if !c.inputIsFile || !c.mustDeliverAll() {
		return false
	}
	before, now := c.inputAtStart, stat(c.input)
	return now.Size < before.Size || now.Size == before.Size && now.Mtim != before.Mtim
}

// countsAsEnd reports whether a failed read of the input is only its end.
func (c *conversation) countsAsEnd(err error) bool {
	// nohup leaves the input unreadable, and a terminal may have hung up.
	if err == unix.EBADF || c.inputIsTerminal {
		return true
	}
	return !c.inputIsFile && !c.mustDeliverAll()
}

func (c *conversation) send() error {
	if c.file.holds() && !c.up.holds() {
		if c.file.inUse {
			c.countSent(c.file.send(c.link.socket))
			return nil
		}
		if err := c.copyInput(c.file.read); err != nil {
			return err
		}
	}
	if !c.up.holds() {
		return nil
	}
	part := c.up.held
	if c.Interval > 0 {
		part = bytes.SplitAfterN(part, []byte("\n"), 2)[0] // the first line
	}
	n, err := c.up.drain(c.link.write, len(part))
	switch {
	case err == nil:
		c.countSent(n)
		if c.Interval > 0 && bytes.HasSuffix(part[:n], []byte("\n")) {
			c.nextLine = time.Now().Add(c.Interval)
		}
		return c.record(part[:n])
	case again(err), err == unix.ENOBUFS:
	case !c.Datagrams, err == unix.EDESTADDRREQ, err == unix.ENOTCONN:
		c.sendingFailed(err) // what the peer said before it went can still be read
	case err == unix.ECONNREFUSED:
		c.stopSending()
		c.receiving = false
	default:
		return fmt.Errorf("cannot send: %w", err)
	}
	return nil
}

func (c *conversation) countSent(n int) {
	c.sent += uint64(n)
	c.lastSent = time.Now()
	c.Meter.count(n, 0)
	c.batch.stop()
}

func (c *conversation) stopSending() {
	c.reading = false
	c.sending = false
	c.answers = nil
}

func (c *conversation) sendingFailed(err error) {
	c.fail(err)
	c.socketIsDead = true
	c.stopSending()
}

func (c *conversation) answerTelnet() {
	if len(c.answers) == 0 {
		return
	}
	n, err := c.link.write(c.answers)
	if err == nil {
		c.answers = c.answers[n:]
	} else if !again(err) {
		c.answers = nil
	}
}
