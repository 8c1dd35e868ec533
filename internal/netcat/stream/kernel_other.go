//go:build !linux

package stream

import "golang.org/x/sys/unix"

// A ready pipe promises only 512 bytes here, too few to be quick. So write as
// much as nc does, and like it risk a short wait.
const pipeRoom = ncRead

// Only Linux can splice. Elsewhere every flow copies.
type kernelPipe struct{ out int }

func newKernelPipe(int, int) *kernelPipe { return nil }

func (*kernelPipe) fill(int) (int, error) { return 0, unix.EINVAL }

func (*kernelPipe) drain(int, int) (int, error) { return 0, unix.EINVAL }

func unacknowledged(int) int { return 0 }
