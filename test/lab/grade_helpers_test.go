//go:build linux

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
// A check that needs review has a question mark.
func failures(g grade.Grade, level grade.Level) (names, seen string) {
	var failed []string
	for _, check := range g.Checks {
		if check.Level == level && !check.Passed {
			seen += check.Scenario + ": " + check.Seen + "\n"
			if check.Result == grade.Review {
				check.Name += "?"
			}
			if !slices.Contains(failed, check.Name) {
				failed = append(failed, check.Name)
			}
		}
	}
	return strings.Join(failed, " "), seen
}
