//go:build linux

package lab

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

func TestEachHostIsAMachineOfItsOwn(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, ringlab ...string) {
		dir := ringDir(t, "a1.example", "a2 192.0.2.7", "a3 inner.example")
		const script = `mkdir /tmp/lock && touch "pid.$$" && echo "$(hostname -f) $(hostname -i) $(getent hosts inner.example | cut -d ' ' -f 1)"
			printf 'no LF \033[31m' >&2`
		p := wantStatus(t, rig.Start(t, dir, append(ringlab, "run", "--", "sh", "-c", script)...), 0)
		want(t, "stdout", sorted(p.Out()), "a1: a1.example 10.77.0.1 10.77.0.3\na2: a2 192.0.2.7 10.77.0.3\na3: a3 10.77.0.3 10.77.0.3\n")
		want(t, "stderr", sorted(p.Notes()), "a1: no LF \\x1b[31m\na2: no LF \\x1b[31m\na3: no LF \\x1b[31m\n")
		files, _ := filepath.Glob(filepath.Join(dir, "pid.*"))
		if len(files) != 3 {
			t.Errorf("want a process id for each host, got %v", files)
		}
	})
}

func TestHomeworkElects(t *testing.T) {
	t.Parallel()
	dir := ringDir(t, "a1", "a3 192.0.2.7", "a2")
	p := ringlab(t, dir, 0, "run", "--late", "a3@0.3", "--trace", "trace", "--", rig.Homework)
	want(t, "stdout", sorted(p.Out()), "a1: a3 is the new coordinator.\na2: a3 is now the coordinator.\na3: a3 is now the coordinator.\n")
	picture := wantStatus(t, rig.Start(t, dir, rig.Bin("ringctl"), "draw", "trace"), 0)
	wantIn(t, picture.Out(), "E [a1, a3]", "C [a1, a3, a2]", "exit 0")
}

func TestStatusOfRun(t *testing.T) {
	t.Parallel()
	dir := ringDir(t, "a1", "a2")
	rig.Check(t, os.WriteFile(filepath.Join(dir, "bare"), []byte("echo no first line\n"), 0o755))
	rig.Check(t, os.WriteFile(filepath.Join(dir, "crlf"), []byte("#!/bin/sh\r\n"), 0o755))
	wantIn(t, ringlab(t, dir, 0, "run", "./bare").Out(), "a1: no first line")
	wantIn(t, ringlab(t, dir, 1, "run", "./crlf").Notes(), "CRLF", "a1 ended with status 127")
	wantIn(t, ringlab(t, dir, 1, "run", "./nodes").Notes(), "permission denied", "a2 ended with status 126")
	wantIn(t, ringlab(t, dir, 1, "run", "missing").Notes(), "a1: missing: command not found")
	want(t, "one failure", ringlab(t, dir, 1, "run", "sh", "-c", "[ $(hostname) = a1 ] || kill $$").Notes(), "ringlab: a2 ended with status 143\n")
	// The input never ends.
	want(t, "a timeout", ringlab(t, dir, 1, "run", "--timeout", "0.5", "cat").Notes(), "ringlab: the limit of 0.5 s had passed; still running: a1, a2\n")
}

func TestHostsComeAndGo(t *testing.T) {
	t.Parallel()
	dir := ringDir(t, "a1", "a2", "a3", "a4")
	p := start(t, dir, "run", "-v", "--absent", "a4", "--late", "a3@0.6", "--crash", "a1@0.2", "--restart", "A1@400ms,a2@0.5", "--crash=a1@0.7,a2@0.8,a3@0.9", "sleep", "600")
	want(t, "the story", strings.ReplaceAll(wantStatus(t, p, 0).Notes(), "ringlab: ", ""),
		"a1 starts\na2 starts\na1 crashes\na1 starts\na2 crashes\na2 starts\na3 starts\na1 crashes\na2 crashes\na3 crashes\n")
}

// Two partitions overlap, and the path opens only when both are over.
func TestPartitionHeals(t *testing.T) {
	t.Parallel()
	dir := ringDir(t, "a1", "a2", "a3")
	const script = `case $(hostname) in
		a1) echo hello | ringcat --send --retry 60 a2 50001 && echo hello | ringcat --send --retry 60 a3 50001 ;;
		*) ringcat -l --lines 50001 ;;
	esac`
	ringlab(t, dir, 0, "run", "--partition", "a1@0-0.5", "--partition", "a2/a1@0-2", "--trace", "trace", "sh", "-c", script)
	for _, event := range readTrace(t, dir).Events {
		if event.Line != "" && event.Time < 2 {
			t.Errorf("a line crossed the partition: %v", event)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	t.Parallel()
	dir := ringDir(t, "a1.x", "a1.y", "a2")
	rig.Write(t, dir, "local", "a1 127.0.0.1:5")
	rig.Write(t, dir, "twins", "a1 192.0.2.1:5", "a2 192.0.2.1:6")
	rig.Write(t, dir, "many", "a[1-1001]")
	for args, reason := range map[string]string{
		"run":                                 "name a command",
		"run --nodes missing true":            "hint: list the hosts",
		"run --nodes local true":              "a1 cannot be a host at 127.0.0.1",
		"run --nodes twins true":              "a1 and a2 are both at 192.0.2.1",
		"run --nodes many true":               "limit of 1000 hosts",
		"run --absent a9 true":                `--absent "a9": "a9" is not one of the hosts`,
		"run --absent a1 true":                "short for more than one",
		"run --absent a1.x,a1.y,a2 true":      "leaves no host",
		"run --late a2 true":                  "say when, as in NAME@2.5",
		"run --late a2@soon true":             "want a time",
		"run --absent a2 --crash a2@1 true":   "that host is absent",
		"run --late a2@2 --restart a2@1 true": "does not start until 2",
		"run --partition a2@3-1 true":         "must end after it begins",
		"run --partition a2/a2 true":          "two sides",
		"run --trace missing/trace true":      "no such file",
		"grade":                               "name a folder",
		"grade missing":                       "no such file",
		"grade nodes":                         "nodes is not a folder",
		"grade --json --csv .":                "either --json or --csv",
		"grade --jobs 0 .":                    "at least 1",
		"grade --timeout 0 .":                 "more than 0",
		"on a2 true":                          "no hosts are up",
		"walk":                                `no verb "walk"`,
	} {
		wantIn(t, ringlab(t, dir, 2, strings.Fields(args)...).Notes(), reason)
	}
}

// processesWith counts the processes of this machine that have a certain argument.
func processesWith(argument string) int {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return len(slices.DeleteFunc(paths, func(path string) bool {
		line, _ := os.ReadFile(path)
		return !bytes.Contains(line, []byte(argument))
	}))
}

func TestNothingIsLeft(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{0: 0, syscall.SIGHUP: 129, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		dir := ringDir(t, "a1")
		mark := fmt.Sprintf("600.%d0%d", os.Getpid(), signal)
		script := `trap '' HUP TERM; touch "$TMPDIR/litter"; setsid sleep ` + mark + ` & echo up >&2; until [ -e stop ]; do sleep 0.02; done`
		p := start(t, dir, "run", "--trace", "trace", "sh", "-c", script)
		p.AwaitNote("up")
		if processesWith(mark) < 3 {
			t.Fatal("the count misses the host's processes")
		}
		rig.Check(t, p.Process.Signal(signal))
		if signal == 0 {
			rig.Write(t, dir, "stop")
		}
		wantStatus(t, p, status)
		if !rig.Eventually(func() bool { return processesWith(mark) == 0 }) {
			t.Errorf("a process is left after signal %d", signal)
		}
		if signal != syscall.SIGKILL && len(readTrace(t, dir).Events) != 2 {
			t.Errorf("after signal %d, the trace lacks the start or the end", signal)
		}
	}
}

// The limit is set in a user namespace of the test's own.
func TestForbiddenNamespacesAreExplained(t *testing.T) {
	t.Parallel()
	dir := ringDir(t, "a1")
	for _, args := range []string{"run true", "up true", "grade ."} {
		script := "echo 0 >/proc/sys/user/max_user_namespaces && exec ringlab " + args
		p := wantStatus(t, rig.Start(t, dir, rig.Unshared("sh", "-c", script)...), 2)
		wantIn(t, p.Notes(), "does not let you use user namespaces", "ask its administrator for the sysctl user.max_user_namespaces")
	}
}
