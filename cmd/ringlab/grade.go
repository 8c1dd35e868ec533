//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/lab/grade"
)

var gradeVerb = &verb{
	name: "grade", operands: "[OPTION...] FOLDER...",
	summary: "Try the script in each folder against the assignment",
	define: func(flags *pflag.FlagSet) action {
		var b batch
		patience := arg.Seconds(10 * time.Second)
		flags.StringVar(&b.grader.Command, "command", "./homework4.sh", "type this `CMD` on each host")
		flags.BoolVar(&b.json, "json", false, "print every check, as a line of JSON for each folder")
		flags.BoolVar(&b.csv, "csv", false, "print a table with a row for each folder")
		flags.StringVar(&b.reportDir, "report", "", "write each run's output and diagram in `DIR`")
		flags.StringArrayVar(&b.grader.Tools, "tools", nil, "show the scripts this `DIR`, read-only and first on PATH")
		flags.Var(&patience, "timeout", "end a run in which nothing new happens for `S` seconds")
		flags.Uint64Var(&b.grader.Seed, "seed", 1, "choose the rings' numbers and ports by this `N`")
		flags.IntVar(&b.jobs, "jobs", 4*runtime.NumCPU(), "grade `N` folders at a time")
		return func(folders []string) (int, error) {
			b.folders, b.grader.Patience = folders, time.Duration(patience)
			err := b.validate()
			if err != nil {
				return 0, err
			}
			return untilSignal(b.run)
		}
	},
}

// A batch is one call of ringlab grade.
type batch struct {
	grader    grade.Grader
	folders   []string
	json, csv bool
	reportDir string
	jobs      int
}

func (b *batch) validate() error {
	switch {
	case len(b.folders) == 0:
		return errors.New("name a folder to grade")
	case b.json && b.csv:
		return errors.New("choose either --json or --csv")
	case b.jobs < 1:
		return errors.New("--jobs must be at least 1")
	case b.grader.Patience == 0 || b.grader.Patience > time.Hour:
		return errors.New("--timeout must be more than 0, and at most an hour")
	}
	for _, folder := range slices.Concat(b.folders, b.grader.Tools) {
		info, err := os.Stat(folder)
		if err != nil {
			return errors.New(text.Printable(err.Error()))
		}
		if !info.IsDir() {
			return fmt.Errorf("%s is not a folder\nhint: unpack each submission into a folder of its own", text.Printable(folder))
		}
	}
	for i, tools := range b.grader.Tools {
		absolute, err := filepath.Abs(tools)
		if err != nil {
			return err
		}
		b.grader.Tools[i] = absolute
	}
	if b.reportDir != "" {
		return os.MkdirAll(b.reportDir, 0o777)
	}
	return nil
}

// An outcome is a folder's grade, ready to print.
type outcome struct {
	text   string
	passed bool
	err    error
}

// run grades several folders at a time, and prints their grades in order.
func (b *batch) run(ctx context.Context) (int, error) {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	queue := make(chan int, len(b.folders))
	outcomes := make([]chan outcome, len(b.folders))
	for i := range b.folders {
		queue <- i
		outcomes[i] = make(chan outcome, 1)
	}
	close(queue)
	reports := reportNames(b.folders)
	for range min(b.jobs, len(b.folders)) {
		workers.Go(func() {
			for i := range queue {
				outcomes[i] <- b.gradeOne(ctx, b.folders[i], reports[i])
			}
		})
	}

	status := 0
	for i := range b.folders {
		o := <-outcomes[i]
		if o.err != nil {
			return 0, o.err
		}
		if b.csv && i == 0 {
			o.text = grade.CSVHeader() + o.text
		}
		_, err := fmt.Print(o.text)
		if err != nil {
			return 0, err
		}
		if !o.passed {
			status = 1
		}
	}
	return status, nil
}

func (b *batch) gradeOne(ctx context.Context, folder, reportName string) outcome {
	if ctx.Err() != nil {
		return outcome{err: ctx.Err()}
	}
	g, err := b.grader.Grade(ctx, folder)
	if err == nil && b.reportDir != "" {
		err = g.WriteReport(filepath.Join(b.reportDir, reportName))
	}
	switch {
	case err != nil:
		return outcome{err: err}
	case b.json:
		return outcome{text: g.JSON(), passed: g.Passed}
	case b.csv:
		return outcome{text: g.CSV(), passed: g.Passed}
	default:
		return outcome{text: g.Text(), passed: g.Passed}
	}
}

// reportNames names each folder's report after the folder. A name that is taken gets a number.
func reportNames(folders []string) []string {
	var names []string
	for _, folder := range folders {
		absolute, _ := filepath.Abs(folder) // Grade reports a failure
		base := strings.ReplaceAll(text.Printable(filepath.Base(absolute)), `\`, "_")
		name := base
		for number := 2; slices.Contains(names, name); number++ {
			name = fmt.Sprint(base, "-", number)
		}
		names = append(names, name)
	}
	return names
}
