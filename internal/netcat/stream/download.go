package stream

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// download serves the direction from the peer to the output.
func (c *conversation) download(r ready) error {
	if r.output {
		if err := c.writeOutput(); err != nil {
			return err
		}
	}
	switch {
	case r.fromPeer && c.receiving:
		return c.receive()
	case r.fromPeer && c.awaitsReceipt():
		c.readReceipt()
	}
	return nil
}

func (c *conversation) receive() error {
	if c.link.layer == nil && c.batch.on() && c.splicer.take(c.link.socket) {
		return nil
	}
	n, err := c.down.fill(c.link.read)
	if again(err) {
		return nil
	}
	if err != nil {
		c.receiving = false
		c.sendingFailed(err)
		return nil
	}
	if n == 0 {
		c.receiving = false
		c.receivedAll = true
		if c.keyed == nil || c.program != nil { // a program's receipt waits for its status
			return nil
		}
		return c.confirm()
	}
	c.received += uint64(n)
	c.Meter.count(0, n)
	if !c.Datagrams && c.MaxReads == 0 && c.program == nil {
		c.batch.received(n)
	}
	arrived := c.down.held
	if c.Telnet && c.sending {
		c.answers = c.telnet.refuse(c.answers, arrived)
	}
	c.reads++
	if c.reads == c.MaxReads {
		c.reading = false
		c.receiving = false
	}
	if !c.writing {
		c.down.held = nil
	}
	return c.record(arrived)
}

func (c *conversation) writeOutput() error {
	if c.splicer.holds() {
		n := c.splicer.move(c.link.socket)
		c.received += uint64(n)
		c.written += uint64(n)
		c.Meter.count(0, n)
		return nil
	}
	if c.outputIsClosed && c.isStrict() {
		return ErrOutputClosed
	}
	var err error = unix.EPIPE // an output with nothing to write is ready only when it has gone
	if c.down.holds() {
		var n int
		n, err = c.down.drain(func(p []byte) (int, error) { return c.write(c.output, p) }, len(c.down.held))
		c.written += uint64(n)
	}
	if err == nil || again(err) {
		return nil
	}
	readerGone := err == unix.EPIPE || err == unix.ECONNRESET
	isProgram := c.program != nil
	if !readerGone || c.keyed != nil && !isProgram {
		return outputError(err)
	}
	c.stopWriting()
	if !isProgram { // a program that has stopped reading may still have things to say
		c.receiving = false
		c.ending = OutputGone
		_ = unix.Shutdown(c.link.socket, unix.SHUT_RD)
	}
	return nil
}

// stopWriting drops what is held for the output, and all that arrives later.
func (c *conversation) stopWriting() {
	c.writing = false
	c.down.held = nil
}

// ErrOutputClosed is the failure to write to an output of which WasClosed holds.
var ErrOutputClosed = outputError(errors.New("it is closed\nhint: to discard what arrives, open /dev/null only for writing, as >/dev/null does"))

func outputError(err error) error { return fmt.Errorf("cannot write to standard output: %w", err) }

// checkOutput asks for the errors that NFS reports only when a file is closed.
func (c *conversation) checkOutput() error {
	if !c.outputIsFile || c.written == 0 {
		return nil
	}
	twin, err := unix.FcntlInt(uintptr(c.output), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.Close(twin)
	}
	if err != nil {
		return outputError(err)
	}
	return nil
}
