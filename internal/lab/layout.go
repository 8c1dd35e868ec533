//go:build linux

package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The router keeps its files in memory, mounted on its own /tmp, so they leave
// no trace. Each host then covers that with a /tmp of its own.
const (
	scratch     = "/tmp"
	etcFolder   = scratch + "/etc"   // NAME/ has a host's etcFiles
	ownFolder   = scratch + "/own"   // NAME/ has a host's private folders
	outerFolder = scratch + "/outer" // the machine's /tmp
	ptsFolder   = scratch + "/pts"   // the hosts' terminals
)

// A layout is what the hosts see of files and of the environment.
type layout struct {
	environment []string
	setupOf     func(Host) hostSetup
	original    string   // what the hosts have copies of, or "" if they work in the caller's directory
	leftOut     []string // paths from there that are not the hosts' work
	isShared    bool     // they all work in one directory
}

func ownPath(host Host, name string) string { return filepath.Join(ownFolder, host.Name, name) }

// shareMachine gives the hosts the machine's files and the caller's environment.
// Each has its own /tmp, as real hosts do.
func shareMachine(plan Plan) (layout, error) {
	dir, err := os.Getwd()
	if err != nil {
		return layout{}, err
	}
	realDir, leftOut := realPath(dir), below(dir, realPaths(plan.LeaveOut))
	if realDir == scratch {
		return layout{}, errors.New("cannot run in /tmp itself, because each host has a /tmp of its own\nhint: use a folder in it")
	}
	shared := neededFromTmp(slices.Concat([]string{dir, os.Getenv("HOME"), os.Getenv("XDG_CONFIG_HOME")}, filepath.SplitList(os.Getenv("PATH")), plan.Command))
	err = errors.Join(coverTmp(shared), writeEtcFiles(etcFolder, plan.Hosts))
	for _, host := range plan.Hosts {
		tmp := ownPath(host, "tmp")
		err = errors.Join(err, os.MkdirAll(tmp, 0o755), os.Chmod(tmp, os.ModeSticky|0o777))
		for _, entry := range shared {
			err = errors.Join(err, makeMountPoint(filepath.Join(outerFolder, entry), filepath.Join(tmp, entry)))
		}
	}
	l := layout{environment: append(os.Environ(), "TMPDIR="+scratch), leftOut: leftOut, isShared: !plan.PrivateDirs}
	if err == nil && plan.PrivateDirs {
		l.original = scratch + "/original"
		err = copier{folder: ".", leftOut: leftOut}.copyTo(l.original)
		for _, host := range plan.Hosts {
			err = cmp.Or(err, mountCopy(l.original, host))
		}
	}
	l.setupOf = func(host Host) hostSetup {
		var binds []binding
		for _, entry := range shared {
			binds = append(binds, binding{filepath.Join(outerFolder, entry), ownPath(host, "tmp/"+entry)})
		}
		if plan.PrivateDirs {
			target := realDir
			if strings.HasPrefix(realDir, scratch+"/") {
				target = ownPath(host, realDir) // which is about to become that
			}
			binds = append(binds, binding{ownPath(host, "work"), target})
		}
		binds = append(binds, binding{ownPath(host, "tmp"), scratch})
		return hostSetup{EtcFolder: filepath.Join(etcFolder, host.Name), Binds: binds, Dir: dir}
	}
	return l, err
}

// coverTmp mounts the router's own /tmp, and keeps some entries of the machine's in outerFolder.
func coverTmp(kept []string) error {
	outer, err := os.Open(scratch)
	if err != nil {
		return err
	}
	defer outer.Close()
	err = mountMemory(scratch, "")
	if err != nil {
		return err
	}
	for _, entry := range kept {
		err = errors.Join(err, bindAnew(fmt.Sprintf("/proc/self/fd/%d/%s", outer.Fd(), entry), filepath.Join(outerFolder, entry)))
	}
	return err
}

// neededFromTmp lists the entries of /tmp that hold one of these paths, or its
// folder if it is yet to be made. Words that are no such path are ignored.
func neededFromTmp(words []string) []string {
	var entries []string
	for _, word := range words {
		_, value, _ := strings.Cut(word, "=")
		for _, path := range []string{word, value} {
			absolute, _ := filepath.Abs(path)
			for _, spelling := range []string{absolute, realPath(absolute)} {
				below, inTmp := strings.CutPrefix(spelling, scratch+"/")
				entry, _, _ := strings.Cut(below, "/")
				_, err := os.Stat(filepath.Join(scratch, entry))
				if inTmp && err == nil && !slices.Contains(entries, entry) {
					entries = append(entries, entry)
				}
			}
		}
	}
	return entries
}

// realPath is a path without links, or "" if it leads nowhere.
func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

func realPaths(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		resolved = append(resolved, realPath(path))
	}
	return resolved
}

// IsWithin reports whether a clean path is a folder, or lies in it.
func IsWithin(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }
