package stream

import (
	"io"

	"golang.org/x/sys/unix"
)

const filePiece = 4 << 20

// A fileSender sends the early part of a large file without copying it.
//
// The kernel then queues references to the file's pages, and a page that is
// changed before the receiver has read it arrives changed. So the end of the file
// is always copied, and that stretch is longer than all the buffers on the way.
// By the time that it has been sent, the receiver has read every earlier page.
//
// The zero value holds nothing and takes nothing.
type fileSender struct {
	file     int
	from, to int64 // the piece that has been taken and not yet sent
	inUse    bool  // false once the rest of the file is to be copied
}

func (f *fileSender) holds() bool { return f.from < f.to }

// take claims the next piece of the file, and reports false if it must be copied.
func (f *fileSender) take() bool {
	if !f.inUse {
		return false
	}
	position, err := unix.Seek(f.file, 0, io.SeekCurrent)
	if err != nil || !maySkipCopy(stat(f.file).Size-position-filePiece) {
		f.inUse = false
		return false
	}
	// Moving the offset first takes turns with other readers, as a read does.
	end, err := unix.Seek(f.file, filePiece, io.SeekCurrent)
	if err != nil {
		f.inUse = false
		return false
	}
	f.from = end - filePiece
	f.to = end
	return true
}

// send sends some of the piece. After any trouble it leaves the rest to read,
// so that the ordinary calls say whether the file or the socket is at fault.
func (f *fileSender) send(socket int) int {
	offset := f.from
	n, err := unix.Sendfile(socket, f.file, &offset, int(f.to-f.from))
	if n <= 0 {
		f.inUse = again(err)
		return 0
	}
	f.from += int64(n)
	return n
}

// read copies some of the piece.
func (f *fileSender) read(p []byte) (int, error) {
	n, err := unix.Pread(f.file, p[:min(int64(len(p)), f.to-f.from)], f.from)
	if n > 0 {
		f.from += int64(n)
	} else if !again(err) {
		f.from = f.to
	}
	return n, err
}
