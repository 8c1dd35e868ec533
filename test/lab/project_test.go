//go:build linux

package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ringcat/test/rig"
)

var example = filepath.Join(rig.Root(), "examples", "testscript")

// The example is tried as a copy outside this module. Its tests must also be able to fail.
func TestExampleProjectStandsAlone(t *testing.T) {
	t.Parallel()
	rig.NeedNamespaces(t)
	rig.Need(t, openBSD)
	dir := t.TempDir()
	rig.Check(t, os.CopyFS(dir, os.DirFS(example)))
	passed := wantStatus(t, rig.Start(t, dir, "go", "test", "-v"), 0)
	wantIn(t, passed.Out(), "PASS: TestScripts/late", "PASS: TestScripts/partition", "PASS: TestScripts/grade")

	rig.Write(t, dir, "homework4.sh", strings.Replace(rig.Read(t, dir, "homework4.sh"), "sort -V", "sort", 1))
	failed := wantStatus(t, rig.Start(t, dir, "env", "TMPDIR="+t.TempDir(), "go", "test", "-run", "/late"), 1)
	wantIn(t, failed.Out(), "n9 is now the coordinator")
}

func TestPageQuotesTheExampleProject(t *testing.T) {
	t.Parallel()
	page := rig.Read(t, rig.Root(), "docs/testing.md")
	wantIn(t, page, rig.Read(t, example, "testdata/late.txtar"))
}

func TestGoInstallReportsTheTag(t *testing.T) {
	t.Parallel()
	rig.Need(t, "git")
	dir := t.TempDir()
	wantStatus(t, rig.Start(t, rig.Root(), "cp", "-R", "go.mod", "go.sum", "cmd", "internal", dir), 0)
	const script = `export GOBIN="$1" GOFLAGS=-trimpath CGO_ENABLED=0 GIT_CONFIG_GLOBAL=/dev/null
		git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test && git tag v1.2.3
		go install ./cmd/ringcat ./cmd/ringctl
		"$1/ringcat" --version && "$1/ringctl" --version`
	p := wantStatus(t, rig.Start(t, dir, "sh", "-ec", script, "sh", t.TempDir()), 0)
	want(t, "versions", p.Out(), "ringcat v1.2.3\nringctl v1.2.3\n")
}

func TestManualExplainsEveryCheck(t *testing.T) {
	t.Parallel()
	rig.NeedNamespaces(t)
	manual := rig.Read(t, rig.Root(), "man/ringlab-grade.1")
	header, _, _ := strings.Cut(ringlab(t, t.TempDir(), 1, "grade", "--csv", ".").Out(), "\n")
	for column := range strings.SplitSeq(header, ",") {
		if !regexp.MustCompile(`Cm ` + column + `( |\n)`).MatchString(manual) {
			t.Errorf("the manual does not explain the column %s", column)
		}
	}
}
