package lines

import (
	"bufio"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// output writes lines from many goroutines, one at a time.
type output struct {
	single bool // end after one line

	mu     sync.Mutex
	w      *bufio.Writer
	closed bool
	ended  chan error
}

func newOutput(w io.Writer) *output {
	o := &output{w: bufio.NewWriterSize(w, 64<<10), ended: make(chan error, 1)}
	if f, ok := w.(syscall.Conn); ok {
		go o.watch(f)
	}
	return o
}

// watch ends the output when nobody reads it any more, without needing a write.
func (o *output) watch(f syscall.Conn) {
	raw, err := f.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		watched := []unix.PollFd{{Fd: int32(fd)}}
		for {
			if _, err := unix.Poll(watched, -1); err != unix.EINTR {
				break
			}
		}
		if watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			o.end(nil)
		}
	})
}

// write passes a line on and gives its caller, if any, the receipt or a reset.
func (o *output) write(prefix, line string, from *net.TCPConn) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	written := false
	if from != nil {
		// The reader may stop this process the moment it has the line. That
		// close must count as a receipt, or the sender would try again.
		_ = from.SetLinger(-1)
		defer func() {
			if written {
				_ = from.CloseWrite()
			} else {
				_ = from.SetLinger(0)
				from.Close()
			}
		}()
	}
	if o.closed {
		return false
	}
	_, _ = o.w.WriteString(prefix) // Flush repeats any error
	_, _ = o.w.WriteString(line)
	_ = o.w.WriteByte('\n')
	err := o.w.Flush()
	written = err == nil
	if o.closed = !written || o.single; o.closed {
		o.end(err)
	}
	return written
}

// end makes wait return err, unless it has a reason already.
func (o *output) end(err error) {
	if errors.Is(err, syscall.EPIPE) {
		err = nil
	}
	select {
	case o.ended <- err:
	default:
	}
}

// wait returns once the output has ended and no receipt is still owed.
func (o *output) wait() error {
	err := <-o.ended
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	return err
}
