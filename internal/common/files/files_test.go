package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantOnly also fails if a temporary file was left beside the file.
func wantOnly(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(got) != content || info.Mode() != mode || len(entries) != 1 {
		t.Errorf("got %q with mode %v among %v, want %q with mode %v alone", got, info.Mode(), entries, content, mode)
	}
}

func TestReplaceKeepsTheModeAndSparesReaders(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	path := filepath.Join(t.TempDir(), "file")
	must(t, Replace(path, []byte("old")))
	wantOnly(t, path, "old", 0o644)

	must(t, os.Chmod(path, 0o640))
	reader, err := os.Open(path)
	must(t, err)
	defer reader.Close()
	must(t, Replace(path, []byte("new")))
	wantOnly(t, path, "new", 0o640)
	seen := make([]byte, 3)
	if _, err := reader.Read(seen); err != nil || string(seen) != "old" {
		t.Errorf("a reader of the old file got %q (%v)", seen, err)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	const room = 1 << 20 // the limit also holds for go test's own log
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max}))
	err := Replace(path, []byte(strings.Repeat("x", room+1)))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if !errors.Is(err, syscall.EFBIG) {
		t.Errorf("got %v, want the write's failure", err)
	}
	wantOnly(t, path, "old", 0o600)
}

func TestAFailedRenameLeavesNothing(t *testing.T) {
	parent := t.TempDir()
	folder := filepath.Join(parent, "folder")
	must(t, os.Mkdir(folder, 0o700))
	err := Replace(folder, nil)
	if entries, _ := os.ReadDir(parent); err == nil || len(entries) != 1 {
		t.Errorf("got %v, and %v are left", err, entries)
	}
}

func TestPrepareComesBeforeTheName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	var before error
	f, err := ReplaceOpen(path, []byte("start"), func(*os.File) { _, before = os.Stat(path) })
	must(t, err)
	defer f.Close()
	_, err = f.WriteString(", more")
	must(t, err)
	if content, _ := os.ReadFile(path); !errors.Is(before, fs.ErrNotExist) || string(content) != "start, more" {
		t.Errorf("prepare saw %v, and the file holds %q", before, content)
	}
}

func TestOneOfManyCreatorsWins(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	winners := make(chan string, 8)
	var creators sync.WaitGroup
	for i := range cap(winners) {
		creators.Go(func() {
			content := fmt.Sprint("secret ", i)
			err := Create(path, []byte(content), 0o600)
			if err == nil {
				winners <- content
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	creators.Wait()
	if len(winners) != 1 {
		t.Fatalf("%d creators won", len(winners))
	}
	wantOnly(t, path, <-winners, 0o600)
}

func TestInherited(t *testing.T) {
	own, err := os.Open(os.DevNull)
	must(t, err)
	defer own.Close()
	if Inherited(int(own.Fd())) != nil || Inherited(1<<20) != nil {
		t.Error("a descriptor that is Go's own, or closed, passed for inherited")
	}
	descriptor, err := syscall.Dup(int(own.Fd())) // which stays open across exec
	must(t, err)
	inherited := Inherited(descriptor)
	if inherited == nil {
		t.Fatal("an inherited descriptor was refused")
	}
	defer inherited.Close()
	if Inherited(descriptor) != nil {
		t.Error("a child would inherit it too")
	}
}
