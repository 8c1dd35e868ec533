//go:build linux

// Package spec is an assignment that a teacher writes: a folder of testscript
// files, each of which is one check.
//
// A check's lines run outside the lab, with the teacher's rights. Only run starts
// the submission, in a sandbox that shows nothing of the check but its nodes, its
// port and its folder given/. What comes back is text and plain files.
package spec

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ringcat/internal/lab/grade"
)

// A Spec is an assignment whose checks have been read and found sound.
type Spec struct {
	tools  []string // folders, as in lab.Sandbox
	seed   uint64   // for a run line that has none
	dir    string   // an absolute path without links
	checks []*check
	// private is dir and the checks, each of which may be a link to a place that submissions can see.
	private []string
}

const extension = ".txtar"

var errToolsShowSpec = errors.New("--tools would show the whole spec to the submissions\nhint: keep the tools in a folder of their own")

// Load reads the checks in a folder. An error names the file and line of each faulty one.
func Load(dir string, tools []string, seed uint64) (*Spec, error) {
	resolved, err := grade.Resolve(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Spec{tools: tools, seed: seed, dir: resolved, private: []string{resolved}}
	if slices.Contains(tools, s.dir) {
		return nil, errToolsShowSpec
	}
	var faults []error
	for _, entry := range entries {
		if !strings.EqualFold(filepath.Ext(entry.Name()), extension) || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		s.private = append(s.private, filepath.Join(resolved, entry.Name()))
		c, err := readCheck(filepath.Join(dir, entry.Name()))
		if err == nil {
			err = s.lint(c)
		}
		s.checks, faults = append(s.checks, c), append(faults, err)
	}
	if len(s.checks) == 0 {
		return nil, fmt.Errorf("%s has no checks\nhint: write each check in a file whose name ends with %s", dir, extension)
	}
	return s, errors.Join(faults...)
}

// Outline lists the checks, in the order of their files' names.
func (s *Spec) Outline() grade.Outline {
	var names []string
	for _, c := range s.checks {
		names = append(names, c.name)
	}
	return grade.Outline{Checks: names, Runs: names, HasPoints: true}
}

// Grade tries one folder against the checks, side by side.
func (s *Spec) Grade(ctx context.Context, machine *grade.Machine, submission grade.Submission) (*grade.Grade, error) {
	if submission.Folder == s.dir {
		return nil, errors.New("this is the spec's own folder\nhint: keep the checks in a folder of their own")
	}
	wanted := slices.DeleteFunc(slices.Clone(s.checks), func(c *check) bool { return !submission.Wants(c.name) })
	attempts, err := grade.TryAll(ctx, wanted, func(ctx context.Context, c *check) (*attempt, error) {
		a := &attempt{spec: s, check: c, submission: submission}
		return a, machine.Try(ctx, grade.Need{Level: grade.Required}, func() (grade.Attempt, error) { return a.make(ctx) })
	})
	if err != nil {
		return nil, err
	}

	attempts = slices.DeleteFunc(attempts, func(a *attempt) bool { return a.ending.skipped })
	if len(attempts) == 0 {
		return nil, errors.New("every check was skipped")
	}
	var checks []grade.Check
	var runs []grade.Run
	for _, a := range attempts {
		checks, runs = append(checks, a.verdict()), append(runs, a.evidence())
	}
	return grade.New(checks, runs), nil
}
