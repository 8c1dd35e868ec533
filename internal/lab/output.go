//go:build linux

package lab

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// mountTerminals gives the router terminals of its own to hand out.
func mountTerminals() error {
	err := os.Mkdir(ptsFolder, 0o755)
	if err != nil {
		return err
	}
	return mount("devpts", ptsFolder, "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0600")
}

// openTerminal is like os.Pipe, but the writer sees a terminal, and so holds no
// line back in a buffer. The terminal changes no byte.
func openTerminal() (reader, writer *os.File, err error) {
	reader, err = os.OpenFile(ptsFolder+"/ptmx", os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a terminal (see the sysctl kernel.pty.max): %w", err)
	}
	fd := int(reader.Fd())
	number, numberErr := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	settings, settingsErr := unix.IoctlGetTermios(fd, unix.TCGETS)
	err = errors.Join(numberErr, settingsErr, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	if err != nil {
		return nil, nil, err
	}
	settings.Oflag &^= unix.OPOST
	writer, err = os.OpenFile(fmt.Sprint(ptsFolder, "/", number), os.O_WRONLY|unix.O_NOCTTY, 0)
	return reader, writer, errors.Join(err, unix.IoctlSetTermios(fd, unix.TCSETS, settings))
}

// longestLine is the size at which a line is passed on in parts.
const longestLine = 64 << 10

// An output is the reading end of a host's stdout or stderr.
type output struct {
	file  *os.File
	raw   syscall.RawConn
	print func(line string, unended bool)
	taken atomic.Int64 // how many bytes have been read

	mu      sync.Mutex
	pending []byte // the start of a line
}

func newOutput(file *os.File, printLine func(line string, unended bool)) *output {
	raw, _ := file.SyscallConn() // it fails only for nil
	return &output{file: file, raw: raw, print: printLine}
}

// follow passes on each line as it comes, until no writer is left.
func (o *output) follow() {
	defer o.file.Close()
	_ = o.raw.Read(func(fd uintptr) (isOver bool) { // it fails only for a closed file
		for {
			err := o.readOnce(int(fd))
			if err != nil {
				return !errors.Is(err, unix.EAGAIN)
			}
		}
	})
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
}

// catchUp passes on the lines that have been written by now.
func (o *output) catchUp() {
	const mostHeld = 72 << 10 // by a pipe or a terminal; a program may print for ever
	enough := o.taken.Load() + mostHeld
	_ = o.raw.Control(func(fd uintptr) { // it may be closed
		for o.taken.Load() < enough {
			if o.readOnce(int(fd)) != nil {
				return
			}
		}
	})
}

func (o *output) readOnce(fd int) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending = slices.Grow(o.pending, 4096)
	size, err := unix.Read(fd, o.pending[len(o.pending):cap(o.pending)])
	switch {
	case errors.Is(err, unix.EINTR):
		return nil
	case err != nil:
		return err
	case size == 0:
		return io.EOF
	}
	o.taken.Add(int64(size))
	rest := o.pending[:len(o.pending)+size]
	for {
		line, after, isWhole := bytes.Cut(rest, []byte("\n"))
		if !isWhole {
			break
		}
		o.print(string(line), false)
		rest = after
	}
	o.pending = append(o.pending[:0], rest...)
	if len(o.pending) >= longestLine {
		o.flush()
	}
	return nil
}

func (o *output) flush() {
	if len(o.pending) > 0 {
		o.print(string(o.pending), true)
		o.pending = o.pending[:0]
	}
}
