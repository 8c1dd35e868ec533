//go:build linux

package spec

import (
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
	timedOut        bool
	log             string // each line that was run, and its output
	line            int    // where it failed
	reason          string // and why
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
	began := time.Now()
	params := testscript.Params{
		Files: []string{file}, WorkdirRoot: root, Cmds: own,
		Deadline: began.Add(limit + limit/8), // testscript stops a program with a tenth of the time left
		Setup: func(env *testscript.Env) error {
			env.Setenv("SPEC", s.dir)
			return nil
		},
	}
	done := make(chan struct{})
	go func() { // a script that fails ends its goroutine, as a test does
		defer close(done)
		testscript.RunT(&t, params)
	}()
	<-done
	end, err := t.ending(file)
	end.timedOut = end.failed && time.Since(began) > limit
	return end, err
}

// A tester stands in for the testing.T that testscript reports to.
type tester struct {
	failed, skipped bool
	log             strings.Builder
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
	e := ending{failed: t.failed, skipped: t.skipped, log: strings.ReplaceAll(log, file+":", "line ")}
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
