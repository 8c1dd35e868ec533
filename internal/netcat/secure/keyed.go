package secure

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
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

	header        [headerSize]byte
	headerRead    int    // a read that would block can leave a header unfinished
	handshake     []byte // the body of an offer or an acceptance that is being read
	handshakeRead int
	dataLeft      uint64 // of the frame being read
	peerEnded     bool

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
	n, err := c.in.Read(p)
	switch {
	case n > 0:
		return n, nil // TLS repeats any error at the next read
	case err == io.EOF, err == io.ErrUnexpectedEOF:
		return 0, ErrCut
	}
	return 0, err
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
	if c.handshake != nil {
		return c.readHandshake()
	}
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
	case kind == frameFailed:
		return PeerError(fmt.Sprintf("the peer's program failed with status %d", number))
	case kind == frameSpent:
		return PeerError("the peer's input has gone to an earlier caller")
	case (kind == frameOffer || kind == frameAccept) && number <= maxKeyedHandshake:
		c.handshake = make([]byte, number)
		c.handshakeRead = 0
	case kind == frameSwitch:
		return c.switched()
	default:
		return errBadFrame
	}
	return nil
}

// readHandshake reads the body of an offer or an acceptance, and acts on it.
func (c *KeyedConn) readHandshake() error {
	if err := c.readFull(c.handshake, &c.handshakeRead); err != nil {
		return err
	}
	handshake := c.handshake
	c.handshake = nil
	if frameKind(c.header[0]) == frameOffer {
		return c.offered(handshake)
	}
	return c.accepted(handshake)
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
