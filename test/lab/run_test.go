//go:build linux

package lab

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir := ringDir(t, "a1")
			mark := fmt.Sprintf("600.%d0%d", os.Getpid(), signal)
			script := `trap '' HUP TERM; touch "$TMPDIR/litter"; setsid sleep ` + mark + ` & echo up >&2; until [ -e stop ]; do sleep 0.05; done`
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
				t.Error("a process is left")
			}
			if signal != syscall.SIGKILL && len(readTrace(t, dir).Events) != 3 {
				t.Error("want the start, the printed line and the end in the trace")
			}
		})
	}
}

// Each obstacle is put up in namespaces of the test's own.
func TestWhatIsForbiddenIsNamed(t *testing.T) {
	t.Parallel()
	dir := ringDir(t, "a1")
	const noUsers, askForUsers = "echo 0 >/proc/sys/user/max_user_namespaces", "ask its administrator for the sysctl user.max_user_namespaces"
	const masked, readOnly = "mount --bind /dev/null /proc/uptime", "mount --bind -o ro /proc/sys /proc/sys"
	for _, c := range []struct{ obstacle, args, cause string }{
		{noUsers, "run true", askForUsers},
		{noUsers, "up true", askForUsers},
		{noUsers, "grade .", askForUsers},
		{"echo 0 >/proc/sys/user/max_net_namespaces", "run true", "allows no net namespaces"},
		{"echo 0 >/proc/sys/user/max_uts_namespaces", "run true", "the sysctls user.max_*_namespaces"},
		{masked, "run true", "/proc/uptime is masked here"},
		{masked, "grade .", "/proc/uptime is masked here"},
		{readOnly, "up true", "/proc/sys is read-only here"},
	} {
		p := wantStatus(t, rig.Start(t, dir, rig.Unshared("sh", "-c", c.obstacle+" && exec ringlab "+c.args)...), 2)
		wantIn(t, p.Notes(), c.cause)
	}
}
