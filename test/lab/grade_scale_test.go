//go:build linux && scale

package lab

import (
	"fmt"
	"slices"
	"testing"

	"ringcat/test/rig"
)

// Each host computes for 0.4 s, so on one core a run alone is well within its
// time-out. Eight at once would not be.
func TestScaleGraderDoesNotStarveItsRuns(t *testing.T) {
	rig.NeedNamespaces(t)
	rig.Need(t, "taskset", "perl")
	spec, command := t.TempDir(), []string{"taskset", "-c", "0", rig.Bin("ringlab"), "grade"}
	for i := range 4 {
		rig.Write(t, spec, fmt.Sprint(i, ".txtar"), "run --timeout 3 -- perl -e '1 while (times)[0] + (times)[1] < 0.4'", "-- nodes --", "h[1-4]")
	}
	wantStatus(t, rig.Start(t, spec, slices.Concat(command, []string{"--spec", ".", t.TempDir(), t.TempDir()})...), 0)
}
