//go:build linux

// Package grade grades a class: it tries each folder against an Assignment,
// shares the machine fairly between the runs, and writes the results.
package grade

import (
	"cmp"
	"context"
	"math"
	"slices"

	"ringcat/internal/common/text"
)

// An Assignment knows how to judge one submission.
type Assignment interface {
	Outline() Outline
	// Grade makes its runs through the machine. An error is a fault of the lab
	// or of the assignment, and never of the submission.
	Grade(ctx context.Context, machine *Machine, s Submission) (*Grade, error)
}

// An Outline is what is known of an assignment before anybody is graded.
type Outline struct {
	Checks    []string // in the order of the CSV's columns
	Runs      []string // the names that a Run may have
	Levels    []string // those that the checks have, if not just one
	HasPoints bool
}

// A Submission is a folder to grade.
type Submission struct {
	Folder string   // an absolute path without links
	Only   []string // the checks, runs and levels that are wanted, or none for all
	// Scratch is a private folder for the assignment's own files.
	Scratch string
	// Hidden is what the submission must not see, wherever it lies: Scratch, the reports and the other submissions.
	Hidden []string
}

// Wants reports whether any of these checks, runs or levels is asked for.
func (s Submission) Wants(names ...string) bool {
	return len(s.Only) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s.Only, name) })
}

// A Result is the verdict on a check, or on a whole folder.
type Result string

// The results.
const (
	Pass   Result = "pass"
	Review Result = "review" // the evidence can be read both ways, so a person must look
	Fail   Result = "fail"
	Error  Result = "error" // the folder could not be graded, through no fault of its own
)

// worse gives the result that counts, of two.
func worse(a, b Result) Result {
	order := []Result{Pass, Review, Fail, Error}
	if slices.Index(order, b) > slices.Index(order, a) {
		return b
	}
	return a
}

// A Level says how much a check counts.
type Level string

// Only a Required check can fail a submission.
const (
	Required    Level = "required"
	Recommended Level = "recommended"
	Beyond      Level = "beyond"
)

// A Score is the points that were earned, and those that could have been.
type Score struct {
	Points   float64 `json:"points"`
	Possible float64 `json:"possible"`
}

// A Check is one rule, judged in one scenario.
type Check struct {
	Level    Level  `json:"level"`
	Name     string `json:"check"`
	Scenario string `json:"scenario,omitempty"`
	Result   Result `json:"result"`
	Passed   bool   `json:"passed"`
	*Score          // nil in an assignment without points
	Expected string `json:"expected"`
	Seen     string `json:"seen,omitempty"`   // empty if it passed
	Replay   string `json:"replay,omitempty"` // likewise
}

// A Run is the evidence of one use of the lab.
type Run struct {
	Name  string
	Log   string // printable lines
	Trace []byte // empty if there is none
}

// A Grade is the judgement of one submission. A check that was never exercised is not in it.
type Grade struct {
	Folder string `json:"folder"`
	Result Result `json:"result"`
	Passed bool   `json:"passed"`
	*Score
	Error  string  `json:"error,omitempty"`
	Checks []Check `json:"checks"`
	Runs   []Run   `json:"-"`
}

// New makes the grade that some checks add up to. It makes their text printable.
func New(checks []Check, runs []Run) *Grade {
	g := &Grade{Result: Pass, Checks: []Check{}, Runs: runs}
	for _, c := range checks {
		c.Passed = c.Result == Pass
		c.Expected, c.Seen = text.Printable(c.Expected), text.Printable(c.Seen)
		g.Checks = append(g.Checks, c)
		if c.Level == Required {
			g.Result = worse(g.Result, c.Result)
		}
		if c.Score != nil {
			g.Score = cmp.Or(g.Score, &Score{})
			g.add(c.Score)
		}
	}
	g.Passed = g.Result == Pass
	return g
}

// add rounds, so that 0.1 and 0.2 make 0.3.
func (s *Score) add(other *Score) {
	s.Points = math.Round((s.Points+other.Points)*100) / 100
	s.Possible = math.Round((s.Possible+other.Possible)*100) / 100
}

// resultOf is the worst result of a check in any scenario, or "" if it was never exercised.
func (g *Grade) resultOf(name string) Result {
	var result Result
	for _, c := range g.Checks {
		if c.Name == name {
			result = worse(result, c.Result)
		}
	}
	return result
}
