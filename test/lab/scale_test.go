//go:build linux && scale

package lab

import (
	"testing"

	"ringcat/test/rig"
)

// These take many seconds of CPU time, or gigabytes. Each is bounded all the same.
func TestScaleHeavyRunawayIsCutOff(t *testing.T) {
	rig.Need(t, python)
	const hog = python + ` -c 'import time; held = b"x" * (1100 << 20); time.sleep(60)'`
	wantCutOff(t, onFirst+"while ((SECONDS < 90)); do :; done", "more than 10 s of CPU time", rig.Bin("ringlab"))
	wantCutOff(t, hog, "more than 2048 MiB of memory", rig.Bin("ringlab"))
}

// Each process starts two more, nine deep: 1,023 in all, if nothing stops it.
func TestScaleForkTreeIsCutOff(t *testing.T) {
	forEachUser(t, func(t *testing.T, ringlab ...string) {
		const tree = `grow() { if (($1 > 0)); then grow $(($1 - 1)) & grow $(($1 - 1)) & fi; read -rt 30 </dev/stdin; }; grow 9 2>/dev/null`
		wantCutOff(t, onFirst+tree, "more than 300 processes", ringlab...)
	})
}

func TestScaleElectionOn250Hosts(t *testing.T) {
	p := ringlab(t, ringDir(t, "n[1-250]"), 0, "run", "-v", "--", rig.Homework)
	wantIn(t, p.Out(), "n1: n250 is the new coordinator.", "n249: n250 is now the coordinator.")
	wantIn(t, p.Notes(), "n250 -> n1: C [n1, n2, ")
}
