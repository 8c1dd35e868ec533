//go:build linux && scale

package lab

import (
	"fmt"
	"slices"
	"testing"

	"ringcat/test/rig"
)

// Each host computes for 0.4 s, so on one core a run alone is well within its
// time-out. It would not be beside other runs, or beside other people's work.
func TestScaleBusyCoreFailsNobody(t *testing.T) {
	rig.NeedNamespaces(t)
	rig.Need(t, "taskset", "perl")
	spec, oneCore := t.TempDir(), []string{"taskset", "-c", "0"}
	for i := range 2 {
		rig.Write(t, spec, fmt.Sprint(i, ".txtar"), "run --timeout 3 -- perl -e '1 while (times)[0] + (times)[1] < 0.4'", "-- nodes --", "h[1-4]")
	}
	for range 4 {
		// Linux shares a core between sessions first.
		rig.Start(t, spec, append(oneCore, "setsid", "-w", "perl", "-e", "$parent = getppid; 1 while getppid == $parent")...)
	}
	wantStatus(t, rig.Start(t, spec, slices.Concat(oneCore, []string{rig.Bin("ringlab"), "grade", "--spec", ".", t.TempDir(), t.TempDir()})...), 0)
}
