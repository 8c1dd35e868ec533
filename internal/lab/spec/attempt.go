//go:build linux

package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/grade"
	"ringcat/internal/lab/trial"
)

// An attempt is one submission's try at one check.
type attempt struct {
	spec       *Spec
	check      *check
	submission grade.Submission

	ending        ending
	isJudgeBroken bool
	trace         []byte        // of the last run
	stall         time.Duration // the longest of any run
	fault         error         // of the lab's
}

// judgeTime is how long a check's own programs may take.
const judgeTime = 2 * time.Minute

// make plays the check from its start.
func (a *attempt) make(ctx context.Context) (grade.Attempt, error) {
	a.trace, a.stall, a.fault, a.isJudgeBroken = nil, 0, nil, false
	own := commands{
		"points": func(*testscript.TestScript, bool, []string) {}, // lint has read it
		"run": func(ts *testscript.TestScript, negated bool, args []string) {
			ts.Check(a.run(ctx, ts, negated, args))
		},
		executeCommand: func(ts *testscript.TestScript, negated bool, args []string) {
			ts.Check(a.execute(ts, negated, args))
		},
	}
	var err error
	a.ending, err = a.spec.play(a.check.archive, a.submission.Scratch, own, 2*a.check.runTime+judgeTime)
	if a.ending.timedOut {
		a.fault = errors.New("the check's own program did not end")
	}
	if a.fault != nil {
		err = a.check.faultAt(a.ending.line, "%v", a.fault)
	}
	return grade.Attempt{Succeeded: err == nil && !a.ending.failed, Stall: a.stall}, cmp.Or(ctx.Err(), err)
}

// run carries out a run line. An error is why the line fails. Neither a fault of
// the lab nor one of its limits is the failure that "! run" asks for.
func (a *attempt) run(ctx context.Context, ts *testscript.TestScript, negated bool, args []string) error {
	t, err := a.spec.newTrial(ts, args, a.submission.Folder, a.submission.Hidden)
	if err == nil {
		err = t.Plan.Sandbox.VetProgram(t.Plan.Command[0])
	}
	if err != nil {
		a.fault = err
		return err
	}
	result, err := t.Run(ctx, ts.Stdout(), ts.Stderr())
	if _, isTooLarge := errors.AsType[lab.FolderError](err); isTooLarge {
		return err
	}
	if err == nil {
		a.stall = max(a.stall, result.Starvation.LongestStall)
		a.trace, err = os.ReadFile(ts.MkAbs(filepath.Join(outFolder, trial.TraceName)))
	}
	switch {
	case err != nil:
		a.fault = err
		return err
	case result.Runaway:
		return errors.New("it was cut off, because " + result.Stopped)
	case result.Wire.Incomplete != "":
		a.fault = errors.New("the lab missed some messages: " + result.Wire.Incomplete)
		return a.fault
	case len(t.Failures(result)) == 0 && negated:
		return errors.New("the run succeeded, but should have failed")
	case len(t.Failures(result)) > 0 && !negated:
		return errors.New(whyRunFailed(t, result))
	default:
		return nil
	}
}

// whyRunFailed gives the failures of a run, and the last complaint of any host.
func whyRunFailed(t *trial.Trial, result *lab.Result) string {
	const mostShown = 3
	failures := t.Failures(result)
	if len(failures) > mostShown {
		between := fmt.Sprintf("%d more failures", len(failures)-2)
		failures = []string{failures[0], between, failures[len(failures)-1]}
	}
	why := strings.Join(failures, "; ")
	for _, line := range slices.Backward(result.Printed) {
		if line.What == lab.Stderr && strings.TrimSpace(line.Text) != "" && !strings.Contains(line.Text, ": hint: ") {
			return why + ", after " + text.Excerpt(strings.TrimSpace(lab.NamesOf(t.Plan.Hosts).Event(line)))
		}
	}
	return why
}

// executeCommand takes the place of testscript's exec, which does not tell how a program failed.
const executeCommand = "execute"

// execute runs a program of the check's own. One that fails speaks for itself, with
// the last line of each of its streams. One that did not start or was killed has judged nothing.
// One that broke may have met either a bug of its own or the submission's odd output.
func (a *attempt) execute(ts *testscript.TestScript, negated bool, args []string) error {
	err := ts.Exec(args[0], args[1:]...)
	exit, hasStarted := errors.AsType[*exec.ExitError](err)
	if err != nil && (!hasStarted || !exit.Exited()) {
		a.fault = fmt.Errorf("%s gave no verdict: %w", args[0], err)
		return a.fault
	}
	complaint := strings.TrimSpace(ts.ReadFile("stderr"))
	lastLines := []string{text.LastLine(ts.ReadFile("stdout")), text.LastLine(complaint)}
	said := strings.Join(slices.DeleteFunc(lastLines, func(line string) bool { return line == "" }), "; ")
	switch failed := err != nil; {
	case failed && exit.ExitCode() > 1, showsBug(complaint):
		a.isJudgeBroken = true
		return errors.New("the judge broke: " + cmp.Or(said, fmt.Sprint(args[0], " ended with ", err)))
	case failed == negated:
		return nil
	case negated:
		return errors.New(cmp.Or(said, args[0]+" ended with status 0, but should have failed"))
	default:
		return errors.New(cmp.Or(said, args[0]+" ended with status 1"))
	}
}

// bugReport matches a traceback of Python's, and sh's complaint of a missing command. Either may come with status 1.
var bugReport = regexp.MustCompile(`(?m)^ *File ".*", line \d+|\d: .*: (command )?not found$`)

// showsBug takes a failed assert for a verdict.
func showsBug(complaint string) bool {
	return bugReport.MatchString(complaint) && !strings.Contains(complaint, "\nAssertionError")
}

func (a *attempt) verdict() grade.Check {
	c := grade.Check{
		Level: grade.Required, Name: a.check.name, Result: grade.Pass, Expected: a.check.expectation(),
		Score: &grade.Score{Points: a.check.points, Possible: a.check.points},
	}
	if a.ending.failed {
		c.Result, c.Points = grade.Fail, 0
		c.Seen = grade.BlameEditor(a.submission.Folder, a.ending.log) + a.whyFailed()
	}
	if a.isJudgeBroken {
		c.Result = grade.Review
	}
	return c
}

func (a *attempt) whyFailed() string {
	reason := a.ending.reason
	const mostBytes = 300
	if len(reason) > mostBytes {
		reason = reason[:mostBytes] + "..."
	}
	return fmt.Sprintf("%s (%s:%d)", reason, filepath.Base(a.check.file), a.ending.line)
}

func (a *attempt) evidence() grade.Run {
	var log strings.Builder
	for line := range strings.Lines(a.ending.log) {
		fmt.Fprintln(&log, lab.Printable(strings.TrimSuffix(line, "\n")))
	}
	return grade.Run{Name: a.check.name, Log: log.String(), Trace: a.trace}
}
