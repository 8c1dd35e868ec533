// Package files saves a file so that no crash can damage it, makes temporary
// folders, and takes over the descriptors that a program inherits.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Replace gives a file new content, atomically and durably. If it fails, the
// old file is whole. A file that exists keeps its mode.
func Replace(path string, content []byte) error {
	f, err := ReplaceOpen(path, content, nil)
	if err != nil {
		return err
	}
	return f.Close()
}

// ReplaceOpen is Replace for a caller that keeps the file open. If prepare is not
// nil, it is given the new file before that has the name, as a lock needs.
func ReplaceOpen(path string, content []byte, prepare func(*os.File)) (*os.File, error) {
	f, err := writeBeside(path, content, 0o666)
	if err != nil {
		return nil, err
	}
	if old, err := os.Stat(path); err == nil {
		_ = f.Chmod(old.Mode()) // some file systems have no modes
	}
	if prepare != nil {
		prepare(f)
	}
	err = os.Rename(f.Name(), path)
	if err == nil {
		err = SyncFolder(path)
	}
	if err != nil {
		discard(f)
		return nil, err
	}
	return f, nil
}

// Create makes a file, unless the name is taken. Of several hosts that do so at
// once, on NFS too, one wins and the rest get fs.ErrExist. Nobody sees the file
// before it is whole.
func Create(path string, content []byte, mode os.FileMode) error {
	f, err := writeBeside(path, content, mode)
	if err != nil {
		return err
	}
	defer discard(f)
	if err := os.Link(f.Name(), path); err != nil {
		return err
	}
	return SyncFolder(path)
}

// writeBeside puts content on disk under a temporary name, in the folder of path.
func writeBeside(path string, content []byte, mode os.FileMode) (*os.File, error) {
	// os.CreateTemp takes no mode.
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".saving-%x", rand.Uint64()))
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	_, err = f.Write(content)
	if err = cmp.Or(err, f.Sync()); err != nil {
		discard(f)
		return nil, err
	}
	return f, nil
}

func discard(f *os.File) {
	f.Close()
	os.Remove(f.Name())
}

// SyncFolder makes the name of a new, renamed or removed file last through a crash.
func SyncFolder(path string) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	err = folder.Sync()
	if errors.Is(err, syscall.EINVAL) {
		return nil // this file system does not sync folders
	}
	return err
}

// Inherited is a descriptor that the caller opened for this program, or nil if
// it did not. The program's own children will not get it.
func Inherited(descriptor int) *os.File {
	if !IsInherited(descriptor) {
		return nil
	}
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), fmt.Sprint("descriptor ", descriptor))
}

// IsInherited tells such a descriptor from one that Go has opened for itself, which is close-on-exec.
func IsInherited(descriptor int) bool {
	flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}
