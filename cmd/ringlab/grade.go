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
	"ringcat/internal/lab/spec"
)

var gradeVerb = &cli.Verb{
	Name: "grade", Operands: "FOLDER...",
	Summary: "Try the program in each folder against an assignment",
	Details: "Without --spec, the assignment is the election of a coordinator. See ringlab-grade(1).",
	Example: "ringlab grade --spec spec --csv submissions/*/ >marks.csv",
	Define: func(c *cli.Call) cli.Action {
		g := newGradeFlags(c.Flags)
		return func(folders []string) error {
			class, err := g.finish(c, folders)
			if err != nil {
				return err
			}
			return untilSignal(func(ctx context.Context) error {
				worst, err := class.Grade(ctx)
				return exit(gradeStatus[worst], err)
			})
		}
	},
}

var gradeStatus = map[grade.Result]int{grade.Pass: 0, grade.Review: 1, grade.Fail: 1, grade.Error: statusTrouble}

// gradeFlags are the options of ringlab grade.
type gradeFlags struct {
	set                *pflag.FlagSet
	class              grade.Class
	spec, command      string
	timeout            arg.Seconds
	tools              []string
	seed               uint64
	csv, json, verbose bool
}

func newGradeFlags(set *pflag.FlagSet) *gradeFlags {
	g := &gradeFlags{set: set, timeout: arg.Seconds(10 * time.Second)}
	set.StringVar(&g.spec, "spec", "", "grade by the checks in this `DIR`")
	set.StringVar(&g.command, "command", "./homework4.sh", "in the election, type this `CMD` on each host")
	set.Var(&g.timeout, "timeout", "in the election, end a run in which nothing new happens for `T`")
	set.StringArrayVar(&g.tools, "tools", nil, "show the programs this `DIR`, read-only and first on PATH")
	set.Uint64Var(&g.seed, "seed", 1, "make every random choice by this `N`")
	set.StringArrayVar(&g.class.Only, "only", nil, "grade only this `CHECK`, scenario or level")
	set.BoolVarP(&g.verbose, "verbose", "v", false, "show what happened in each run, on stderr")
	set.BoolVar(&g.csv, "csv", false, "print a table with a row for each folder")
	set.BoolVar(&g.json, "json", false, "print every check, as a line of JSON for each folder")
	set.StringVar(&g.class.JUnitFile, "junit", "", "write a test case for each folder and check to `FILE`")
	set.StringVar(&g.class.ReportDir, "report", "", "write each run's output and diagram in `DIR`")
	set.IntVar(&g.class.Jobs, "jobs", 16*runtime.NumCPU(), "grade at most `N` folders at a time")
	return g
}

// finish gives the class that the options describe.
func (g *gradeFlags) finish(c *cli.Call, folders []string) (*grade.Class, error) {
	class := &g.class
	class.Folders, class.Replay = folders, g.replay()
	class.Out, class.Note = c.Stdout, c.Note
	if g.verbose {
		class.Logs = c.Stderr
	}
	switch {
	case g.csv && g.json:
		return nil, errors.New("choose either --json or --csv")
	case g.csv:
		class.Format = grade.CSV
	case g.json:
		class.Format = grade.JSON
	}
	var err error
	class.Assignment, err = g.assignment()
	return class, err
}

func (g *gradeFlags) assignment() (grade.Assignment, error) {
	switch {
	case !g.set.Changed("spec"):
		return homework.New(homework.Options{Command: g.command, Tools: g.tools, Patience: time.Duration(g.timeout), Seed: g.seed})
	case g.set.Changed("command") || g.set.Changed("timeout"):
		return nil, errors.New("--command and --timeout are for the election\nhint: with --spec, they belong on the spec's run lines")
	default:
		return spec.Load(g.spec, spec.Options{Tools: g.tools, Seed: g.seed, ParseRun: parseRun})
	}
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
