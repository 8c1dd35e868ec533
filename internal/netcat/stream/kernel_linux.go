package stream

import "golang.org/x/sys/unix"

const (
	pipeRoom = 4096    // what a pipe that polls as writable is sure to take
	pipeSize = 1 << 20 // the most that Linux grants a user by default
)

// A kernelPipe carries pages from one descriptor to another by reference. From
// a file to a socket, that is what sendfile does.
type kernelPipe struct{ out, in int }

// newKernelPipe also enlarges either end that is a pipe, so that its other user
// is woken less often. It returns nil if a large pipe is not to be had.
func newKernelPipe(from, to int) *kernelPipe {
	var fds [2]int
	if unix.Pipe2(fds[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return nil
	}
	if !enlarge(fds[0]) {
		unix.Close(fds[0])
		unix.Close(fds[1])
		return nil
	}
	enlarge(from)
	enlarge(to)
	return &kernelPipe{out: fds[0], in: fds[1]}
}

func enlarge(fd int) bool {
	size, err := unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0)
	if err == nil && size < pipeSize {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeSize)
	}
	return err == nil
}

func (p *kernelPipe) fill(from int) (int, error) { return splice(from, p.in, pipeSize) }

func (p *kernelPipe) drain(to, size int) (int, error) { return splice(p.out, to, size) }

func splice(from, to, size int) (int, error) {
	n, err := unix.Splice(from, nil, to, nil, size, unix.SPLICE_F_NONBLOCK)
	return int(n), err
}

func unacknowledged(socket int) int {
	n, _ := unix.IoctlGetInt(socket, unix.SIOCOUTQ) // a socket that cannot say has nothing to wait for
	return n
}
