package secure

import (
	"encoding/binary"
	"errors"
	"io"
)

// Inside TLS, keyed ends exchange frames: a kind, a 64-bit number, and for some
// kinds that many bytes.
type frameKind byte

const (
	frameHello   frameKind = 'H' // the first frame; the job follows
	frameProbe   frameKind = 'P' // a hello from a caller that will say no more
	frameData    frameKind = 'D' // bytes of the stream follow
	frameEnd     frameKind = 'E' // the stream is complete
	frameReceipt frameKind = 'R' // this many bytes of your stream have been written out

	headerSize = 1 + 8
)

var errBadFrame = errors.New("the peer does not follow the keyed protocol")

// A KeyedConn is a connection to an end that has the same key and job. What is
// written to it waits for Flush. The socket stays the caller's to close.
type KeyedConn struct {
	tls Conn

	header     [headerSize]byte
	headerRead int    // a read that would block can leave a header unfinished
	dataLeft   uint64 // of the frame being read
	peerEnded  bool

	sent        uint64
	ended       bool
	receipt     uint64 // the latest from the peer
	haveReceipt bool
}

func (c *KeyedConn) writeFrame(kind frameKind, number uint64, body []byte) error {
	header := binary.BigEndian.AppendUint64([]byte{byte(kind)}, number)
	if _, err := c.tls.Write(header); err != nil {
		return err
	}
	_, err := c.tls.Write(body)
	return err
}

// readFull fills p from position *done on, and can be called again after EAGAIN.
func (c *KeyedConn) readFull(p []byte, done *int) error {
	for *done < len(p) {
		n, err := c.readSome(p[*done:])
		if err != nil {
			return err
		}
		*done += n
	}
	return nil
}

// readSome never returns io.EOF, because only a frame can end the stream.
func (c *KeyedConn) readSome(p []byte) (int, error) {
	n, err := c.tls.Read(p)
	if err == io.EOF {
		return 0, ErrCut
	}
	return n, err
}

func (c *KeyedConn) readHeader() (frameKind, uint64, error) {
	if err := c.readFull(c.header[:], &c.headerRead); err != nil {
		return 0, 0, err
	}
	c.headerRead = 0
	return frameKind(c.header[0]), binary.BigEndian.Uint64(c.header[1:]), nil
}

// greet sends our job, and returns the peer's.
func (c *KeyedConn) greet(kind frameKind, job string) (frameKind, string, error) {
	if err := c.writeFrame(kind, uint64(len(job)), []byte(job)); err != nil {
		return 0, "", err
	}
	theirKind, size, err := c.readHeader()
	if err != nil {
		return 0, "", err
	}
	if theirKind != frameHello && theirKind != frameProbe || size > maxJob {
		return 0, "", errBadFrame
	}
	theirJob := make([]byte, size)
	if err := c.readFull(theirJob, new(int)); err != nil {
		return 0, "", err
	}
	if CheckJob(string(theirJob)) != nil {
		return 0, "", errBadFrame
	}
	return theirKind, string(theirJob), nil
}

// nextFrame reads a header and notes what it says.
func (c *KeyedConn) nextFrame() error {
	kind, number, err := c.readHeader()
	switch {
	case err != nil:
		return err
	case kind == frameData && !c.peerEnded:
		c.dataLeft = number
	case kind == frameEnd:
		c.peerEnded = true
	case kind == frameReceipt && number <= c.sent:
		c.receipt = number
		c.haveReceipt = true
	default:
		return errBadFrame
	}
	return nil
}

// Read returns io.EOF only if the peer has said that its stream is complete.
func (c *KeyedConn) Read(p []byte) (int, error) {
	for c.dataLeft == 0 {
		if c.peerEnded {
			return 0, io.EOF
		}
		if err := c.nextFrame(); err != nil {
			return 0, err
		}
	}
	n, err := c.readSome(p[:min(uint64(len(p)), c.dataLeft)])
	c.dataLeft -= uint64(n)
	return n, err
}

func (c *KeyedConn) Write(p []byte) (int, error) {
	if err := c.writeFrame(frameData, uint64(len(p)), p); err != nil {
		return 0, err
	}
	c.sent += uint64(len(p))
	return len(p), nil
}

// CloseWrite tells the peer, once, that our stream is complete.
func (c *KeyedConn) CloseWrite() error {
	if c.ended {
		return nil
	}
	c.ended = true
	return c.writeFrame(frameEnd, 0, nil)
}

// Confirm tells the peer how many bytes of its stream have been written out.
func (c *KeyedConn) Confirm(written uint64) error {
	return c.writeFrame(frameReceipt, written, nil)
}

// Confirmed reports whether the peer has given a receipt for all that we have sent.
func (c *KeyedConn) Confirmed() bool { return c.haveReceipt && c.receipt == c.sent }

// Skip reads a little further, for an end that wants no more data and waits for
// a receipt. It returns any data that it met.
func (c *KeyedConn) Skip() ([]byte, error) {
	if c.dataLeft == 0 {
		return nil, c.nextFrame()
	}
	data := make([]byte, min(c.dataLeft, 16<<10))
	n, err := c.Read(data)
	return data[:n], err
}

// Flush sends what has been written.
func (c *KeyedConn) Flush() error { return c.tls.Flush() }

// Unflushed reports whether bytes are waiting for Flush.
func (c *KeyedConn) Unflushed() bool { return c.tls.Unflushed() }

// UseDescriptor is as for Conn.
func (c *KeyedConn) UseDescriptor(socket int) { c.tls.UseDescriptor(socket) }
