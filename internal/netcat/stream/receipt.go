package stream

import "golang.org/x/sys/unix"

// confirm gives the peer our receipt, once, if the layer has receipts.
func (c *conversation) confirm() error {
	if c.receipts == nil || c.confirmed {
		return nil
	}
	if err := c.checkOutput(); err != nil {
		return err
	}
	c.confirmed = true
	if err := c.receipts.Confirm(c.written); err != nil {
		c.sendingFailed(err)
	}
	return nil
}

// awaitsReceipt reports whether the socket must be read although no more data is wanted.
func (c *conversation) awaitsReceipt() bool {
	return c.receipts != nil && !c.receiving && !c.peerLeft && c.broken == nil
}

// readReceipt reads on until the socket is empty or the peer has closed it.
func (c *conversation) readReceipt() {
	dropped, err := c.receipts.Skip()
	c.received += uint64(len(dropped))
	c.link.buffered = err != unix.EAGAIN
	switch {
	case err == nil, again(err):
	case c.receipts.Confirmed():
		c.peerLeft = true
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
		if !c.link.unflushed() && (c.receipts.Confirmed() || c.peerLeft) {
			break
		}
		if err := c.step(); err != nil {
			return err
		}
	}
	return nil
}

// lastReceipt looks for a receipt that arrived before the connection failed.
func (c *conversation) lastReceipt() {
	for !c.receipts.Confirmed() {
		if _, err := c.receipts.Skip(); err != nil {
			return
		}
	}
}
