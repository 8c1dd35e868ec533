package loopback

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ringcat/test/rig"
)

// The caller exports a variable by the name of every lower-case word in the scripts.
func TestCommandGetsTheCallersEnvironment(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(rig.Root(), "scripts", "*.sh"))
	rig.Check(t, err)
	var names []string
	for _, file := range append(files, rig.Homework) {
		names = append(names, regexp.MustCompile(`\b[a-z][a-z_]*\b`).FindAllString(rig.Read(t, "", file), -1)...)
	}
	slices.Sort(names)
	var environment []string
	for _, name := range slices.Compact(names) {
		environment = append(environment, name+"=it's $mine;\n*")
	}

	for _, shell := range shells {
		t.Run(strings.Join(shell, " "), func(t *testing.T) {
			rig.Need(t, shell[0])
			t.Parallel()
			for _, options := range [][]string{{}, {"--algorithm", "as-far"}, {"--local"}, {"--failover"}} {
				r := newRing(t, "n1")
				node := rig.Start(t, r.dir, slices.Concat([]string{"env", "RING_RANK=9"}, environment, shell, []string{rig.Homework}, options,
					[]string{"--", "sh", "-c", "env -0 >got"})...)
				node.End()
				got := strings.Split(rig.Read(t, r.dir, "got"), "\x00")
				for _, entry := range environment {
					if !slices.Contains(got, entry) {
						t.Errorf("with %q the command lost %q", options, entry)
					}
				}
				if slices.Contains(got, "RING_RANK=9") || slices.ContainsFunc(got, func(entry string) bool { return strings.HasPrefix(entry, "RING_PROGRAM=") }) {
					t.Errorf("with %q the command got a stale RING_RANK, or RING_PROGRAM", options)
				}
			}
		})
	}
}
