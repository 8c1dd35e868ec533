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
	for _, file := range []string{"election_test.go", "testdata/late.txtar", "testdata/grade.txtar"} {
		wantIn(t, page, rig.Read(t, example, file))
	}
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

func TestManualHasEveryVerbOptionAndCheck(t *testing.T) {
	t.Parallel()
	rig.NeedNamespaces(t)
	page, manual := rig.Read(t, rig.Root(), "docs/ringlab.md"), rig.Read(t, rig.Root(), "man/ringlab.1")
	for _, verb := range regexp.MustCompile(`(?m)^  ([a-z-]+) `).FindAllStringSubmatch(ringlab(t, "/", 0, "help").Out(), -1) {
		wantIn(t, page, "ringlab "+verb[1])
		wantIn(t, manual, "Cm "+verb[1])
		for _, option := range regexp.MustCompile(` -(-[a-z]+)`).FindAllStringSubmatch(ringlab(t, "/", 0, verb[1], "--help").Out(), -1) {
			wantIn(t, page, "`-"+option[1])
			wantIn(t, manual, "Fl "+option[1])
		}
	}
	header, _, _ := strings.Cut(ringlab(t, t.TempDir(), 1, "grade", "--csv", ".").Out(), "\n")
	for column := range strings.SplitSeq(header, ",") {
		wantIn(t, page, "`"+column+"`")
	}
}

func TestCompletions(t *testing.T) {
	t.Parallel()
	rig.Need(t, "bash", "zsh")
	const bash = `. ./ringlab.bash; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _ringlab "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"`
	const zsh = `fpath=($PWD); autoload _ringlab; compadd() { echo "$@" }; words=("$@") CURRENT=$# PREFIX=${@[-1]}; _ringlab`
	complete := func(shell, script string, words ...string) string {
		command := append([]string{shell, "-fc", script, shell, "ringlab"}, words...)
		return wantStatus(t, rig.Start(t, filepath.Join(rig.Root(), "completions"), command...), 0).Out()
	}
	want(t, "bash verbs", complete("bash", bash, "gr"), "grade\n")
	want(t, "bash options", complete("bash", bash, "run", "--t"), "--timeout --trace\n")
	want(t, "bash short and long", complete("bash", bash, "run", "--v"), "--verbose\n")
	wantIn(t, complete("zsh", zsh, ""), "run grade up on")
	wantIn(t, complete("zsh", zsh, "grade", "--"), " --report ")
}
