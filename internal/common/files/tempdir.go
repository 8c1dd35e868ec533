package files

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// MakeScratch makes a private folder in TMPDIR, for as long as this process lives.
func MakeScratch() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	return MakePrivateDir(filepath.Join(parent, fmt.Sprintf("ringcat.%d.XXXXXX", os.Getpid())))
}

// MakePrivateDir makes a folder. As with mktemp, XXXXXX at the end of its name
// is replaced by something that nobody could guess.
//
// A folder ringcat.PID.XXXXXX stays if that process is killed. The next call on
// this host removes it.
func MakePrivateDir(template string) (string, error) {
	dir, isTemplate := strings.CutSuffix(template, "XXXXXX")
	if isTemplate {
		place := placeOfProcesses()
		removeAbandoned(filepath.Dir(template), place)
		dir += fmt.Sprintf("%08x.%x", place, rand.Uint64())
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", CannotWrite(filepath.Dir(template), err)
	}
	return dir, nil
}

// CannotWrite is the error for a temporary folder.
func CannotWrite(folder string, why error) error {
	return fmt.Errorf("cannot write in %s (%w): set TMPDIR to another folder", folder, cmp.Or(errors.Unwrap(why), why))
}

// placeOfProcesses stands for all the processes whose ids mean the same as ours.
// Other hosts and containers may share the folder.
func placeOfProcesses() uint32 {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid") // only Linux has them
	digest := fnv.New32a()
	fmt.Fprint(digest, os.Getuid(), " ", host, " ", namespace)
	return digest.Sum32()
}

func removeAbandoned(parent string, ourPlace uint32) {
	folder, err := os.Open(parent)
	if err != nil {
		return // making the new folder will fail too, and say why
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if !strings.HasPrefix(name, "ringcat.") {
			continue
		}
		var pid int
		var place uint32
		_, err := fmt.Sscanf(name, "ringcat.%d.%x.", &pid, &place)
		if err == nil && place == ourPlace && syscall.Kill(pid, 0) == syscall.ESRCH {
			_ = os.RemoveAll(filepath.Join(parent, name)) // another run may be removing it too
		}
	}
}
