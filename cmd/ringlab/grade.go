//go:build linux

package main

import (
	"context"
	"errors"
	"io"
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
				switch {
				case err != nil || worst == grade.Pass:
					return err
				case worst == grade.Error:
					return cli.Exit{Status: statusTrouble}
				default:
					return cli.Exit{Status: 1}
				}
			})
		}
	},
}

// gradeFlags are the options of ringlab grade.
type gradeFlags struct {
	set           *pflag.FlagSet
	class         grade.Class
	spec, command string
	timeout       arg.Seconds
	tools         []string
	seed          uint64
	verbose       bool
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
	set.BoolVar(&g.class.CSV, "csv", false, "print a table with a row for each folder")
	set.BoolVar(&g.class.JSON, "json", false, "print every check, as a line of JSON for each folder")
	set.StringVar(&g.class.JUnitFile, "junit", "", "write a test case for each folder and check to `FILE`")
	set.StringVar(&g.class.ReportDir, "report", "", "write each run's output and diagram in `DIR`")
	set.IntVar(&g.class.Jobs, "jobs", 32*runtime.NumCPU(), "grade at most `N` folders at a time")
	return g
}

// finish gives the class that the options describe.
func (g *gradeFlags) finish(c *cli.Call, folders []string) (*grade.Class, error) {
	class := &g.class
	class.Folders, class.Replay = folders, g.replay()
	class.Out, class.Logs, class.Note = c.Stdout, io.Discard, c.Note
	if g.verbose {
		class.Logs = c.Stderr
	}
	if class.CSV && class.JSON {
		return nil, errors.New("choose either --json or --csv")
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
	patience := time.Duration(g.timeout)
	switch hasSpec := g.set.Changed("spec"); {
	case hasSpec && (g.set.Changed("command") || g.set.Changed("timeout")):
		return nil, errors.New("--command and --timeout are for the election\nhint: with --spec, they belong on the spec's run lines")
	case hasSpec:
		return spec.Load(g.spec, tools, g.seed)
	case patience <= 0 || patience > time.Hour:
		return nil, errors.New("--timeout must be more than 0, and at most an hour")
	default:
		return homework.Assignment{Command: g.command, Tools: tools, Patience: patience, Seed: g.seed}, nil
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
