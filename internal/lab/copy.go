//go:build linux

package lab

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// The limits of a folder that is copied for the hosts.
const (
	maxFolderMiB     = 256
	maxFolderEntries = 20_000
)

// A copier makes the copy of a folder that the hosts work in.
type copier struct {
	folder  string
	leftOut []string // paths from there
	// forSandbox makes every file the sandbox user's, and executable, since archives lose that bit.
	forSandbox bool
}

// below gives the paths that lie in a folder, as seen from there. They must have no links.
func below(folder string, paths []string) []string {
	var names []string
	folder = realPath(folder)
	for _, path := range paths {
		name, err := filepath.Rel(folder, path)
		if err == nil && filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	return names
}

// copyTo copies the folder, less .git. Links are copied as links.
func (c copier) copyTo(target string) error {
	var size int64
	entries := 0
	err := filepath.WalkDir(c.folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(c.folder, path)
		if name == ".git" || name != "." && slices.Contains(c.leftOut, name) {
			return skip(entry)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		entries++
		if size > maxFolderMiB<<20 || entries > maxFolderEntries {
			return FolderError(fmt.Sprintf("it holds more than the limit of %d MiB or %d files", maxFolderMiB, maxFolderEntries))
		}
		return c.copyEntry(path, filepath.Join(target, name), info)
	})
	if errors.Is(err, unix.ENAMETOOLONG) {
		err = FolderError("it holds a path that is too long")
	}
	if err != nil {
		return fmt.Errorf("the folder cannot be copied: %w", err)
	}
	return nil
}

// addFile puts a file in a sandbox's copy. Whatever is in its way there gives way.
func addFile(folder, name, content string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%s is not a path within the folder", name)
	}
	path := filepath.Join(folder, name)
	parent := folder
	for part := range strings.SplitSeq(filepath.Dir(name), "/") {
		parent = filepath.Join(parent, part)
		info, err := os.Lstat(parent)
		if err == nil && info.IsDir() {
			continue
		}
		err = errors.Join(os.RemoveAll(parent), makeOwnedFolder(parent))
		if err != nil {
			return err
		}
	}
	err := os.RemoveAll(path)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, []byte(content), 0o755), giveToSandbox(path))
}

// mountCopy gives a host a writable view of the original. Its changes go to a
// folder of their own, so a large original is in memory only once.
func mountCopy(original string, host Host) error {
	changes, spare, work := ownPath(host, "changes"), ownPath(host, "spare"), ownPath(host, "work")
	err := errors.Join(os.MkdirAll(changes, 0o755), os.Mkdir(spare, 0o700), os.Mkdir(work, 0o755))
	if err != nil {
		return err
	}
	err = mount("overlay", work, "overlay", unix.MS_NOSUID|unix.MS_NODEV,
		fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr", original, changes, spare))
	if err != nil {
		return fmt.Errorf("%w\nhint: a copy for each host needs Linux 5.11 or later, with the overlay module", err)
	}
	return nil
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// copyEntry copies a folder without its content, a link or a file. It leaves out anything else.
func (c copier) copyEntry(source, target string, info fs.FileInfo) (err error) {
	mode := info.Mode().Perm()
	if c.forSandbox {
		mode = 0o755
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		err = os.Mkdir(target, mode)
	case fs.ModeSymlink:
		err = copyLink(source, target)
	case 0:
		err = errors.Join(copyFile(source, target, mode), os.Chtimes(target, info.ModTime(), info.ModTime()))
	default:
		return nil
	}
	if err != nil || !c.forSandbox {
		return err
	}
	return giveToSandbox(target)
}

func copyLink(source, target string) error {
	destination, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return os.Symlink(destination, target)
}

func copyFile(source, target string, mode fs.FileMode) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
