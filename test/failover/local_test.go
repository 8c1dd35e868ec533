package failover

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

// onLoopback makes a directory whose nodes are n1, n2 and so on, on this machine.
func onLoopback(t *testing.T, size int) (dir string, firstPort int) {
	dir, firstPort = t.TempDir(), rig.Ports(t)
	var nodes []string
	for i := range size {
		nodes = append(nodes, fmt.Sprintf("n%d 127.0.0.1:%d", i+1, firstPort+i))
	}
	rig.Write(t, dir, "nodes", nodes...)
	return dir, firstPort
}

// alone runs a command on a cluster of one node.
func alone(t *testing.T, dir string, command ...string) *rig.Process {
	return rig.Start(t, dir, append([]string{rig.Homework, "--failover", "--self", "n1", "--quiet", "--"}, command...)...)
}

func TestLocalRunsTheCommandOnceEachTime(t *testing.T) {
	t.Parallel()
	dir, _ := onLoopback(t, 3)
	// The command waits for every node, so that none can start too late for the end.
	const command = `until [ "$(grep -l "^term=$RING_TERM" *.snapshot | wc -l)" = 3 ]; do sleep 0.05; done; echo "term $RING_TERM"; exit 5`
	// The runs share their state, whatever they are called.
	for run, options := range [][]string{{}, {}, {"--job", "Monday"}, {"--job", "Tuesday"}} {
		term := run + 1
		p := rig.Start(t, dir, slices.Concat([]string{rig.Homework, "--local", "--failover"}, options, []string{"--", "sh", "-c", command})...)
		status := p.End()
		out := p.Out()
		if status != 5 || strings.Count(out, "term") != 1 || !strings.Contains(out, fmt.Sprintln(": term", term)) ||
			strings.Count(out, "is the new coordinator.") != 1 || strings.Count(out, "is now the coordinator.") != 2 {
			t.Errorf("run %d ended with status %d: %v", term, status, p)
		}
	}
}

func TestTheCommandGetsTheCallersEnvironmentAndStreams(t *testing.T) {
	t.Parallel()
	dir, _ := onLoopback(t, 1)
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

	for _, want := range []string{"RING_TERM=1", "RING_SELF=n1", "RING_COORDINATOR=n1", "RING_COORDINATOR_ADDRESS=127.0.0.1",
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

func TestStatuses(t *testing.T) {
	t.Parallel()
	dir, _ := onLoopback(t, 1)
	rig.Write(t, dir, "plain", "exit 9")
	rig.Check(t, os.WriteFile(filepath.Join(dir, "no-shebang"), []byte("exit 9\n"), 0o755))
	rig.Check(t, os.WriteFile(filepath.Join(dir, "bad-shebang"), []byte("#!/no/such/shell\n"), 0o755))
	for _, each := range []struct {
		command []string
		status  int
		note    string
	}{
		{[]string{"true"}, 0, ""},
		{[]string{"sh", "-c", "exit 255"}, 255, ""},
		{[]string{"sh", "-c", "kill -USR1 $$"}, 128 + int(syscall.SIGUSR1), ""},
		{[]string{"./no-shebang"}, 9, ""},
		{[]string{"./bad-shebang"}, 127, "homework4.sh: cannot run ./bad-shebang: no such file or directory\n"},
		{[]string{"./plain"}, 126, "homework4.sh: cannot run ./plain: permission denied\n"},
		{[]string{"no-such-program"}, 127, "homework4.sh: no-such-program: command not found\n"},
	} {
		p := alone(t, dir, each.command...)
		if status := p.End(); status != each.status || p.Notes() != each.note || p.Out() != "" {
			t.Errorf("want status %d and %q, got status %d: %v", each.status, each.note, status, p)
		}
	}
}

func TestTheCommandGetsTermBeforeKill(t *testing.T) {
	t.Parallel()
	dir, _ := onLoopback(t, 1)
	const child = `trap 'sleep 0.2; echo tidied up; exit' TERM; echo ready >&2; while :; do sleep 0.05; done`
	p := rig.Start(t, dir, rig.Homework, "--failover", "--self", "n1", "--quiet", "--lease", "200", "--", "sh", "-c", `sh -c "$0" & wait`, child)
	p.AwaitNote("ready")
	rig.Check(t, p.Process.Signal(syscall.SIGTERM))
	p.End()
	if p.Out() != "tidied up\n" {
		t.Errorf("the command's child had no time to tidy up: %v", p)
	}
}

func TestJunkIsIgnored(t *testing.T) {
	t.Parallel()
	dir, port := onLoopback(t, 1)
	p := alone(t, dir, "sh", "-c", "echo ready >&2; until [ -e finish ]; do sleep 0.05; done")
	p.AwaitNote("ready")
	for junk, note := range map[string]string{
		"E [n1]\x1b[2J":                  `ignored "E [n1]\x1b[2J": it is not a line of --failover`,
		`failover 1 0123456789abcdef {}`: "it is from a node whose nodes file or --job differs",
	} {
		rig.Start(t, dir, "sh", "-c", `echo "$0" | ringcat -N 127.0.0.1 "$1"`, junk, fmt.Sprint(port)).End()
		p.AwaitNote(note)
	}
	rig.Write(t, dir, "finish")
	if p.End() != 0 {
		t.Errorf("failed: %v", p)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	dir, _ := onLoopback(t, 32)
	rig.Write(t, dir, "one", "n1 127.0.0.1:1")
	for want, args := range map[string][]string{
		"32 nodes are more than the limit of 31":   {"--self", "n1", "--", "true"},
		"--lease 0.5 is out of range":              {"--lease", "0.5", "--", "true"},
		"--lease 7200 is out of range":             {"--nodes", "one", "--lease", "2h", "--", "true"},
		"--algorithm is not an option of ringlead": {"--algorithm", "bully", "--", "true"},
		"--key is not an option of ringlead":       {"--key", "key", "--", "true"},
		"name a command":                           {},
		"put -- before a command":                  {"true"},
	} {
		p := rig.Start(t, dir, append([]string{rig.Bin("ringlead")}, args...)...)
		if p.End() != 2 || !strings.Contains(p.Notes(), want) {
			t.Errorf("want status 2 and %q: %v", want, p)
		}
	}
}

// Shells differ in which descriptors they pass on, and the node needs three.
func TestEveryShell(t *testing.T) {
	t.Parallel()
	for _, shell := range [][]string{{"dash"}, {"bash"}, {"mksh"}, {"busybox", "sh"}} {
		t.Run(shell[0], func(t *testing.T) {
			t.Parallel()
			rig.Need(t, shell[0])
			dir, _ := onLoopback(t, 1)
			line := slices.Concat([]string{"sh", "-c", `echo typed >input; exec "$@" <input`, "sh"}, shell,
				[]string{rig.Homework, "--failover", "--self", "n1", "--", "sh", "-c", "cat; echo ready >&2; exec sleep 1000"})
			p := rig.Start(t, dir, line...)
			p.AwaitNote("ready")
			rig.Check(t, p.Process.Signal(syscall.SIGTERM))
			p.End()
			if p.Out() != "n1 is the new coordinator.\ntyped\n" || p.Notes() != "ready\n" {
				t.Errorf("got %v", p)
			}
		})
	}
}
