//go:build linux

package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ringcat/internal/lab/grade"
	"ringcat/test/rig"
)

func TestFaultySpecIsRefusedWithItsLine(t *testing.T) {
	t.Parallel()
	const nodes = "\n-- nodes --\nh1\nh2"
	faults := map[string]string{
		"run true\nstdot x" + nodes:                       `:2: no command "stdot"`,
		"# Why.\n\nrun --los 0.2 true" + nodes:            ":3: unknown flag: --los",
		"run --loss 7 true" + nodes:                       ":1: --loss",
		"run --crash h3@1 true" + nodes:                   ":1: --crash",
		"run --out here true" + nodes:                     ":1: run takes no --out",
		"run --tools $SPEC true" + nodes:                  ":1: --tools would show the whole spec",
		"run --timeout 5" + nodes:                         ":1: name a command",
		"run true":                                        ":1: open nodes: no such file",
		"run true\n-- nodes --\nh1\nh1":                   ":1: nodes:2: ",
		"run true" + nodes + "\n-- nodes -- ":             ":5: nodes clashes", // so a space after the -- does no harm
		"points 3" + nodes:                                ":1: no line starts the submission",
		"points 1,5\nrun true" + nodes:                    `:1: "1,5" is no number of points`,
		"points -1\nrun true" + nodes:                     `:1: "-1" is no number of points`,
		"points 1\nrun true\npoints 2" + nodes:            ":3: a check has one points line",
		"run true\nstdout '('" + nodes:                    ":2: error parsing regexp",
		"run true\nstdout 'x" + nodes:                     ":2: unterminated quoted",
		"run true\nstdout \"a b\"" + nodes:                ":2: usage: stdout",
		"run true\nstdout \"a\"" + nodes:                  ":2: double quotes would be",
		"run true\nstdout -count=0 x" + nodes:             ":2: -count takes a number",
		"run true\n! points 1" + nodes:                    ":2: ! cannot come before points",
		"[short] run true" + nodes:                        ":1: no condition [short]",
		"run true\nexec no-such-judge" + nodes:            `:2: there is no program "no-such-judge"`,
		"run true\nexec sh judge.sh" + nodes:              ":2: the check has no file judge.sh",
		"run true\nexec ./j" + nodes + "\n-- j --":        ":2: ./j is not executable",
		"run true\nexec out/h1/files/x" + nodes:           ":2: this would run a submission's file",
		"run true\nexec sh out/h1/files/x.sh" + nodes:     ":2: this would run a submission's file",
		"run true\ncmp out/h1/stdout expected" + nodes:    ":2: the check has no file expected",
		"run true\ngrep x out/h3/stdout" + nodes:          ":2: the check has no file out/h3/stdout",
		"run true\ngrep x out/h1/stdot" + nodes:           ":2: the check has no file out/h1/stdot",
		"stdout x\nrun true" + nodes:                      ":1: nothing has printed yet",
		"run ./main <input" + nodes:                       ":1: a line of a check is not sh",
		"run true\nexec cat nodes | grep h" + nodes:       ":2: a line of a check is not sh",
		"run main.py" + nodes:                             `:1: the sandbox has no program "main.py"`,
		"run /home/me/python main" + nodes:                `:1: the sandbox has no program "/home/me/python"`,
		"run sh $SPEC/driver.sh" + nodes:                  ":1: the submission cannot see $SPEC",
		"run cat $WORK/nodes" + nodes:                     ":1: the submission cannot see $SPEC or $WORK",
		"run --late h2@70 true" + nodes:                   ":1: a host would start after the time-out of 60 s",
		"run true" + nodes + "\n-- ../x --":               ":5: ../x is not a plain name",
		"run true" + nodes + "\n-- nodes --":              ":5: nodes clashes",
		"run true" + nodes + "\n-- port --\nhttp":         `:1: the file port: port "http" is not`,
		"run true" + nodes + "\n-- out/x --":              ":5: out/x would be replaced",
		"run true" + nodes + "\n-- given/port --\n50001 ": ":5: port is always given",
	}
	for script, message := range faults {
		dir := t.TempDir()
		rig.Write(t, dir, "a.txtar", "run true"+nodes)
		rig.Write(t, dir, "b.txtar", script)
		p := ringlab(t, dir, 2, "grade", "--spec", ".", "--csv", t.TempDir())
		want(t, "grades", p.Out(), "")
		wantIn(t, p.Notes(), "ringlab: b.txtar"+message)
	}
	wantIn(t, ringlab(t, t.TempDir(), 2, "grade", "--spec", ".", "/").Notes(), "has no checks")
}

// faultyRow matches a row of an example's table: a faulty solution, and the check that catches it.
var faultyRow = regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|.*\\| `([a-z]+)` \\|$")

func TestExampleAssignments(t *testing.T) {
	t.Parallel()
	rig.NeedNamespaces(t)
	rig.Need(t, python)
	// What each faulty solution is told, which shows that it fails for its own mistake.
	told := map[string]string{
		"once": "still running", "no-relay": "still running: g1, g3, g4", "peeks": "no datagram had brought it",
		"no-max": "but its clock should be", "unstamped": "but the network saw",
		"own-lock-only": "was inside", "first-lock-only": "still running: m2, m3, m4",
	}
	all := together{t: t}
	defer all.group.Wait()
	for _, name := range []string{"gossip", "lamport", "mutex"} {
		dir := filepath.Join(rig.Root(), "examples", name)
		all.run(name, func(t *testing.T) {
			g := gradeExample(t, dir, "solution")
			if !g.Passed || g.Points != g.Possible {
				t.Errorf("the solution gets %+v", g)
			}
		})
		rows := faultyRow.FindAllStringSubmatch(rig.Read(t, dir, "README.md"), -1)
		faulty, err := os.ReadDir(filepath.Join(dir, "faulty"))
		if err != nil || len(faulty) != len(rows) {
			t.Errorf("%s describes %d of %d faulty solutions: %v", name, len(rows), len(faulty), err)
		}
		for _, row := range rows {
			solution, check := row[1], row[2]
			all.run(name+" "+solution, func(t *testing.T) {
				names, seen := failures(gradeExample(t, dir, "faulty/"+solution, "--only", check), grade.Required)
				want(t, "failed checks", names, check)
				if told[solution] == "" || !strings.Contains(seen, told[solution]) {
					t.Errorf("it is told %q", seen)
				}
			})
		}
	}
}

// gradeExample builds a solution in Go outside the checkout.
func gradeExample(t *testing.T, dir, solution string, options ...string) grade.Grade {
	folder := filepath.Join(dir, solution)
	if sources, _ := filepath.Glob(filepath.Join(folder, "*.go")); len(sources) > 0 {
		built := t.TempDir()
		build := []string{"env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-o", filepath.Join(built, "mutex"), "main.go", "lock.go"}
		wantStatus(t, rig.Start(t, folder, build...), 0)
		folder = built
	}
	return gradeOf(t, start(t, dir, slices.Concat([]string{"grade", "--json", "--spec", "spec", "--tools", rig.Bin(""), folder}, options)...))
}
