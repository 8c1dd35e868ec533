package lines

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"ringcat/internal/common/route"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// DefaultWait bounds each step of a delivery when the user gives no limit.
const DefaultWait = 5 * time.Second

// A Target is where a line goes.
type Target struct {
	Host string
	Port uint16
}

func (t Target) String() string { return fmt.Sprintf("%s port %d", t.Host, t.Port) }

// A Sender delivers lines.
type Sender struct {
	Dialer *sock.Dialer
	Key    *secure.Key   // nil for plain lines
	Wait   time.Duration // for the handshake, for the line to leave, and for the receipt
	// Strict wants a line ending on the input, and a receipt from the peer.
	Strict bool
}

// errNoReceipt means that the peer's host took the whole line, and then the
// connection was neither closed nor reset.
var errNoReceipt = error(route.Failure{Cause: route.NoReceipt})

// An afterSilence says what becomes of a line whose receipt does not come.
type afterSilence int

const (
	leaveLine    afterSilence = iota // the peer may still write it
	withdrawLine                     // the connection is reset, so that the peer does not
)

// Send reads one line and only then delivers it to the first target that takes
// it. No target is passed over until patience has run out.
func (s *Sender) Send(in io.Reader, targets []Target, patience time.Duration) error {
	s.Dialer.Prepare(targets[0].Host)
	line, err := s.readLine(in)
	if err != nil {
		return err
	}
	end := time.Now().Add(patience)
	pause := min(s.Wait/2, 250*time.Millisecond)
	var failures []error
	for _, target := range targets {
		sock.Retry(time.Until(end), pause, func() bool {
			err = s.offer(target, line)
			return err == nil
		})
		if err == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("cannot deliver to %s: %w", target, deliveryFailure(err)))
	}
	return errors.Join(failures...)
}

func (s *Sender) readLine(in io.Reader) (string, error) {
	input := &countingReader{Reader: in}
	line, err := text.ReadLine(bufio.NewReader(input), text.MaxLine, nil)
	if err == io.EOF {
		return "", errors.New("no line to send on standard input")
	}
	if err == nil && s.Strict && input.ended {
		return "", errors.New("the line on standard input has no line ending")
	}
	return line, err
}

// offer makes one attempt for Send. Some nc never close, so a plain peer that
// holds the connection counts as having taken the line.
func (s *Sender) offer(target Target, line string) error {
	heard := &text.FirstBytes{Room: longestNotice}
	if s.Key != nil || s.Strict {
		return s.deliver(target, line, withdrawLine, heard)
	}
	err := s.deliver(target, line, leaveLine, heard)
	if err == errNoReceipt {
		return nil
	}
	return err
}

// deliver makes one attempt.
func (s *Sender) deliver(target Target, line string, silence afterSilence, heard *text.FirstBytes) error {
	conn, err := s.Dialer.Dial(target.Host, target.Port)
	if err != nil {
		return err
	}
	defer conn.Close()
	// If this process is stopped, a clean close would pass half a line off as whole.
	sock.ResetOnClose(conn, true)
	err = s.exchange(conn, line, heard)
	if err == errNoReceipt && !sock.AllAcknowledged(conn) {
		err = os.ErrDeadlineExceeded
	}
	if err == nil || secure.IsRefusal(err) || err == errNoReceipt && silence == leaveLine {
		sock.ResetOnClose(conn, false)
	}
	if err != nil {
		s.Dialer.Refresh(target.Host)
	}
	return err
}

func (s *Sender) exchange(conn sock.Conn, line string, heard *text.FirstBytes) error {
	_ = conn.SetDeadline(time.Now().Add(s.Wait))
	if s.Key != nil {
		return s.exchangeKeyed(conn, line, heard)
	}
	_, unsent := io.WriteString(conn, line+"\n")
	if sock.TimedOut(unsent) {
		return unsent
	}
	_ = conn.(*net.TCPConn).CloseWrite() // if the peer has reset, the read says so
	_ = conn.SetDeadline(time.Now().Add(s.Wait))
	_, err := io.Copy(heard, conn)
	return cmp.Or(noticeIn(heard.Kept), unsent, receiptError(err))
}

func (s *Sender) exchangeKeyed(conn sock.Conn, line string, heard io.Writer) error {
	keyed, err := s.Key.Call(conn)
	if err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Now().Add(s.Wait))
	if _, err := io.WriteString(keyed, line+"\n"); err != nil {
		return err
	}
	if err := keyed.CloseWrite(); err != nil {
		return err
	}
	// We write nothing out, which a listener whose input is silent needs to know.
	if err := keyed.Confirm(0); err != nil {
		return err
	}
	if err := keyed.Flush(); err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Now().Add(s.Wait))
	return awaitReceipt(keyed, heard)
}

func awaitReceipt(keyed *secure.KeyedConn, heard io.Writer) error {
	for !keyed.Confirmed() {
		data, err := keyed.Skip()
		_, _ = heard.Write(data)
		if err != nil {
			return receiptError(err)
		}
	}
	return nil
}

func receiptError(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errNoReceipt
	}
	return err
}
