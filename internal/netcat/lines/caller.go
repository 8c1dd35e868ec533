package lines

import (
	"bufio"
	"errors"
	"io"
	"net"
	"time"

	"ringcat/internal/common/route"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// receiptLimit bounds the wait for a keyed caller that does not read its receipts.
const receiptLimit = time.Second

var errUnfinished = errors.New("its last line has no line ending")

// A caller is a connection that lines are read from.
type caller struct {
	*sock.Caller
	keyed     *secure.KeyedConn // nil without a key
	counter   countingReader
	in        *bufio.Reader
	receipted bool
}

type countingReader struct {
	io.Reader
	count uint64
	ended bool
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += uint64(n)
	r.ended = err == io.EOF
	return n, err
}

// newCaller does the handshake if there is a key. Without one, it waits for the
// first bytes, so as not to take a keyed caller's handshake for lines.
func newCaller(conn *sock.Caller, key *secure.Key) (*caller, error) {
	c := &caller{Caller: conn}
	c.counter.Reader = conn
	if key != nil {
		keyed, err := key.Answer(conn)
		if err != nil {
			return nil, err
		}
		c.keyed = keyed
		c.counter.Reader = keyed
	}
	c.in = bufio.NewReader(&c.counter)
	if _, err := c.in.Peek(1); err != nil && err != io.EOF {
		return nil, err
	}
	first, _ := c.in.Peek(c.in.Buffered())
	if key == nil && secure.IsKeyedCall(first) {
		return nil, route.Failure{Cause: route.KeyWanted}
	}
	return c, nil
}

// readLine is text.ReadLine, which under strict insists on the line ending.
func (c *caller) readLine(strict bool, grew func(size int)) (string, error) {
	line, err := text.ReadLine(c.in, text.MaxLine, grew)
	if err == nil && strict && c.counter.ended {
		return "", errUnfinished
	}
	return line, err
}

// withdrew reports whether the caller has given up on its receipt, so that its
// line must not be written.
func (c *caller) withdrew() bool { return !c.receipted && sock.WasReset(c) }

// promiseReceipt is called just before a line is completed. The reader may stop
// this process the moment it has the line, and that close must count as a receipt.
func (c *caller) promiseReceipt() { sock.ResetOnClose(c.Conn, false) }

// giveReceipt ignores failures: a caller that has gone needs no receipt.
func (c *caller) giveReceipt() {
	c.receipted = true
	if c.keyed == nil {
		_ = c.Conn.(*net.TCPConn).CloseWrite()
		return
	}
	_ = c.SetWriteDeadline(time.Now().Add(receiptLimit))
	_ = c.keyed.Confirm(c.counter.count - uint64(c.in.Buffered()))
	_ = c.keyed.CloseWrite()
	if c.keyed.Flush() != nil {
		sock.Reset(c.Conn)
	}
}

// reply sends a line and then the receipt, and reports whether it could.
func (c *caller) reply(line string) bool {
	var to io.Writer = c.Conn
	if c.keyed != nil {
		to = c.keyed
	}
	_ = c.SetWriteDeadline(time.Now().Add(receiptLimit))
	if _, err := io.WriteString(to, line+"\n"); err != nil {
		return false
	}
	c.promiseReceipt()
	c.giveReceipt()
	return true
}

// awaitClose follows the end of the caller's stream. A keyed caller may still send
// a receipt of its own, and closing before that would reset it.
func (c *caller) awaitClose() {
	if !c.receipted {
		c.giveReceipt() // it had nothing to say
	}
	if c.keyed == nil {
		return
	}
	var err error
	for err == nil {
		_, err = c.keyed.Skip()
	}
}
