package loopback

import (
	"path/filepath"
	"strings"
	"testing"

	"ringcat/test/rig"
)

// The scripts of the first release, byte for byte. They find today's programs on PATH.
var firstRelease = filepath.Join(rig.Root(), "test", "loopback", "testdata", "first-release")

func TestFirstReleaseScriptsStillRun(t *testing.T) {
	t.Parallel()
	homework, elect := filepath.Join(firstRelease, "homework4.sh"), filepath.Join(firstRelease, "scripts", "elect.sh")
	r := newRing(t, four...)
	for _, mix := range [][]string{{homework, homework, homework, homework}, {homework, rig.Homework, elect, rig.Elect}, {rig.Homework, homework, rig.Homework, elect}} {
		var nodes []*rig.Process
		for i, script := range mix {
			nodes = append(nodes, r.start(i, script))
		}
		r.wantAssignment(nodes)
	}

	var nodes []*rig.Process
	for _, i := range []int{1, 2, 3} {
		nodes = append(nodes, r.start(i, homework, "--wait", "3"))
	}
	for _, node := range nodes {
		node.Elects("ukko1008")
	}

	for _, algorithm := range []string{"ring", "bully"} {
		all := rig.Start(t, r.dir, homework, "--local", "--algorithm", algorithm, "--coordinator-only", "--", "sh", "-c", `echo "$RING_ROLE at $RING_COORDINATOR_ADDRESS"`)
		if all.End() != 0 || strings.Count(all.Out(), "\n") != 5 || !strings.Contains(all.Out(), "ukko1008: coordinator at 127.0.0.1\n") {
			t.Error(all)
		}
	}

	// They would ignore a key, so they must not be given one.
	if keyed := r.start(0, homework, "--key", "nodes"); keyed.End() != 2 {
		t.Error(keyed)
	}
}
