//go:build linux

package lab

import (
	"bytes"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"ringcat/internal/lab/network"
)

// A File is a file that the command wrote.
type File struct {
	Host    network.Host // or SharedHost
	Path    string       // as the command sees it, from its working directory
	Content string
}

// SharedHost is the Host of a file in the shared working directory, which any host may have written.
const SharedHost network.Host = -1

// How much is collected from each folder, for Result.Files.
const (
	maxTextFiles     = 200
	maxTextBytes     = 1 << 20
	maxTextFileBytes = 64 << 10
)

// maxKeptPath leaves room for the name of the folder where a file is kept.
const maxKeptPath = 1024

// workFolders calls visit with each folder that holds the changes to a working directory.
func (l layout) workFolders(hosts []Host, visit func(folder string, owner network.Host)) {
	switch {
	case l.original == "":
		visit(".", SharedHost)
	case l.isShared:
		visit(ownPath(hosts[0], "changes"), SharedHost)
	default:
		for i, host := range hosts {
			visit(ownPath(host, "changes"), network.Host(i))
		}
	}
}

// collectText reads the start of each text file that a sandbox's command wrote.
// Every host must have been killed.
func (l layout) collectText(hosts []Host) []File {
	var all []File
	collect := func(folder, seenAt string, owner network.Host) {
		count, size := 0, 0
		for name := range l.written(folder) {
			content, _ := ReadStart(filepath.Join(folder, name), maxTextFileBytes) // what could be read will do
			if bytes.IndexByte(content, 0) < 0 {
				all = append(all, File{Host: owner, Path: filepath.Join(seenAt, name), Content: string(content)})
				count++
				size += len(content)
			}
			if count == maxTextFiles || size > maxTextBytes {
				return
			}
		}
	}
	l.workFolders(hosts, func(folder string, owner network.Host) { collect(folder, "", owner) })
	for i, host := range hosts {
		for _, folder := range privateFolders {
			collect(ownPath(host, folder.Source), folder.Target, network.Host(i))
		}
	}
	return all
}

// collectWhole reads the files that the command wrote in its working directory,
// and counts those that are past the limits.
func (l layout) collectWhole(hosts []Host) (files []File, notKept int) {
	l.workFolders(hosts, func(folder string, owner network.Host) {
		room := int64(maxWrittenMiB << 20)
		for name, info := range l.written(folder) {
			if info.Size() > room || len(name) > maxKeptPath {
				notKept++
				continue
			}
			content, err := ReadStart(filepath.Join(folder, name), info.Size())
			if err != nil {
				notKept++
				continue
			}
			room -= info.Size()
			files = append(files, File{Host: owner, Path: name, Content: string(content)})
		}
	})
	return files, notKept
}

// written lists the regular files under a folder that the hosts have written.
func (l layout) written(folder string) iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // it returns no error
			if err != nil {
				return nil
			}
			name, _ := filepath.Rel(folder, path)
			if slices.Contains(l.leftOut, name) {
				return skip(entry)
			}
			info, err := entry.Info()
			if err == nil && info.Mode().IsRegular() && l.isNew(name, info) && !yield(name, info) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

// isNew tells a file that was written from one that was there, even if its mode has changed.
func (l layout) isNew(name string, info fs.FileInfo) bool {
	if l.original == "" {
		labMade, err := os.Stat(etcFolder)
		return err == nil && !info.ModTime().Before(labMade.ModTime())
	}
	before, err := os.Lstat(filepath.Join(l.original, name))
	return err != nil || !before.ModTime().Equal(info.ModTime())
}

// ReadStart reads a file up to a size.
func ReadStart(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}
