//go:build !linux

package stream

import "golang.org/x/sys/unix"

func enlargePipe(int) {}

// A ready pipe promises only 512 bytes here, too few to be quick. So write as
// much as nc does, and like it risk a short wait.
func writePipe(fd int, p []byte) (int, error) {
	return unix.Write(fd, p[:min(len(p), ncRead)])
}

// Here every byte of a file is copied.
func maySkipCopy(int64) bool { return false }

// Only Linux can splice.
func spliceable(int, int) int { return 0 }

func splice(int, int, int) (int, error) { return 0, unix.EINVAL }
