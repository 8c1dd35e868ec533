//go:build linux

package spec

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

type commands = map[string]func(ts *testscript.TestScript, negated bool, args []string)

// An ending is how a script ended.
type ending struct {
	failed, skipped bool
	log             string // each line that was run, and its output
	line            int    // where it failed
	reason          string // and why
	lastOutput      string // the stderr of the last program, or else its stdout
}

// play runs a script on testscript, in a new folder under scratch.
func (s *Spec) play(script *txtar.Archive, scratch string, own commands, limit time.Duration) (ending, error) {
	root, err := os.MkdirTemp(scratch, "ringlab-check-")
	if err != nil {
		return ending{}, err
	}
	defer os.RemoveAll(root)
	file := filepath.Join(root, "check"+extension)
	err = os.WriteFile(file, txtar.Format(script), 0o600)
	if err != nil {
		return ending{}, err
	}
	var t tester
	params := testscript.Params{
		Files: []string{file}, WorkdirRoot: root, Cmds: t.watch(own), Deadline: time.Now().Add(limit),
		Setup: func(env *testscript.Env) error {
			env.Setenv("SPEC", s.dir)
			env.Defer(t.keepOutput)
			return nil
		},
	}
	done := make(chan struct{})
	go func() { // a script that fails ends its goroutine, as a test does
		defer close(done)
		testscript.RunT(&t, params)
	}()
	<-done
	return t.ending(file)
}

// A tester stands in for the testing.T that testscript reports to.
type tester struct {
	failed, skipped bool
	log             strings.Builder
	script          *testscript.TestScript // nil until one of our commands has run
	lastOutput      string
}

// watch wraps our commands, since only a command is given the script's state.
func (t *tester) watch(own commands) commands {
	wrapped := commands{}
	for name, command := range own {
		wrapped[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			t.script = ts
			command(ts, negated, args)
		}
	}
	return wrapped
}

// keepOutput must be called before the script has ended, when testscript forgets it.
func (t *tester) keepOutput() {
	if t.script != nil {
		t.lastOutput = cmp.Or(strings.TrimSpace(t.script.ReadFile("stderr")), strings.TrimSpace(t.script.ReadFile("stdout")))
	}
}

func (t *tester) Parallel()                          {}
func (t *tester) Verbose() bool                      { return true }
func (t *tester) Run(_ string, f func(testscript.T)) { f(t) }
func (t *tester) Log(args ...any)                    { fmt.Fprint(&t.log, args...) }

func (t *tester) Skip(...any) {
	t.skipped = true
	runtime.Goexit()
}

func (t *tester) Fatal(args ...any) {
	t.Log(args...)
	t.FailNow()
}

func (t *tester) FailNow() {
	t.failed = true
	runtime.Goexit()
}

// ending reads the log. Only testscript can have written the file's name there,
// since a submission never learns it.
func (t *tester) ending(file string) (ending, error) {
	_, log, _ := strings.Cut(t.log.String(), "\n\n") // the environment comes first
	e := ending{failed: t.failed, skipped: t.skipped, lastOutput: t.lastOutput, log: strings.ReplaceAll(log, file+":", "line ")}
	if !t.failed {
		return e, nil
	}
	_, failure, _ := strings.Cut(log, "FAIL: "+file+":")
	number, reason, _ := strings.Cut(failure, ": ")
	e.line, _ = strconv.Atoi(number) // it is 0 if the script never began
	if e.line == 0 {
		return e, fmt.Errorf("cannot set up a check: %s", strings.TrimSpace(t.log.String()))
	}
	e.reason = strings.ReplaceAll(strings.TrimSpace(reason), "$WORK/", "")
	return e, nil
}
