//go:build linux

// Package lab tests ringlab as its users run it.
package lab

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ringcat/internal/lab/grade"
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

// An edit replaces a piece of a script.
type edit struct{ old, with string }

var corpus = filepath.Join(rig.Root(), "test", "lab", "testdata", "corpus")

// submit copies a submission of the corpus to a folder, with edits to its script.
func submit(t *testing.T, dir, name string, edits ...edit) {
	t.Helper()
	rig.Check(t, os.MkdirAll(dir, 0o755))
	files, err := fs.Glob(os.DirFS(filepath.Join(corpus, name)), "*")
	rig.Check(t, err)
	for _, file := range files {
		content := rig.Read(t, filepath.Join(corpus, name), file)
		if file == "homework4.sh" {
			content = edited(t, content, edits)
		}
		rig.Check(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o755))
	}
}

func edited(t *testing.T, script string, edits []edit) string {
	t.Helper()
	for _, e := range edits {
		if !strings.Contains(script, e.old) {
			t.Fatalf("the script lacks %q", e.old)
		}
		script = strings.ReplaceAll(script, e.old, e.with)
	}
	return script
}

// submitScript makes a folder whose script is these lines of bash.
func submitScript(t *testing.T, lines ...string) string {
	rig.NeedNamespaces(t)
	dir := openDir(t)
	rig.Write(t, dir, "homework4.sh", append([]string{"#!/bin/bash"}, lines...)...)
	return dir
}

// withNetcat gives the options that make nc a certain netcat.
func withNetcat(t *testing.T, netcat string) []string {
	rig.Need(t, netcat)
	path, _ := exec.LookPath(netcat)
	tools := openDir(t)
	rig.Check(t, os.Symlink(path, filepath.Join(tools, "nc")))
	return []string{"--tools", tools}
}

// gradeOf reads the output of grade --json for one folder, and wants the status to match it.
func gradeOf(t *testing.T, p *rig.Process) grade.Grade {
	t.Helper()
	status := p.End()
	var g grade.Grade
	err := json.Unmarshal([]byte(p.Out()), &g)
	if err != nil || status > 1 || g.Passed != (status == 0) {
		t.Fatalf("status %d, %v: %v", status, err, p)
	}
	return g
}

// failures lists the checks of a level that failed, each once, and what they saw.
func failures(g grade.Grade, level grade.Level) (names, seen string) {
	var failed []string
	for _, check := range g.Checks {
		if check.Level == level && !check.Passed {
			seen += check.Scenario + ": " + check.Seen + "\n"
			if !slices.Contains(failed, check.Name) {
				failed = append(failed, check.Name)
			}
		}
	}
	return strings.Join(failed, " "), seen
}
