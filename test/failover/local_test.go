package failover

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

// alone makes a directory whose one node is n1, on this machine.
func alone(t *testing.T) (dir string) {
	dir = t.TempDir()
	rig.Write(t, dir, "nodes", fmt.Sprint("n1 127.0.0.1:", rig.Ports(t)))
	return dir
}

func TestTheCommandGetsTheCallersEnvironmentAndStreams(t *testing.T) {
	t.Parallel()
	dir := alone(t)
	const probe = `env | grep -v '^_=' | sort; cat; ls /proc/self/fd; grep -e SigIgn -e SigBlk /proc/self/status`
	run := func(wrapper ...string) []string {
		line := slices.Concat([]string{"sh", "-c", `echo typed | status=x port='a  b' "$@"`, "sh"}, wrapper, []string{"sh", "-c", probe})
		p := rig.Start(t, dir, line...)
		if p.End() != 0 || p.Notes() != "" {
			t.Fatalf("failed: %v", p)
		}
		return slices.DeleteFunc(strings.Split(p.Out(), "\n"), func(line string) bool { return strings.HasPrefix(line, "TMPDIR=") })
	}
	direct := run()
	guarded := run(rig.Homework, "--failover", "--self", "n1", "--quiet", "--")

	for _, want := range []string{"RING_SELF=n1", "RING_COORDINATOR=n1", "RING_COORDINATOR_ADDRESS=127.0.0.1",
		"RING_ROLE=coordinator", "RING_MEMBERS=n1", "RING_SIZE=1", "RING_RANK=0"} {
		if !slices.Contains(guarded, want) {
			t.Errorf("the command did not get %s", want)
		}
	}
	guarded = slices.DeleteFunc(guarded, func(line string) bool {
		return strings.HasPrefix(line, "RING_") && !strings.HasPrefix(line, "RING_PROGRAM=")
	})
	for _, line := range slices.Concat(direct, guarded) {
		if slices.Contains(direct, line) != slices.Contains(guarded, line) {
			t.Errorf("only one has %q; the caller has it: %t", line, slices.Contains(direct, line))
		}
	}
}

// Shells differ in which descriptors and signals they pass on.
func TestEveryShell(t *testing.T) {
	t.Parallel()
	for _, shell := range [][]string{{"dash"}, {"bash"}, {"mksh"}, {"busybox", "sh"}} {
		t.Run(shell[0], func(t *testing.T) {
			t.Parallel()
			rig.Need(t, shell[0])
			dir := alone(t)
			line := slices.Concat([]string{"sh", "-c", `echo typed >input; exec "$@" <input`, "sh"}, shell,
				[]string{rig.Homework, "--failover", "--self", "n1", "--", "sh", "-c", "cat; echo ready >&2; exec sleep 1000"})
			p := rig.Start(t, dir, line...)
			p.AwaitNote("ready")
			rig.Check(t, p.Process.Signal(syscall.SIGTERM))
			p.End()
			if p.Out() != "n1 is the new coordinator.\ntyped\n" || !strings.HasPrefix(p.Notes(), "ready\n") {
				t.Errorf("got %v", p)
			}
		})
	}
}

// Cron starts two lines of one minute within a millisecond of each other.
func TestTwoJobsThatStartTogetherInOneFolder(t *testing.T) {
	t.Parallel()
	for range 10 {
		dir := t.TempDir()
		rig.Write(t, dir, "nodes", "n1 127.0.0.1")
		first, release := rig.ClaimPorts(t)
		var jobs []*rig.Process
		for port := first; port < first+2; port++ {
			jobs = append(jobs, rig.Start(t, dir, rig.Homework, "--failover", "--self", "n1", "--port", fmt.Sprint(port), "--", "sleep", "1000"))
		}
		refused := func(p *rig.Process) bool { return strings.Contains(p.Notes(), "a directory of its own") }
		runs := func(p *rig.Process) bool { return p.Out() != "" }
		if !rig.Eventually(func() bool { return slices.ContainsFunc(jobs, refused) && slices.ContainsFunc(jobs, runs) }) {
			t.Fatalf("want one to run, and one to be refused: %v", jobs)
		}
		for _, p := range jobs {
			p.Stop(syscall.SIGTERM)
		}
		release()
	}
}
