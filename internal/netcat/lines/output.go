package lines

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/route"
	"ringcat/internal/netcat/sock"
)

// A line up to these sizes is a single write, so that it is not mixed with the
// lines of another program on the same output.
const (
	wholeInPipe = 4096 // what a ready pipe takes without blocking, on Linux
	wholeInFile = 64 << 10
)

// An Output writes lines from many goroutines, one at a time, and gives each
// line's caller its receipt.
type Output struct {
	file   *os.File
	fd     int
	whole  int  // wholeInPipe or wholeInFile
	single bool // end after one line
	ended  chan error

	mu     sync.Mutex // held for the whole of a line
	closed bool
	// commit is held from a line's last bytes until its receipt has been sent.
	commit sync.Mutex
}

// NewOutput makes an Output on a file that stays open.
func NewOutput(file *os.File) *Output {
	o := &Output{file: file, fd: -1, whole: wholeInPipe, ended: make(chan error, 1)}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		o.whole = wholeInFile
	}
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { o.fd = int(fd) }) // File.Fd would change the blocking mode
	}
	go o.watch()
	return o
}

// watch ends the output when nobody reads it any more, without needing a write.
func (o *Output) watch() {
	if events, _ := sock.Await(o.fd, 0); events&(unix.POLLERR|unix.POLLHUP) != 0 {
		o.end(nil)
	}
}

// awaitRoom leaves any trouble for the write to report.
func (o *Output) awaitRoom() { _, _ = sock.Await(o.fd, unix.POLLOUT) }

// report writes a line of our own.
func (o *Output) report(r route.Report) {
	o.inTurn(nil, func() error { return o.writeLine("", r.String(), nil) })
}

// inTurn waits until the output is free and has room, and reports whether write
// then succeeded. It does not write for a caller that has given up meanwhile.
func (o *Output) inTurn(from *caller, write func() error) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return false
	}
	o.awaitRoom()
	if from != nil && from.withdrew() {
		return false
	}
	err := write()
	if err != nil || o.single {
		o.closed = true
		o.end(err)
	}
	return err == nil
}

// writeLine does all its waiting for the reader before it promises the receipt.
// So a caller is reset if this process is killed while the reader is paused.
func (o *Output) writeLine(prefix, line string, from *caller) error {
	if len(prefix)+len(line) >= o.whole {
		for _, part := range []string{prefix, line} {
			if _, err := io.WriteString(o.file, part); err != nil {
				return err
			}
		}
		o.awaitRoom() // for the line's ending
		prefix, line = "", ""
	}
	if from == nil {
		_, err := io.WriteString(o.file, prefix+line+"\n")
		return err
	}
	o.commit.Lock()
	defer o.commit.Unlock()
	from.promiseReceipt()
	if _, err := io.WriteString(o.file, prefix+line+"\n"); err != nil {
		sock.Reset(from.Conn)
		return err
	}
	from.giveReceipt()
	return nil
}

// Halt lets a line that is being completed get its receipt, and completes no
// more. The process must exit afterwards.
func (o *Output) Halt() {
	end := time.Now().Add(receiptLimit)
	for !o.commit.TryLock() && time.Now().Before(end) {
		time.Sleep(time.Millisecond)
	}
}

// end makes wait return err, unless it has a reason already.
func (o *Output) end(err error) {
	if errors.Is(err, unix.EPIPE) {
		err = nil
	}
	select {
	case o.ended <- err:
	default:
	}
}

// wait returns once the output has ended and no receipt is still owed.
func (o *Output) wait() error {
	err := <-o.ended
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	return err
}
