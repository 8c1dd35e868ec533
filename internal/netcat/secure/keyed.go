package secure

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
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
	frameFailed  frameKind = 'F' // my program has failed with this status
	frameSpent   frameKind = 'S' // my input has gone to an earlier peer
	frameOffer   frameKind = 'O' // bytes of a handshake that renews my key follow
	frameAccept  frameKind = 'A' // bytes of a handshake that renews your key follow
	frameSwitch  frameKind = 'N' // my next frame is under the new key

	headerSize = 1 + 8
)

var errBadFrame = errors.New("the peer does not follow the keyed protocol")

// A PeerError is the peer's own reason for giving a transfer up.
type PeerError string

func (e PeerError) Error() string { return string(e) }

// A KeyedConn is a connection to an end that has the same key and job. What is
// written to it waits for Flush. The socket stays the caller's to close.
type KeyedConn struct {
	*transport
	key *Key
	// Both directions share one session at first. See renew.go.
	in, out         *tls.Conn
	nextIn, nextOut *renewal
	records         int // sent through out

	frame     []byte // what has come of the next frame, since a read that would block can leave it unfinished
	dataLeft  uint64 // of the frame being read
	peerEnded bool

	sent        uint64
	ended       bool
	receipt     uint64 // the latest from the peer
	haveReceipt bool
}

func (c *KeyedConn) writeFrame(kind frameKind, number uint64, body []byte) error {
	if err := c.renewIfDue(); err != nil {
		return err
	}
	return c.seal(kind, number, body)
}

// seal queues a frame under the present key.
func (c *KeyedConn) seal(kind frameKind, number uint64, body []byte) error {
	c.records += 1 + (len(body)+recordSize-1)/recordSize
	if c.records > c.key.maxRecords {
		return errKeyWornOut
	}
	header := binary.BigEndian.AppendUint64([]byte{byte(kind)}, number)
	if _, err := c.out.Write(header); err != nil {
		return err
	}
	_, err := c.out.Write(body)
	return err
}

// fill reads until the frame has at least this size.
func (c *KeyedConn) fill(size int) error {
	c.frame = slices.Grow(c.frame, size)
	for len(c.frame) < size {
		have := len(c.frame)
		n, err := c.readSome(c.frame[have:size])
		if err != nil {
			return err
		}
		c.frame = c.frame[:have+n]
	}
	return nil
}

// readSome never returns io.EOF, because only a frame can end the stream.
func (c *KeyedConn) readSome(p []byte) (int, error) {
	n, err := c.in.Read(p)
	switch {
	case n > 0:
		return n, nil // TLS repeats any error at the next read
	case err == io.EOF, err == io.ErrUnexpectedEOF:
		return 0, ErrCut
	}
	return 0, err
}

// readFrame can be called again after EAGAIN. It leaves the body of a data frame
// to Read. Any other body lasts until the next call.
func (c *KeyedConn) readFrame() (kind frameKind, number uint64, body []byte, err error) {
	if err := c.fill(headerSize); err != nil {
		return 0, 0, nil, err
	}
	kind = frameKind(c.frame[0])
	number = binary.BigEndian.Uint64(c.frame[1:])
	if kind == frameHello || kind == frameProbe || kind == frameOffer || kind == frameAccept {
		if number > maxKeyedHandshake {
			return 0, 0, nil, errBadFrame
		}
		if err := c.fill(headerSize + int(number)); err != nil {
			return 0, 0, nil, err
		}
	}
	body = c.frame[headerSize:]
	c.frame = c.frame[:0]
	return kind, number, body, nil
}

// greet sends our job, and returns the peer's.
func (c *KeyedConn) greet(kind frameKind, job string) (frameKind, string, error) {
	if err := c.writeFrame(kind, uint64(len(job)), []byte(job)); err != nil {
		return 0, "", err
	}
	theirKind, _, theirJob, err := c.readFrame()
	if err != nil {
		return 0, "", err
	}
	if theirKind != frameHello && theirKind != frameProbe || CheckJob(string(theirJob)) != nil {
		return 0, "", errBadFrame
	}
	return theirKind, string(theirJob), nil
}

// nextFrame reads a frame and acts on what it says.
func (c *KeyedConn) nextFrame() error {
	kind, number, body, err := c.readFrame()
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
	case kind == frameFailed:
		return PeerError(fmt.Sprintf("the peer's program failed with status %d", number))
	case kind == frameSpent:
		return PeerError("the peer's input has gone to an earlier caller")
	case kind == frameOffer:
		return c.offered(body)
	case kind == frameAccept:
		return c.accepted(body)
	case kind == frameSwitch:
		return c.switched()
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

// ProgramFailed takes the place of both the stream's end and the receipt.
func (c *KeyedConn) ProgramFailed(status int) error {
	return c.writeFrame(frameFailed, uint64(status), nil)
}

// InputSpent takes the place of the whole stream.
func (c *KeyedConn) InputSpent() error { return c.writeFrame(frameSpent, 0, nil) }

// Confirmed reports whether the peer has given a receipt for all that we have sent.
func (c *KeyedConn) Confirmed() bool { return c.haveReceipt && c.receipt == c.sent }

// FellShort reports whether the peer has ended its stream, with a receipt for less than we have sent.
func (c *KeyedConn) FellShort() bool { return c.peerEnded && c.haveReceipt && c.receipt < c.sent }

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
