//go:build linux

package lab

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

func TestHostsHaveTheirOwnNames(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t, "a1.example", "a2")
	want(t, "names", c.Run("a1.example", "sh", "-c", "hostname; hostname -f; hostname -i"), "a1\na1.example\n127.0.1.1\n")
	want(t, "a peer", c.Run("a2", "sh", "-c", "getent hosts a1 | cut -d ' ' -f 1"), c.Address("a1.example")+"\n")
	rig.Check(t, os.WriteFile(c.HostsFile("a2"), []byte("10.77.0.9 a1\n"), 0o644))
	want(t, "a rewritten file", c.Run("a2", "cat", "/etc/hosts"), "10.77.0.9 a1\n")
	want(t, "routes", c.Run("a2", "awk", "NR > 1 { print $2, $8 }", "/proc/net/route"), "00000000 00000000\n") // the default route alone
}

// call tells how a call to a port where nobody listens ends.
func call(c *rig.Cluster, from, to string) string {
	caller := c.Start(from, "ringcat", "-zv", "-w", "1", to, "9")
	caller.End()
	if strings.Contains(caller.Notes(), "refused") {
		return "refused"
	}
	if strings.Contains(caller.Notes(), "timed out") {
		return "timed out"
	}
	return caller.Notes()
}

func TestFaultsOfTheNetwork(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t, "a1", "a2", "a3")
	second := c.AddAddress("a2")
	want(t, "a second address", call(c, "a1", second), "refused")
	c.Split("a1", "a3")
	want(t, "across a split", call(c, "a1", second), "timed out")
	want(t, "within a side", call(c, "a1", "a3"), "refused")
	c.Unplug("a1", "a3")
	want(t, "unplugged", call(c, "a1", "a3"), "timed out")
	c.Heal()
	want(t, "healed", call(c, "a1", "a2"), "refused")
}

func TestBlockIsOneWay(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t, "a1", "a2")
	c.Block("a1", "a2")
	want(t, "the blocked way", call(c, "a1", "a2"), "timed out")
	want(t, "the open way, whose answer is blocked", call(c, "a2", "a1"), "timed out")
	const packetsIn = "/^Ip: [0-9]/ { print ($4 > 0) }"
	want(t, "a1 got packets", c.Run("a1", "awk", packetsIn, "/proc/net/snmp"), "1\n")
	want(t, "a2 got packets", c.Run("a2", "awk", packetsIn, "/proc/net/snmp"), "0\n")
}

func TestCrashAndSignals(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t, "a1", "a2")
	const script = `trap 'kill $!; exit 7' TERM; sleep 600 & echo up >&2; wait`
	victim, bystander := c.Start("a1", "sh", "-c", script), c.Start("a2", "sh", "-c", script)
	victim.AwaitNote("up")
	bystander.AwaitNote("up")
	c.Crash("a1")
	if victim.End() != -1 || !bystander.Running() {
		t.Errorf("want only the first killed: %v\n%v", victim, bystander)
	}
	want(t, "after the crash", c.Run("a1", "hostname"), "a1\n")
	rig.Check(t, bystander.Process.Signal(syscall.SIGTERM))
	if bystander.End() != 7 {
		t.Error(bystander)
	}
}

func TestUpServesAScript(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, ringlab ...string) {
		const script = `"$0" on a2 hostname; "$0" on a3 true; "$0" on a1 -- missing; echo $?; "$0" on a1 sleep 600 & exit 5`
		// rig.Start's TMPDIR is closed to other users. End wants the sleep to be gone.
		tmp := openDir(t)
		command := slices.Concat([]string{"env", "TMPDIR=" + tmp}, ringlab, []string{"up", "sh", "-c", script, ringlab[len(ringlab)-1]})
		p := wantStatus(t, rig.Start(t, ringDir(t, "a1", "a2"), command...), 5)
		want(t, "stdout", p.Out(), "a2\n127\n")
		want(t, "stderr", p.Notes(), "ringlab: \"a3\" is not one of the hosts\nringlab: missing: command not found\n")
		rig.Check(t, os.Remove(tmp)) // it must be empty
	})
}

func TestKilledUpLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"ringlab", "its router"} {
		p := start(t, ringDir(t, "a1"), "up", "sh", "-c", "echo $PPID; ringlab on a1 sh -c 'echo up >&2; exec sleep 600' & wait")
		p.AwaitNote("up")
		pid, err := strconv.Atoi(strings.TrimSpace(p.Out()))
		rig.Check(t, err)
		if victim == "ringlab" {
			pid = p.Process.Pid
		}
		rig.Check(t, syscall.Kill(pid, syscall.SIGKILL))
		p.End() // it wants no process or file to be left
	}
}
