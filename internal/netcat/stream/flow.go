package stream

import "golang.org/x/sys/unix"

const (
	bufferSize = 128 << 10 // more than any UDP datagram
	// A flow that has carried this much is worth a kernel pipe. A short
	// conversation never pays for one.
	bulk = 256 << 10
)

// A flow is one direction. It holds what it has read until that is written,
// either in its buffer or, never copied, in a pipe inside the kernel.
type flow struct {
	from, to    int
	read, write func(fd int, p []byte) (int, error)
	buffer      []byte
	held        []byte
	copied      int

	splice bool // nobody needs to see the bytes, and neither end has refused
	pipe   *kernelPipe
	piped  int // bytes in pipe, which come after held
}

func newFlow(from, to int) flow {
	return flow{from: from, to: to, read: unix.Read, write: unix.Write, buffer: make([]byte, bufferSize)}
}

func (f *flow) holds() bool { return len(f.held) > 0 || f.piped > 0 }

// fill reads once. The flow must hold nothing, and its source must be ready.
func (f *flow) fill() (int, error) {
	if f.splice && f.pipe == nil && f.copied >= bulk {
		f.pipe = newKernelPipe(f.from, f.to)
		f.splice = f.pipe != nil
	}
	if f.splice && f.pipe != nil {
		n, err := f.pipe.fill(f.from)
		switch {
		case n > 0:
			f.piped = n
			return n, nil
		case err == unix.EINVAL:
			f.splice = false
		case err != nil && !again(err):
			return 0, err
		}
		// Splice also stops at urgent data, so only a read can tell the end.
	}
	n, err := f.read(f.from, f.buffer)
	if n > 0 {
		f.held, f.copied = f.buffer[:n], min(f.copied+n, bulk)
	}
	return n, err
}

// drain writes once: from the kernel pipe, or else at most limit bytes of held.
func (f *flow) drain(limit int) (int, error) {
	if len(f.held) == 0 {
		if f.splice {
			n, err := f.pipe.drain(f.to, f.piped)
			if err != unix.EINVAL {
				f.piped -= max(n, 0)
				return n, err
			}
			f.splice = false // as for a file opened with >>
		}
		n, err := unix.Read(f.pipe.out, f.buffer)
		if err != nil {
			return 0, err
		}
		f.held, f.piped, limit = f.buffer[:n], f.piped-n, n
	}
	n, err := f.write(f.to, f.held[:limit])
	f.held = f.held[max(n, 0):]
	return n, err
}

// drop forgets what the flow holds, for a destination that has gone for good.
func (f *flow) drop() { f.held, f.piped, f.splice = nil, 0, false }

// writePipe writes no more than a ready pipe takes without blocking.
func writePipe(fd int, p []byte) (int, error) {
	return unix.Write(fd, p[:min(len(p), pipeRoom)])
}

func writeSocket(fd int, p []byte) (int, error) {
	return unix.SendmsgN(fd, p, nil, nil, unix.MSG_DONTWAIT)
}
