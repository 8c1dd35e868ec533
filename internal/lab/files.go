//go:build linux

package lab

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ringcat/internal/lab/network"
)

// The limits of a sandbox's folder.
const (
	maxFolderMiB     = 256
	maxFolderEntries = 20_000
)

// copyFolder copies the sandbox's folder, less .git, and adds its Files. Links
// are copied as links. Every file becomes executable, since archives lose that bit.
func (s *Sandbox) copyFolder(target string) error {
	var size int64
	entries := 0
	err := filepath.WalkDir(s.Folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(s.Folder, path)
		_, replaced := s.Files[name]
		if replaced || name == ".git" {
			return skip(entry)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		entries++
		if size > maxFolderMiB<<20 || entries > maxFolderEntries {
			return fmt.Errorf("it holds more than the limit of %d MiB or %d files", maxFolderMiB, maxFolderEntries)
		}
		return copyEntry(path, filepath.Join(target, name), info)
	})
	if err != nil {
		return FolderError("the folder cannot be copied: " + err.Error())
	}
	user, group := sandboxUser()
	for name, content := range s.Files {
		path := filepath.Join(target, name)
		err = errors.Join(err, os.WriteFile(path, []byte(content), 0o644), os.Chown(path, user, group))
	}
	return err
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// copyEntry copies a folder without its content, a link or a file. It leaves out anything else.
func copyEntry(source, target string, info fs.FileInfo) (err error) {
	switch info.Mode().Type() {
	case fs.ModeDir:
		err = os.Mkdir(target, 0o755)
	case fs.ModeSymlink:
		err = copyLink(source, target)
	case 0:
		err = errors.Join(copyFile(source, target), os.Chtimes(target, info.ModTime(), info.ModTime()))
	default:
		return nil
	}
	if err != nil {
		return err
	}
	user, group := sandboxUser()
	return os.Lchown(target, user, group)
}

func copyLink(source, target string) error {
	destination, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return os.Symlink(destination, target)
}

func copyFile(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// A File is a text file that the command wrote.
type File struct {
	Host    network.Host // or SharedHost
	Path    string       // as the command sees it, from its working directory
	Content string       // its first maxFileBytes
}

// SharedHost is the Host of a file in the shared working directory, which any host may have written.
const SharedHost network.Host = -1

// How much is collected from each folder.
const (
	maxCollectedFiles = 200
	maxCollectedBytes = 1 << 20
	maxFileBytes      = 64 << 10
)

// collect reads the files that the command wrote. Every host must have been killed.
func (s *Sandbox) collect(hosts []Host) []File {
	var files []File
	for i, host := range hosts {
		owner := network.Host(i)
		if s.Shared {
			owner = SharedHost
		}
		files = append(files, collectFrom(ownPath(host, "changes"), "", owner)...)
		for _, folder := range privateFolders {
			files = append(files, collectFrom(ownPath(host, folder.Source), folder.Target, network.Host(i))...)
		}
	}
	return files
}

// collectFrom reads the new text files under a folder, which the command saw at seenAt.
func collectFrom(folder, seenAt string, host network.Host) []File {
	var files []File
	size := 0
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // it returns no error
		if len(files) == maxCollectedFiles || size > maxCollectedBytes {
			return fs.SkipAll
		}
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		name, _ := filepath.Rel(folder, path)
		content := readStart(path)
		if bytes.IndexByte(content, 0) < 0 && !sameTime(path, filepath.Join(originalFolder, name)) {
			files = append(files, File{Host: host, Path: filepath.Join(seenAt, name), Content: string(content)})
			size += len(content)
		}
		return nil
	})
	return files
}

// sameTime tells a file whose mode or name alone has changed from one that was written.
func sameTime(a, b string) bool {
	first, errFirst := os.Lstat(a)
	second, errSecond := os.Lstat(b)
	return errFirst == nil && errSecond == nil && first.ModTime().Equal(second.ModTime())
}

// readStart gives as much of a file's first maxFileBytes as can be read.
func readStart(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return content
}
