package stream

import (
	"cmp"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
)

const (
	// settlePause is how often to ask what has been acknowledged, which poll cannot tell.
	settlePause = 2 * time.Millisecond
	// leastSettle is how long an acknowledgement may take, however short Idle is.
	leastSettle = time.Second
	// refillTime is how long a busy producer may take to refill the input's pipe.
	refillTime = 100 * time.Millisecond
)

var (
	errIdle   = errors.New("nothing moved within the time limit")
	errUnsent = errors.New("the peer ended before all input was sent")
)

// finish waits for what the rules want to know, and judges the conversation.
func (c *conversation) finish() error {
	judge := c.finishStream
	if c.keyed != nil {
		judge = c.finishWithReceipts
	}
	cause, err := judge()
	if err != nil {
		return err
	}
	if cause == nil {
		return c.checkOutput()
	}
	if cause == unix.EPIPE { // how a write reports a reset
		cause = unix.ECONNRESET
	}
	return &IncompleteError{Cause: cause, InputLost: c.isStrict() && c.sent > 0}
}

// finishStream returns why the transfer is incomplete, or nil.
func (c *conversation) finishStream() (cause, err error) {
	if err := c.flushLayer(); err != nil {
		return nil, err
	}
	lost := c.lostInput()
	if c.link.layer != nil && c.interruption() == nil && !lost {
		c.link.closeWrite()
		_ = c.link.flush() // a courtesy, since the peer may have closed already
	}
	c.fail(c.link.pendingError())
	switch {
	case lost:
		return cmp.Or(c.interruption(), errUnsent), nil
	case c.Strict:
		return c.interruption(), nil
	case c.link.layer != nil && !c.receivedAll && c.ending == PeerEnded:
		return c.broken, nil // a bad record or an alert must never pass for the end
	}
	return nil, nil
}

// lostInput reports whether some input is known not to have reached the peer's host.
func (c *conversation) lostInput() bool {
	switch {
	case c.Datagrams, c.ending == OutputGone && !c.mustDeliverAll():
		return false
	case c.mustDeliverAll():
		return c.inputIsUnfinished() || !c.settle()
	case !c.InputStays && c.inputIsLeft():
		return true
	case c.sent == 0 || c.settle():
		return false
	}
	// The kernel has all the input, and may yet deliver it to a peer that has only paused.
	c.closesCleanly = !c.link.unflushed()
	return true
}

// interruption is the failure or the time limit that cut the conversation short, if any.
func (c *conversation) interruption() error {
	if c.broken == nil && c.ending == WentIdle {
		return errIdle
	}
	return c.broken
}

// inputIsUnfinished is inputIsLeft for input that must arrive whole. An open input
// then counts too, unless it has never had anything to say.
func (c *conversation) inputIsUnfinished() bool {
	if c.inputIsLeft() {
		return true
	}
	wasInUse := c.sent > 0 && !c.inputIsTerminal
	return !c.inputEnded && (wasInUse || c.SendOnly)
}

// inputIsLeft reports whether input has been read and not sent, or is there to be read.
func (c *conversation) inputIsLeft() bool {
	if c.inputEnded || c.holdsInput() {
		return c.holdsInput()
	}
	var patience time.Duration
	if c.sent > 0 && !c.inputIsTerminal {
		patience = max(0, refillTime-time.Since(c.lastSent))
	}
	isReady, _ := poll([]unix.PollFd{watch(c.input, true, unix.POLLIN)}, patience)
	return isReady && (c.readInput() != nil || c.holdsInput())
}

// flushLayer waits until the socket has taken what the layer has queued.
func (c *conversation) flushLayer() error {
	for c.link.unflushed() && c.interruption() == nil {
		c.stopSending()
		if err := c.step(); err != nil {
			return err
		}
	}
	return nil
}

// settle drops what arrives until the peer's host has all that was sent, and
// reports whether it has. Closing any sooner would answer the peer's next byte
// with a reset, which destroys the rest.
func (c *conversation) settle() bool {
	if c.Unix { // where a write is a delivery, and a reset means that some of it was never read
		c.fail(c.link.pendingError())
		return c.broken != unix.ECONNRESET && !c.link.unflushed()
	}
	moreMayCome := true
	var moved time.Time
	for before := -1; ; {
		if moreMayCome {
			n, err := unix.Read(c.link.socket, c.down.buffer)
			moreMayCome = n != 0
			c.fail(err)
		}
		left := c.link.undelivered()
		if left == 0 {
			return true
		}
		if left != before {
			before = left
			moved = time.Now()
		}
		c.fail(c.link.pendingError())
		if sock.Unanswered(c.link.socket, sock.TransferSilence) {
			c.fail(unix.ETIMEDOUT)
		}
		if c.broken != nil {
			return c.link.undelivered() == 0
		}
		if time.Since(moved) > max(c.Idle, leastSettle) {
			c.ending = WentIdle
			return false
		}
		_, _ = poll([]unix.PollFd{watch(c.link.socket, moreMayCome, unix.POLLIN)}, settlePause)
	}
}
