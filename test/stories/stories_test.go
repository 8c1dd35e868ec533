// Package stories runs testdata/script against the real programs.
//
// A story has ringcat, ringctl and homework4.sh on its PATH, the checkout in
// $ROOT, ports of its own in $P0 to $P9, and these commands:
//
//	status N COMMAND...   run a command and want exactly that exit status
//	await REGEXP FILE     wait until the file matches
//	need PROGRAM...       skip the story without these, or "namespaces" (in CI, fail)
//	nodes NAME...         write a nodes file that puts them on $P0, $P1, ...
//	expand FILE...        replace $VARIABLES in files
//
// Every story must leave $TMPDIR empty.
package stories

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ringcat/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestStories(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(rig.Root(), "testdata", "script"),
		RequireExplicitExec: true,
		Setup:               setup,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "await": await, "need": need, "nodes": nodes, "expand": expand,
		},
	})
}

type testKey struct{}

func setup(env *testscript.Env) error {
	first, release := rig.ClaimPorts(env.T())
	env.Defer(release)
	for i := range 10 {
		env.Setenv(fmt.Sprint("P", i), strconv.Itoa(first+i))
	}
	env.Setenv("ROOT", rig.Root())
	env.Setenv("XDG_CONFIG_HOME", filepath.Join(env.WorkDir, ".config"))
	env.Setenv("PATH", strings.Join([]string{rig.Bin(""), rig.Root(), env.Getenv("PATH")}, ":"))
	env.Values[testKey{}] = env.T()
	env.Defer(func() {
		if left, _ := filepath.Glob(filepath.Join(env.Getenv("TMPDIR"), "*")); len(left) > 0 {
			env.T().Fatal("temporary files were left: ", left)
		}
	})
	return nil
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("status %d, want %s", got, args[0])
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	var content []byte
	if !rig.Eventually(func() bool {
		content, _ = os.ReadFile(ts.MkAbs(args[1]))
		return pattern.Match(content)
	}) {
		ts.Fatalf("%s never matched %q; it holds:\n%s", args[1], args[0], content)
	}
}

func need(ts *testscript.TestScript, _ bool, args []string) {
	t := ts.Value(testKey{}).(testscript.T)
	for _, what := range args {
		if what == "namespaces" {
			rig.NeedNamespaces(t)
		} else {
			rig.Need(t, what)
		}
	}
}

func nodes(ts *testscript.TestScript, _ bool, names []string) {
	first, err := strconv.Atoi(ts.Getenv("P0"))
	ts.Check(err)
	var file strings.Builder
	for i, name := range names {
		fmt.Fprintf(&file, "%s 127.0.0.1:%d\n", name, first+i)
	}
	ts.Check(os.WriteFile(ts.MkAbs("nodes"), []byte(file.String()), 0o644))
}

func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o644))
	}
}
