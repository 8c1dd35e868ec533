//go:build linux

// Package grade tries a submission against the assignment, on the lab's hosts.
// It judges what the script does, and never reads it.
package grade

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
)

// A Grader holds what is the same for every submission.
type Grader struct {
	Command  string        // what is typed on each host
	Tools    []string      // as in lab.Sandbox
	Patience time.Duration // as in lab.Plan
	Seed     uint64        // fixes the rings' numbers and ports
}

// A Level says how much a check counts.
type Level string

// Only a Required check can fail a submission.
const (
	Required    Level = "required"
	Recommended Level = "recommended"
	Beyond      Level = "beyond"
)

// A Check is one rule, judged in one scenario. Its text is printable.
type Check struct {
	Level    Level  `json:"level"`
	Name     string `json:"check"`
	Scenario string `json:"scenario,omitempty"`
	Passed   bool   `json:"passed"`
	Expected string `json:"expected"`
	Seen     string `json:"seen,omitempty"` // empty if it passed
}

// A Grade is the judgement of one submission.
type Grade struct {
	Folder string  `json:"folder"`
	Passed bool    `json:"passed"`
	Checks []Check `json:"checks"`
	runs   []*run
}

func (g *Grade) add(level Level, name, scenario, expected, seen string) {
	g.Checks = append(g.Checks, Check{level, name, scenario, seen == "", text.Printable(expected), text.Printable(seen)})
	if level == Required && seen != "" {
		g.Passed = false
	}
}

func (g *Grade) apply(level Level, rules []rule, r *run) {
	for _, rule := range rules {
		expected, seen := rule.judge(r)
		g.add(level, rule.name, r.name, expected, seen)
		if r.Runaway {
			return // the first rule has said so, and the rest would only follow from it
		}
	}
}

// Grade tries one folder. An error is the lab's fault, not the submission's.
func (g Grader) Grade(ctx context.Context, folder string) (*Grade, error) {
	grade := &Grade{Folder: folder, Passed: true}
	err := g.fill(ctx, grade)
	var unusable lab.FolderError
	if errors.As(err, &unusable) {
		grade.add(Required, "limits", "", "the folder can be read, and is within the lab's limits", unusable.Error())
		return grade, nil
	}
	return grade, err
}

func (g Grader) fill(ctx context.Context, grade *Grade) error {
	folder, err := filepath.Abs(grade.Folder)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return err
	}
	example, failedOrders, err := g.findOrder(ctx, folder)
	if err != nil {
		return err
	}
	grade.apply(Required, requirements, example)
	if !grade.Passed {
		grade.runs = failedOrders
		return nil
	}

	required, beyond := variations(g.Seed, example.order)
	untriedOrders := examples()[len(failedOrders)+1:]
	runs, err := g.tryAll(ctx, folder, required, slices.Concat(untriedOrders, beyond))
	if err != nil {
		return err
	}
	requiredRuns := append([]*run{example}, runs[:len(required)]...)
	beyondRuns := slices.Concat(failedOrders, runs[len(required):])
	grade.runs = slices.Concat(requiredRuns, beyondRuns)

	for _, r := range requiredRuns[1:] {
		grade.apply(Required, requirements, r)
	}
	grade.apply(Recommended, recommendations, example)
	if !grade.Passed {
		return nil // what goes beyond would mostly fail for the same reason
	}
	for _, r := range append([]*run{example}, beyondRuns...) {
		expected, seen := r.judgeBeyond()
		grade.add(Beyond, r.name, r.name, expected, seen)
	}
	grade.add(Beyond, firstTry, "", "every required scenario works at the first try", secondTry(requiredRuns))
	return nil
}

const firstTry = "first-try"

// findOrder runs the example in each start order until one works, since the
// script may need a certain one. If none does, it returns the first.
func (g Grader) findOrder(ctx context.Context, folder string) (example *run, failed []*run, err error) {
	for _, s := range examples() {
		r, err := g.tryFairly(ctx, folder, s)
		if err != nil || r.isSound() {
			return r, failed, err
		}
		failed = append(failed, r)
		if r.Runaway {
			break
		}
	}
	return failed[0], failed, nil
}

// tryAll runs scenarios side by side, since most of their time is spent waiting.
func (g Grader) tryAll(ctx context.Context, folder string, required, beyond []scenario) ([]*run, error) {
	scenarios := slices.Concat(required, beyond)
	runs, failures := make([]*run, len(scenarios)), make([]error, len(scenarios))
	var group sync.WaitGroup
	for i, s := range scenarios {
		try := g.try
		if i < len(required) {
			try = g.tryFairly
		}
		group.Go(func() { runs[i], failures[i] = try(ctx, folder, s) })
	}
	group.Wait()
	for _, err := range failures {
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// scenarioNames lists every scenario, and those of them that are checks of the level Beyond.
func scenarioNames() (all, beyondChecks []string) {
	required, beyond := variations(0, firstLast)
	for _, s := range slices.Concat(examples(), beyond) {
		beyondChecks = append(beyondChecks, s.name)
	}
	for _, s := range required {
		all = append(all, s.name)
	}
	return append(all, beyondChecks...), beyondChecks
}
