//go:build linux

package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/text"
)

// A Sandbox runs the command in a copy of a folder. The command sees the
// system's programs and none of the user's files, and all it writes is in memory.
type Sandbox struct {
	Folder string            // an absolute path
	Files  map[string]string // by path from there, the files that are put in the copy in place of its own
	Tools  []string          // absolute paths of folders that are shown read-only, first on PATH
	Hidden []string          // absolute paths that the command must not see, wherever they lie
	Shared bool              // the hosts share one copy
}

// systemFolders are what a sandbox shows of the machine, where they exist.
var systemFolders = []string{"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"}

// The paths that the command sees.
const (
	sandboxHome = "/home/student"
	sandboxDir  = "/work"
	toolsFolder = "/tools"
)

// privateFolders maps each folder of a host's own to where the host sees it. /tmp
// comes last, because it covers the others.
var privateFolders = []binding{{"home", sandboxHome}, {"shm", "/dev/shm"}, {"var-tmp", "/var/tmp"}, {"tmp", scratch}}

// keyFolder is the part of the home where ringcat keeps its default key. All hosts share it.
const keyFolder = ".config/ringcat"

// originalFolder holds the copy as it was before the run. It is read-only.
const originalFolder = "/original"

// build gives the router a new root, which the hosts inherit.
func (s *Sandbox) build(plan Plan) (layout, error) {
	unix.Umask(0o022)
	// A command with a user namespace of its own could mount memory past the limit.
	err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0)
	if err != nil {
		return layout{}, err
	}
	err = s.changeRoot(realPaths(slices.Concat(s.Hidden, plan.LeaveOut)))
	if err != nil {
		return layout{}, err
	}
	hosts := plan.Hosts
	err = mountMemory(scratch, fmt.Sprintf("size=%dm,nr_inodes=%d", maxWrittenMiB*len(hosts), maxFiles*len(hosts)))
	if err != nil {
		return layout{}, err
	}
	const keys = scratch + "/keys"
	err = errors.Join(writeEtcFiles(etcFolder, hosts), makeOwnedFolder(keys), os.Chmod(keys, 0o700))
	for i, host := range hosts {
		for _, folder := range privateFolders {
			err = errors.Join(err, makeOwnedFolder(ownPath(host, folder.Source)))
		}
		ownKeys := ownPath(host, "home/"+keyFolder)
		err = errors.Join(err, makeOwnedFolder(filepath.Dir(ownKeys)), makeOwnedFolder(ownKeys))
		if i == 0 || !s.Shared {
			err = errors.Join(err, makeOwnedFolder(ownPath(host, "changes")), mountCopy(originalFolder, host))
		}
	}
	setupOf := func(host Host) hostSetup {
		binds := []binding{{ownPath(host, "work"), sandboxDir}, {keys, ownPath(host, "home/"+keyFolder)}}
		if s.Shared {
			binds[0].Source = ownPath(hosts[0], "work")
		}
		for _, folder := range privateFolders {
			binds = append(binds, binding{ownPath(host, folder.Source), folder.Target})
		}
		return hostSetup{EtcFolder: filepath.Join(etcFolder, host.Name), Binds: binds, Dir: sandboxDir, Limits: limitsFor(hosts)}
	}
	return layout{environment: s.environment(), setupOf: setupOf, original: originalFolder, isShared: s.Shared}, err
}

// changeRoot leaves the machine's files behind, for a read-only root in memory.
func (s *Sandbox) changeRoot(hidden []string) error {
	// The root is built over /sys, since nothing that it needs can be there.
	const root = "/sys"
	err := mountMemory(root, "mode=755")
	if err != nil {
		return err
	}
	err = s.copyFolder(root+originalFolder, hidden)
	if err != nil {
		return err
	}
	err = showDevices(root)
	for _, folder := range systemFolders {
		if realPath(folder) != "" {
			err = errors.Join(err, show(folder, root+folder, hidden))
		}
	}
	for i, tools := range s.Tools {
		err = errors.Join(err, show(tools, root+toolsPath(i), hidden))
	}
	for _, folder := range append([]binding{{Target: "/proc"}, {Target: sandboxDir}}, privateFolders...) {
		err = errors.Join(err, os.MkdirAll(root+folder.Target, 0o755))
	}
	if err != nil {
		return err
	}
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID}
	err = unix.MountSetattr(unix.AT_FDCWD, root, unix.AT_RECURSIVE, readOnly)
	if err != nil {
		return fmt.Errorf("cannot make the system's files read-only, which needs Linux 5.14 or later: %w", err)
	}
	err = errors.Join(mountProc(root+"/proc"), os.Chdir(root))
	if err != nil {
		return err
	}
	// This puts the old root on top of the new one, and then takes it away.
	err = unix.PivotRoot(".", ".")
	if err != nil {
		return fmt.Errorf("cannot change the root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

func (s *Sandbox) copyFolder(target string, hidden []string) error {
	folder, err := filepath.EvalSymlinks(s.Folder)
	if err != nil {
		return err
	}
	leftOut := slices.AppendSeq(below(folder, hidden), maps.Keys(s.Files))
	err = copier{folder: folder, leftOut: leftOut, forSandbox: true}.copyTo(target)
	if err != nil {
		return err
	}
	for name, content := range s.Files {
		err = errors.Join(err, addFile(target, name, content))
	}
	return err
}

// show binds a folder of the machine's, and covers whatever in it is hidden.
func show(folder, target string, hidden []string) error {
	err := bindAnew(folder, target)
	if err != nil {
		return err
	}
	for _, name := range below(folder, hidden) {
		path := filepath.Join(target, name)
		info, statErr := os.Stat(path)
		switch {
		case errors.Is(statErr, fs.ErrNotExist): // it lies in a folder that is covered already
		case statErr != nil:
			err = errors.Join(err, statErr)
		case info.IsDir():
			err = errors.Join(err, mountMemory(path, "mode=755"))
		default:
			err = errors.Join(err, bind("/dev/null", path))
		}
	}
	return err
}

func showDevices(root string) (err error) {
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"} {
		err = errors.Join(err, bindAnew(device, root+device))
	}
	// There is no terminal, so what a script writes to one goes to its stderr.
	links := map[string]string{"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "tty": "fd/2"}
	for link, target := range links {
		err = errors.Join(err, os.Symlink(target, root+"/dev/"+link))
	}
	return err
}

func toolsPath(i int) string { return fmt.Sprint(toolsFolder, "/", i+1) }

func makeOwnedFolder(path string) error {
	return errors.Join(os.MkdirAll(path, 0o755), giveToSandbox(path))
}

func giveToSandbox(path string) error {
	user, group := sandboxUser()
	return os.Lchown(path, user, group)
}

func isInSystem(path string) bool {
	return slices.ContainsFunc(systemFolders, func(system string) bool { return IsWithin(path, system) })
}

// systemPath is the part of the user's PATH that the command can see.
func systemPath() []string {
	var path []string
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin", "/bin") {
		if isInSystem(folder) && !slices.Contains(path, folder) {
			path = append(path, folder)
		}
	}
	return path
}

// VetProgram refuses a command's first word if the sandbox will lack that program, whatever its folder holds.
func (s *Sandbox) VetProgram(name string) error {
	isShown := func(path string) bool {
		file := realPath(path) // a link may lead out of sight
		return isInSystem(file) || slices.ContainsFunc(s.Tools, func(tools string) bool { return IsWithin(file, tools) })
	}
	var found bool
	switch {
	case !strings.Contains(name, "/"):
		found = slices.ContainsFunc(slices.Concat(s.Tools, systemPath()), func(folder string) bool { return isShown(filepath.Join(folder, name)) })
	case !filepath.IsAbs(name) || IsWithin(name, sandboxDir) || IsWithin(name, toolsFolder):
		found = true
	default:
		found = isInSystem(name) && isShown(name)
	}
	if !found {
		return fmt.Errorf("the sandbox has no program %s\nhint: show its folder with --tools, or write ./NAME for a file of the submission", text.Excerpt(name))
	}
	return nil
}

// environment keeps nothing of the user's but the systemPath.
func (s *Sandbox) environment() []string {
	var path []string
	for i := range s.Tools {
		path = append(path, toolsPath(i))
	}
	path = append(path, systemPath()...)
	return []string{
		"PATH=" + strings.Join(path, ":"), "HOME=" + sandboxHome, "PWD=" + sandboxDir,
		"USER=student", "LOGNAME=student",
		"LC_CTYPE=C.UTF-8", // the same as LANG, but each process loads one file and not twelve
	}
}
