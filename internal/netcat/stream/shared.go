package stream

import (
	"io"
	"sync"

	"golang.org/x/sys/unix"
)

// A SharedFile is an input that many conversations send at once, each from its start.
type SharedFile struct {
	input, output int
	start         int64
	// A conversation holds turn from its first byte of output to its last, so that
	// the streams of two peers are never mixed.
	turn sync.Mutex
}

// Share returns nil unless the input is a regular file. Its start is where it stands now.
func Share(input, output int) *SharedFile {
	start, err := unix.Seek(input, 0, io.SeekCurrent)
	if err != nil || fileType(input) != unix.S_IFREG {
		return nil
	}
	return &SharedFile{input: input, output: output, start: start}
}

// Converse is Session.Converse, and may be called from many goroutines.
func (f *SharedFile) Converse(rules Rules, socket int, layer Layer) error {
	s := newSession(rules, f.input, f.output)
	s.up.growFor(f.input)
	position := f.start
	s.read = func(fd int, p []byte) (int, error) {
		n, err := unix.Pread(fd, p, position)
		position += int64(max(n, 0))
		return n, err
	}
	write, hasTurn := s.write, false
	s.write = func(fd int, p []byte) (int, error) {
		if !hasTurn {
			f.turn.Lock()
			hasTurn = true
		}
		return write(fd, p)
	}
	s.outputEnded = func() {
		if hasTurn {
			hasTurn = false
			f.turn.Unlock()
		}
	}
	defer s.outputEnded()
	_, err := s.Converse(socket, layer)
	return err
}
