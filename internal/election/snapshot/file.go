package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/files"
)

const suffix = ".snapshot"

// Path is a node's file in a folder, which is "" for the working directory.
func Path(dir, node string) string { return filepath.Join(dir, node+suffix) }

// Load reads a file.
func Load(path string) (Snapshot, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(path, f)
}

// LoadWithTime gives a snapshot and the time of its file, since the time key
// has no date. It does not open a FIFO, which would wait for a writer.
func LoadWithTime(path string) (Snapshot, Moment, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, Moment{}, err
	}
	if !info.Mode().IsRegular() {
		return nil, Moment{}, fmt.Errorf("%s is not a regular file", path)
	}
	s, err := Load(path)
	return s, Moment{info.ModTime()}, err
}

// CanSave finds the faults that are known before there is anything to save.
func CanSave(path string) error {
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return saveError(path, err)
	}
	if err == nil && !info.Mode().IsRegular() {
		return saveError(path, errors.New("something other than a file has that name"))
	}
	return saveError(path, unix.Access(filepath.Dir(path), unix.W_OK))
}

// Save replaces the file, atomically and durably. If it fails, the old one is whole.
// It is for a program that catches its signals; others use SaveUninterrupted.
func (s Snapshot) Save(path string) error {
	content, err := s.Format()
	if err != nil {
		return err
	}
	if err := CanSave(path); err != nil {
		return err
	}
	return saveError(path, files.Replace(path, []byte(content)))
}

// SaveUninterrupted puts off Ctrl-C and TERM, which would leave the temporary file.
func (s Snapshot) SaveUninterrupted(path string) error {
	held := make(chan os.Signal, 1)
	signal.Notify(held, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	err := s.Save(path)
	signal.Stop(held)
	if len(held) > 0 {
		_ = syscall.Kill(os.Getpid(), (<-held).(syscall.Signal))
	}
	return err
}

// saveError names the snapshot, not the temporary file.
func saveError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot save %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}
