package lines

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"ringcat/internal/common/text"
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
	Dial func(Target) (*net.TCPConn, error) // must give up by itself
	Wait time.Duration                      // for the line to leave, and again for the receipt
}

// errHeld means that the peer took the line, and then neither closed nor reset.
var errHeld = errors.New("no receipt")

// Send reads one line and only then delivers it to the first target that takes
// it. No target is passed over until patience has run out. A peer that holds
// the connection counts as having taken the line, since some nc never close.
func (s Sender) Send(in io.Reader, targets []Target, patience time.Duration) error {
	line, err := text.ReadLine(bufio.NewReader(in), text.MaxLine, nil)
	if err == io.EOF {
		return errors.New("no line to send on standard input")
	} else if err != nil {
		return err
	}
	end := time.Now().Add(patience)
	var failures []error
	for _, target := range targets {
		err := sock.Retry(time.Until(end), min(s.Wait/2, 250*time.Millisecond), func() error {
			if err := s.deliver(target, line); err != errHeld {
				return err
			}
			return nil
		})
		if err == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("cannot deliver to %s: %s", target, reason(err)))
	}
	return errors.Join(failures...)
}

// deliver makes one attempt.
func (s Sender) deliver(target Target, line string) error {
	conn, err := s.Dial(target)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetWriteDeadline(time.Now().Add(s.Wait))
	if _, err := io.WriteString(conn, line+"\n"); err != nil {
		_ = conn.SetLinger(0) // a clean close would pass half a line off as whole
		return err
	}
	_ = conn.CloseWrite() // if the peer has reset, the read says so
	_ = conn.SetReadDeadline(time.Now().Add(s.Wait))
	if _, err = io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		return errHeld
	}
	return err
}

// reason is a failure in a few words, without the addresses that Go adds.
func reason(err error) string {
	var lookup *net.DNSError
	var errno syscall.Errno
	var network net.Error
	switch {
	case errors.As(err, &lookup) && lookup.IsTimeout:
		return "the name's look-up timed out"
	case errors.As(err, &lookup):
		return "name not found"
	case errors.As(err, &errno):
		return errno.Error()
	case errors.As(err, &network) && network.Timeout():
		return "timed out"
	}
	return err.Error()
}
