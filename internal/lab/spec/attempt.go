//go:build linux

package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/grade"
)

// An attempt is one submission's try at one check.
type attempt struct {
	spec       *Spec
	check      *check
	submission grade.Submission

	ending ending
	trace  []byte        // of the last run
	stall  time.Duration // the longest of any run
	fault  error         // of the lab's
}

// judgeTime is how long a check's own programs may take.
const judgeTime = 2 * time.Minute

// make plays the check from its start.
func (a *attempt) make(ctx context.Context) (grade.Attempt, error) {
	a.trace, a.stall, a.fault = nil, 0, nil
	own := commands{
		"points": func(*testscript.TestScript, bool, []string) {}, // lint has read it
		"run": func(ts *testscript.TestScript, negated bool, args []string) {
			ts.Check(a.run(ctx, ts, negated, args))
		},
	}
	var err error
	a.ending, err = a.spec.play(a.check.archive, a.submission.Scratch, own, 2*a.check.runTime+judgeTime)
	if strings.HasPrefix(a.ending.reason, "test timed out") {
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
	if err != nil {
		a.fault = err
		return err
	}
	var stderr strings.Builder
	result, status, err := t.Run(ctx, ts.Stdout(), &stderr)
	fmt.Fprint(ts.Stderr(), stderr.String())
	if _, isTooLarge := errors.AsType[lab.FolderError](err); isTooLarge {
		return err
	}
	if err == nil {
		a.stall = max(a.stall, result.Starvation.LongestStall)
		a.trace, err = os.ReadFile(ts.MkAbs(filepath.Join(outFolder, traceFile)))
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
	case status == 0 && negated:
		return errors.New("the run succeeded, but should have failed")
	case status != 0 && !negated:
		return errors.New(whyRunFailed(stderr.String()))
	default:
		return nil
	}
}

// whyRunFailed gives the last complaint of a host, after the lab's first and last notes.
func whyRunFailed(stderr string) string {
	var notes []string
	complaint := ""
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if words, isNote := strings.CutPrefix(line, "ringlab: "); isNote {
			notes = append(notes, words)
		} else if !strings.Contains(line, ": hint: ") {
			complaint = ", after " + text.Excerpt(line)
		}
	}
	if len(notes) > 2 {
		notes = slices.Delete(notes, 1, len(notes)-1)
	}
	return strings.Join(notes, "; ") + complaint
}

func (a *attempt) verdict() grade.Check {
	c := grade.Check{
		Level: grade.Required, Name: a.check.name, Result: grade.Pass, Expected: a.check.expectation(),
		Score: &grade.Score{Points: a.check.points, Possible: a.check.points},
	}
	if a.ending.failed {
		c.Result, c.Points = grade.Fail, 0
		c.Seen = grade.BlameCRLF(a.submission.Folder, a.ending.log) + a.whyFailed()
	}
	return c
}

// whyFailed lets a judge that failed speak for itself, with the last line that it printed.
func (a *attempt) whyFailed() string {
	reason := a.ending.reason
	if strings.HasPrefix(reason, "unexpected command") {
		said := cmp.Or(a.ending.lastOutput, reason)
		reason = said[strings.LastIndexByte(said, '\n')+1:]
	}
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
