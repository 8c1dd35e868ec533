package snapshot

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Update saves what change makes of the file's fields. A file that is absent or
// empty has none. Updates of one file take turns, so none loses another's work.
func Update(path string, change func(old Snapshot) (Snapshot, error)) error {
	if err := CanSave(path); err != nil {
		return err
	}
	f, err := openLocked(path)
	if err != nil {
		return saveError(path, err)
	}
	defer f.Close()
	defer removeIfEmpty(f)
	old, err := Read(path, f)
	if err != nil && !errors.Is(err, errEmpty) {
		return err
	}
	s, err := change(old)
	if err != nil {
		return err
	}
	return s.SaveUninterrupted(path)
}

// Confirm records that a winner is about to start the command of --coordinator-only.
func Confirm(path string) error {
	return Update(path, func(old Snapshot) (Snapshot, error) { return old.Without(Unconfirmed), nil })
}

// openLocked waits for the file's lock. It creates an absent file, to have something to lock.
func openLocked(path string) (*os.File, error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		err = unix.Flock(int(f.Fd()), unix.LOCK_EX)
		// Any other error means a file system without locks, where we go on without one.
		if !errors.Is(err, unix.EINTR) && !wasReplaced(f) {
			return f, nil
		}
		f.Close()
	}
}

// wasReplaced reports whether the name of an open file has passed to another
// file, as it does when the last holder of the lock saves.
func wasReplaced(f *os.File) bool {
	named, err := os.Stat(f.Name())
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	opened, err := f.Stat()
	return err != nil || !os.SameFile(opened, named)
}

// removeIfEmpty undoes the creation of a file in which nothing was saved.
func removeIfEmpty(f *os.File) {
	info, err := f.Stat()
	if err == nil && info.Size() == 0 && !wasReplaced(f) {
		os.Remove(f.Name())
	}
}
