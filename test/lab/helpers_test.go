//go:build linux

// Package lab tests ringlab as its users run it.
package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ringcat/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func want(t *testing.T, what, got, expected string) {
	t.Helper()
	if got != expected {
		t.Errorf("%s: got %q, want %q", what, got, expected)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in\n%s", part, text)
		}
	}
}

func sorted(lines string) string { return strings.Join(slices.Sorted(strings.Lines(lines)), "") }

// openDir is a temporary folder that every user may reach and write in.
func openDir(t *testing.T) string {
	dir := t.TempDir()
	rig.Check(t, os.Chmod(filepath.Dir(dir), 0o755))
	rig.Check(t, os.Chmod(dir, 0o777))
	return dir
}

// ringDir is a working directory with the files nodes and port.
func ringDir(t *testing.T, names ...string) string {
	rig.NeedNamespaces(t)
	dir := openDir(t)
	rig.Write(t, dir, "nodes", names...)
	rig.Write(t, dir, "port", "50001")
	return dir
}

func start(t *testing.T, dir string, args ...string) *rig.Process {
	return rig.Start(t, dir, append([]string{rig.Bin("ringlab")}, args...)...)
}

// ringlab runs to its end, which must have this status.
func ringlab(t *testing.T, dir string, status int, args ...string) *rig.Process {
	t.Helper()
	return wantStatus(t, start(t, dir, args...), status)
}

func wantStatus(t *testing.T, p *rig.Process, status int) *rig.Process {
	t.Helper()
	got := p.End()
	if got != status {
		t.Fatalf("got status %d, want %d: %v", got, status, p)
	}
	return p
}

// forEachUser runs a test with the command line that starts ringlab: as the
// test's user, and also as an ordinary one if that is root.
func forEachUser(t *testing.T, test func(t *testing.T, ringlab ...string)) {
	t.Run("as this user", func(t *testing.T) {
		t.Parallel()
		test(t, rig.Bin("ringlab"))
	})
	if os.Geteuid() != 0 {
		return
	}
	t.Run("as nobody", func(t *testing.T) {
		t.Parallel()
		rig.Need(t, "setpriv")
		program := filepath.Join(openDir(t), "ringlab") // the checkout may be closed to others
		rig.Check(t, exec.Command("cp", rig.Bin("ringlab"), program).Run())
		test(t, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", program)
	})
}
