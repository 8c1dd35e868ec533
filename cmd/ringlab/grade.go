//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/lab/grade"
	"ringcat/internal/lab/grade/homework"
)

var gradeVerb = &cli.Verb{
	Name: "grade", Operands: "FOLDER...",
	Summary: "Try the program in each folder against an assignment",
	Define: func(c *cli.Call) cli.Action {
		g := newGradeFlags(c.Flags)
		return func(folders []string) error {
			class, err := g.class(folders)
			if err != nil {
				return err
			}
			class.Out, class.Note = c.Stdout, c.Note
			if g.verbose {
				class.Logs = c.Stderr
			}
			return untilSignal(func(ctx context.Context) error {
				worst, err := class.Grade(ctx)
				return exit(gradeStatus[worst], err)
			})
		}
	},
}

var gradeStatus = map[grade.Result]int{grade.Pass: 0, grade.Review: 1, grade.Fail: 1, grade.Error: 2}

// gradeFlags are the options of ringlab grade.
type gradeFlags struct {
	set                 *pflag.FlagSet
	command             string
	tools               []string
	timeout             arg.Seconds
	seed                uint64
	only, report, junit string
	csv, json, verbose  bool
	jobs                int
}

func newGradeFlags(set *pflag.FlagSet) *gradeFlags {
	g := &gradeFlags{set: set, timeout: arg.Seconds(10 * time.Second)}
	set.StringVar(&g.command, "command", "./homework4.sh", "type this `CMD` on each host")
	set.Var(&g.timeout, "timeout", "end a run in which nothing new happens for `S` seconds")
	set.StringArrayVar(&g.tools, "tools", nil, "show the programs this `DIR`, read-only and first on PATH")
	set.Uint64Var(&g.seed, "seed", 1, "make every random choice by this `N`")
	set.StringVar(&g.only, "only", "", "grade only this `CHECK` or scenario")
	set.BoolVarP(&g.verbose, "verbose", "v", false, "show what happened in each run, on stderr")
	set.BoolVar(&g.csv, "csv", false, "print a table with a row for each folder")
	set.BoolVar(&g.json, "json", false, "print every check, as a line of JSON for each folder")
	set.StringVar(&g.junit, "junit", "", "write a test case for each folder and check to `FILE`")
	set.StringVar(&g.report, "report", "", "write each run's output and diagram in `DIR`")
	set.IntVar(&g.jobs, "jobs", 8*runtime.NumCPU(), "grade at most `N` folders at a time")
	return g
}

func (g *gradeFlags) class(folders []string) (*grade.Class, error) {
	switch {
	case len(folders) == 0:
		return nil, errors.New("name a folder to grade")
	case g.json && g.csv:
		return nil, errors.New("choose either --json or --csv")
	case g.jobs < 1:
		return nil, errors.New("--jobs must be at least 1")
	case g.timeout == 0 || time.Duration(g.timeout) > time.Hour:
		return nil, errors.New("--timeout must be more than 0, and at most an hour")
	}
	class := &grade.Class{Folders: folders, Only: g.only, Jobs: g.jobs, Replay: g.replay(), ReportDir: g.report, JUnitFile: g.junit}
	if g.csv {
		class.Format = grade.CSV
	}
	if g.json {
		class.Format = grade.JSON
	}
	var err error
	class.Assignment, err = g.assignment()
	return class, err
}

func (g *gradeFlags) assignment() (grade.Assignment, error) {
	var tools []string
	for _, folder := range g.tools {
		resolved, err := grade.Resolve(folder)
		if err != nil {
			return nil, err
		}
		tools = append(tools, resolved)
	}
	return homework.Assignment{Command: g.command, Tools: tools, Patience: time.Duration(g.timeout), Seed: g.seed}, nil
}

// replay is this command, with only the options that can change a verdict.
func (g *gradeFlags) replay() []string {
	words := []string{os.Args[0], "grade"}
	for _, name := range []string{"spec", "command", "timeout", "seed"} {
		if g.set.Changed(name) {
			words = append(words, "--"+name, g.set.Lookup(name).Value.String())
		}
	}
	for _, folder := range g.tools {
		words = append(words, "--tools", folder)
	}
	return words
}
