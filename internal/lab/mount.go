//go:build linux

package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func mount(source, target, kind string, flags uintptr, options string) error {
	err := unix.Mount(source, target, kind, flags, options)
	if err != nil {
		return fmt.Errorf("mounting %s on %s: %w", source, target, err)
	}
	return nil
}

// bind shows a file or a folder at a second path too.
func bind(source, target string) error {
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

// cover shows one file in place of another. If that is a link, it is the link
// that is covered, since it may lead to a folder that the host does not have.
func cover(source, target string) error {
	fd, err := unix.Open(target, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == nil {
		defer unix.Close(fd)
		err = unix.Mount(source, fmt.Sprint("/proc/self/fd/", fd), "", unix.MS_BIND, "")
	}
	if err != nil {
		return fmt.Errorf("cannot give the host its own %s: %w", target, err)
	}
	return nil
}

// mountMemory covers a folder with an empty one that is kept in memory.
func mountMemory(target, options string) error {
	return mount("tmpfs", target, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options)
}

// keepMountsPrivate stops a new mount namespace from sharing changes with its parent.
func keepMountsPrivate() error { return mount("none", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") }

// mountProc shows the processes of the caller's process namespace.
func mountProc(target string) error {
	return mount("proc", target, "proc", procFlags, "")
}

const procFlags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// bindAnew is bind for a target that does not exist yet.
func bindAnew(source, target string) error {
	err := makeMountPoint(source, target)
	if err != nil {
		return err
	}
	return bind(source, target)
}

// makeMountPoint makes an empty file or folder, whichever source is.
func makeMountPoint(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.MkdirAll(target, 0o755)
	}
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
}
