//go:build linux

package lab

import (
	"fmt"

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

// mountMemory covers a folder with an empty one that is kept in memory.
func mountMemory(target, options string) error {
	return mount("tmpfs", target, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options)
}

// keepMountsPrivate stops a new mount namespace from sharing changes with its parent.
func keepMountsPrivate() error { return mount("none", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") }
