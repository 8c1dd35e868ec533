//go:build linux

package grade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ringcat/internal/common/files"
	"ringcat/internal/common/text"
	"ringcat/internal/lab"
)

// A Class is some folders to grade, and where their grades go.
type Class struct {
	Assignment Assignment
	Folders    []string
	Only       []string // as in Submission
	Jobs       int      // how many folders are graded at a time
	Replay     []string // the words of a command that grades in the same way, less the folder

	CSV, JSON bool // at most one; with neither, the grades are text
	Out       io.Writer
	Logs      io.Writer // takes every run's log
	ReportDir string    // or "" for no reports
	JUnitFile string    // or "" for none
	// Note tells of each fault of the lab.
	Note func(message string)

	scratch string
}

// An outcome is a folder's grade, and what went wrong in making it or its report.
type outcome struct {
	grade *Grade
	fault error
}

// Grade prints the folders' grades in order, and gives the worst result. A fault
// of the lab makes that Error, but stops no other folder. So does the end of
// ctx, for each folder that is not finished.
func (c *Class) Grade(ctx context.Context) (worst Result, err error) {
	outline := c.Assignment.Outline()
	err = c.prepare(outline)
	if err != nil {
		return Error, err
	}
	c.scratch, err = files.MakeScratch()
	if err != nil {
		return Error, err
	}
	defer os.RemoveAll(c.scratch)
	if c.JUnitFile == "" {
		_, worst, err = c.gradeAll(ctx, outline)
		return worst, err
	}
	junit, err := os.Create(c.JUnitFile)
	if err != nil {
		return Error, err
	}
	grades, worst, err := c.gradeAll(ctx, outline)
	return worst, errors.Join(err, writeJUnit(junit, grades, outline), junit.Close())
}

// prepare finds what would go wrong for every folder.
func (c *Class) prepare(o Outline) error {
	if len(c.Folders) == 0 {
		return errors.New("name a folder to grade")
	}
	if c.Jobs < 1 {
		return errors.New("--jobs must be at least 1")
	}
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.Checks, o.Runs, o.Levels))))
	for _, name := range c.Only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no check %s\nhint: choose from %s", text.Excerpt(name), strings.Join(names, ", "))
		}
	}
	if c.ReportDir != "" {
		return os.MkdirAll(c.ReportDir, 0o777)
	}
	return nil
}

func (c *Class) gradeAll(ctx context.Context, o Outline) (grades []*Grade, worst Result, err error) {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := c.start(ctx, &workers, o)

	worst = Pass
	header := ""
	if c.CSV {
		header = o.csvHeader()
	}
	for _, next := range outcomes {
		done := <-next
		g := done.grade
		if done.fault != nil {
			c.Note(g.Folder + ": " + done.fault.Error())
			worst = Error
		}
		for _, r := range g.Runs {
			fmt.Fprintf(c.Logs, "=== %s: %s\n%s\n", g.Folder, r.Name, r.Log)
		}
		g.Runs = nil // they can be large
		_, err = io.WriteString(c.Out, header+c.format(g, o))
		if err != nil {
			return grades, Error, err
		}
		header = ""
		grades, worst = append(grades, g), worse(worst, g.Result)
	}
	return grades, worst, nil
}

// start sets the workers going. Each folder's outcome comes on a channel of its own.
func (c *Class) start(ctx context.Context, workers *sync.WaitGroup, o Outline) []chan outcome {
	machine := newMachine()
	workers.Go(func() { machine.watch(ctx) })
	queue := make(chan int, len(c.Folders))
	outcomes := make([]chan outcome, len(c.Folders))
	reports, reportFaults := make([]string, len(c.Folders)), make([]error, len(c.Folders))
	for i, folder := range c.Folders {
		queue <- i
		outcomes[i] = make(chan outcome, 1)
		if c.ReportDir != "" {
			reports[i], reportFaults[i] = claimReport(c.ReportDir, folder)
		}
	}
	close(queue)
	for range min(c.Jobs, len(c.Folders)) {
		workers.Go(func() {
			for i := range queue {
				g, fault := c.gradeOne(ctx, machine, c.Folders[i])
				fault = cmp.Or(fault, reportFaults[i])
				if c.ReportDir != "" && fault == nil {
					fault = g.writeReport(reports[i], o, c.Only)
				}
				outcomes[i] <- outcome{g, fault}
			}
		})
	}
	return outcomes
}

// gradeOne gives a grade even with an error.
func (c *Class) gradeOne(ctx context.Context, machine *Machine, folder string) (*Grade, error) {
	var g *Grade
	resolved, err := Resolve(folder)
	if err == nil && ctx.Err() == nil {
		g, err = c.Assignment.Grade(ctx, machine, Submission{Folder: resolved, Only: c.Only, Scratch: c.scratch, Hidden: c.hiddenFrom(resolved)})
	}
	if g == nil && ctx.Err() != nil {
		err = errors.New("the grading was interrupted")
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		g = &Grade{Result: Error, Error: text.Printable(cause), Checks: []Check{}}
	}
	g.Folder = text.Printable(folder)
	for i, check := range g.Checks {
		if !check.Passed {
			g.Checks[i].Replay = replayCommand(c.Replay, cmp.Or(check.Scenario, check.Name), folder)
		}
	}
	return g, err
}

// hiddenFrom leaves out another submission that holds the folder, or is a part of it.
func (c *Class) hiddenFrom(folder string) []string {
	var hidden []string
	for i, path := range append([]string{c.scratch, c.ReportDir}, c.Folders...) {
		isSubmission := i >= 2
		other, err := Resolve(path)
		if err == nil && !lab.IsWithin(folder, other) && (!isSubmission || !lab.IsWithin(other, folder)) {
			hidden = append(hidden, other)
		}
	}
	return hidden
}

// Resolve gives the absolute path of a folder, without links.
func Resolve(folder string) (string, error) {
	info, err := os.Stat(folder)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder\nhint: unpack an archive into a folder of its own", text.Printable(folder))
	}
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (c *Class) format(g *Grade, o Outline) string {
	switch {
	case c.CSV:
		return g.csv(o)
	case c.JSON:
		return g.json()
	default:
		return g.text()
	}
}
