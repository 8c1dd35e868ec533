package stream

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

var (
	errUnconfirmed = errors.New("the peer did not write out all that was sent")
	errUnread      = errors.New("the program did not read all that arrived")
	errUnreadReply = fmt.Errorf("%w\nhint: what the peer's program prints comes here; -c 'tar xvf - >&2' keeps it there", errUnread)
	errInputSpent  = errors.New("the input has gone to an earlier peer\nhint: a file, as in <FILE, is served whole to every caller")
)

// finishWithReceipts returns why a keyed transfer is incomplete, or nil.
func (c *conversation) finishWithReceipts() (cause, err error) {
	if status := c.programStatus(); status != 0 {
		_ = c.keyed.ProgramFailed(status) // a peer that is not told is reset
		return fmt.Errorf("the program failed with status %d", status), c.lastWord()
	}
	// An end that stops with its input does not wait for the peer's stream.
	heardEnough := c.receivedAll || c.ending == InputEnded
	inputCutOff := !c.inputEnded && (c.program != nil || c.broken != nil && !c.leftWithReceipt)
	if !heardEnough || inputCutOff || c.ending == WentIdle || c.inputIsLeft() {
		c.lastReceipt()
		return cmp.Or(c.interruption(), errUnsent), nil
	}
	if c.program != nil {
		c.written -= uint64(c.program.Unread())
	}
	if err := c.exchangeReceipts(); err != nil {
		return nil, err
	}
	c.lastReceipt()
	onlyReceived := c.sent == 0 && c.received > 0 && c.receivedAll
	leftUnread := c.written < c.received && !c.SendOnly
	switch {
	case leftUnread && c.sent > 0 && c.keyed.Confirmed():
		return errUnreadReply, nil
	case c.keyed.FellShort() && c.ending != WentIdle:
		return errUnconfirmed, nil
	case !c.keyed.Confirmed() && !onlyReceived:
		return cmp.Or(c.interruption(), errUnconfirmed), nil
	case leftUnread:
		return errUnread, nil
	}
	return nil, nil
}

// programStatus is the status of a program that has exited, where it is part of the receipt.
func (c *conversation) programStatus() int {
	if c.keyed == nil || c.program == nil || !c.inputEnded {
		return 0
	}
	return c.program.Wait()
}

// turnAway is the whole conversation with a peer that cannot have all the input.
func (c *conversation) turnAway() error {
	if c.keyed != nil {
		_ = c.keyed.InputSpent() // a peer that is not told is reset
	}
	return cmp.Or(c.lastWord(), error(&IncompleteError{Cause: errInputSpent}))
}

// lastWord sees what is queued to the peer's host, ahead of the reset.
func (c *conversation) lastWord() error {
	c.receiving = false
	err := c.flushLayer()
	c.settle()
	return err
}

// confirm gives the peer our receipt, once.
func (c *conversation) confirm() error {
	if c.confirmed {
		return nil
	}
	if err := c.checkOutput(); err != nil {
		return err
	}
	c.confirmed = true
	if err := c.keyed.Confirm(c.written); err != nil {
		c.sendingFailed(err)
	}
	return nil
}

// awaitsReceipt reports whether the socket must be read although no more data is wanted.
func (c *conversation) awaitsReceipt() bool {
	return c.keyed != nil && !c.receiving && !c.leftWithReceipt && c.broken == nil
}

// readReceipt reads on until the socket is empty or the peer has closed it.
func (c *conversation) readReceipt() {
	dropped, err := c.keyed.Skip()
	c.received += uint64(len(dropped))
	c.link.buffered = err != unix.EAGAIN
	switch {
	case err == nil, again(err):
	case c.keyed.Confirmed():
		c.leftWithReceipt = true
	default:
		c.sendingFailed(err)
	}
}

// exchangeReceipts ends our stream, gives our receipt and waits for the peer's.
func (c *conversation) exchangeReceipts() error {
	if err := c.confirm(); err != nil {
		return err
	}
	c.stopSending()
	c.link.closeWrite()
	for c.ending != WentIdle && c.broken == nil {
		// Two ends that have each left something unread would wait for each other.
		bothFellShort := c.written < c.received && c.keyed.FellShort()
		if !c.link.unflushed() && (c.keyed.Confirmed() || c.leftWithReceipt || bothFellShort) {
			break
		}
		if err := c.step(); err != nil {
			return err
		}
	}
	return nil
}

// lastReceipt looks for a receipt, or for the reason why there is none, in what
// arrived before the connection failed.
func (c *conversation) lastReceipt() {
	for c.broken != nil && !c.keyed.Confirmed() {
		if _, err := c.keyed.Skip(); err != nil {
			c.fail(err)
			return
		}
	}
}
