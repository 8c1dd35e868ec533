package stream

import (
	"cmp"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
)

// settlePause is how often to ask what has been acknowledged, which poll cannot tell.
const settlePause = 2 * time.Millisecond

var (
	errIdle        = errors.New("nothing moved within the time limit")
	errUnsent      = errors.New("the peer ended before all input was sent")
	errUnconfirmed = errors.New("the peer did not write out all that was sent")
	errUnread      = errors.New("the program did not read all that arrived")
	errNoEnd       = errors.New("the peer closed without ending its TLS stream")
)

// finish waits for what the rules want to know, and judges the conversation.
func (c *conversation) finish() error {
	judge := c.finishStream
	if c.receipts != nil {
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

// finishWithReceipts returns why the transfer is incomplete, or nil.
func (c *conversation) finishWithReceipts() (cause, err error) {
	// An end that stops with its input does not wait for the peer's stream.
	receivedAll := c.peerEnded || c.ending == InputEnded
	inputCutOff := !c.inputEnded && c.broken != nil && !c.peerLeft
	inputLeft := c.holdsInput() || inputCutOff || c.inputWaits()
	if !receivedAll || inputLeft || c.ending == WentIdle {
		return cmp.Or(c.interruption(), errUnsent), nil
	}
	if err := c.exchangeReceipts(); err != nil {
		return nil, err
	}
	c.lastReceipt()
	onlyReceived := c.sent == 0 && c.received > 0 && c.peerEnded
	if !c.receipts.Confirmed() && !onlyReceived {
		return cmp.Or(c.interruption(), errUnconfirmed), nil
	}
	if c.written < c.received && !c.Discard {
		return errUnread, nil
	}
	return nil, nil
}

// finishStream returns why the transfer is incomplete, or nil if the rules do not care.
func (c *conversation) finishStream() (cause, err error) {
	if err := c.flushLayer(); err != nil {
		return nil, err
	}
	delivered := true
	if c.Settle && c.ending == InputEnded || c.Strict || c.MustDeliver {
		delivered = c.settle()
	}
	if c.link.layer != nil && c.interruption() == nil {
		c.link.closeWrite()
		_ = c.link.flush() // a courtesy, since the peer may have closed already
	}
	c.broken = cmp.Or(c.broken, c.link.pendingError())
	switch {
	case c.Strict && c.interruption() != nil:
		return c.interruption(), nil
	case c.Strict && c.peerEnded && c.layerWasCut():
		return errNoEnd, nil
	case c.link.layer != nil && c.broken != nil && !c.peerEnded && c.ending == PeerEnded:
		return c.broken, nil // a bad record or an alert must never pass for the end
	case !c.Strict && !c.MustDeliver:
		return nil, nil
	case !delivered || c.inputLeft():
		return cmp.Or(c.interruption(), errUnsent), nil
	}
	return nil, nil
}

// interruption is the failure or the time limit that cut the conversation short, if any.
func (c *conversation) interruption() error {
	if c.broken == nil && c.ending == WentIdle {
		return errIdle
	}
	return c.broken
}

// layerWasCut reports whether the socket closed under the layer, without its own goodbye.
func (c *conversation) layerWasCut() bool {
	layer, ok := c.link.layer.(interface{ SocketEnded() bool })
	return ok && layer.SocketEnded()
}

// inputLeft reports whether some input was never sent. An input that is open
// and has never had anything to say does not count, unless it must be delivered.
func (c *conversation) inputLeft() bool {
	if c.holdsInput() || c.inputWaits() {
		return true
	}
	wasInUse := c.sent > 0 && !c.inputIsTerminal
	return !c.inputEnded && (wasInUse || c.MustDeliver)
}

// inputWaits reads the input once more if it is ready, and reports whether that gave data.
func (c *conversation) inputWaits() bool {
	if c.inputEnded || c.holdsInput() {
		return false
	}
	isReady, _ := poll([]unix.PollFd{watch(c.input, true, unix.POLLIN)}, 0)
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
	if c.Datagrams || c.Unix {
		return true
	}
	fin := 0
	if c.link.sentFIN {
		fin = sock.FIN
	}
	peerEnded := false
	for before := -1; ; {
		if !peerEnded {
			n, err := unix.Read(c.link.socket, c.down.buffer)
			peerEnded = n == 0
			if err != nil && !again(err) {
				c.broken = cmp.Or(c.broken, err)
			}
		}
		left := sock.Unacknowledged(c.link.socket)
		if left <= fin && !c.link.unflushed() {
			return true
		}
		if left != before {
			before, c.active = left, time.Now()
		}
		c.broken = cmp.Or(c.broken, c.link.pendingError())
		if c.interruption() != nil {
			return false
		}
		if c.idleLeft() == 0 {
			c.ending = WentIdle
		} else if c.pathIsDead() {
			c.broken = unix.ETIMEDOUT
		}
		_, _ = poll([]unix.PollFd{watch(c.link.socket, !peerEnded, unix.POLLIN)}, settlePause)
	}
}
