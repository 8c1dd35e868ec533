//go:build linux

// Package homework is the assignment that ringlab grades by default: the
// election of a coordinator. It judges what a script does, not how it is written.
package homework

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ringcat/internal/lab"
	"ringcat/internal/lab/grade"
)

// An Assignment is the election, with what is the same for every submission.
type Assignment struct {
	Command  string        // what is typed on each host
	Tools    []string      // folders, as in lab.Sandbox
	Patience time.Duration // as in lab.Plan
	Seed     uint64        // fixes the rings' numbers and ports
}

const firstTry = "first-try"

// Outline lists the checks, from the required ones on, and the scenarios.
func (a Assignment) Outline() grade.Outline {
	required, beyond := variations(a.Seed, firstLast)
	beyondNames := namesOf(slices.Concat(examples(), beyond))
	return grade.Outline{
		Checks: slices.Concat(namesOfRules(requirements), namesOfRules(recommendations), beyondNames, []string{firstTry}),
		Runs:   slices.Concat(namesOf(required), beyondNames),
		Levels: []string{string(grade.Required), string(grade.Recommended), string(grade.Beyond)},
	}
}

func namesOfRules(rules []rule) []string {
	var names []string
	for _, rule := range rules {
		names = append(names, rule.name)
	}
	return names
}

func namesOf(scenarios []scenario) []string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

// A trial is the grading of one submission.
type trial struct {
	Assignment
	grade.Submission
	machine *grade.Machine
	checks  []grade.Check
	runs    []*run
}

// Grade tries one folder.
func (a Assignment) Grade(ctx context.Context, machine *grade.Machine, s grade.Submission) (*grade.Grade, error) {
	t := &trial{Assignment: a, Submission: s, machine: machine}
	err := t.judge(ctx)
	if unusable, isUnusable := errors.AsType[lab.FolderError](err); isUnusable {
		t.add(grade.Required, "limits", "", failure("the folder is within the lab's limits", unusable.Error()))
	} else if err != nil {
		return nil, err
	}
	t.keepWanted()
	var runs []grade.Run
	for _, r := range t.runs {
		evidence, err := r.evidence()
		if err != nil {
			return nil, err
		}
		runs = append(runs, evidence)
	}
	t.blameEditor(runs)
	return grade.New(t.checks, runs), nil
}

func (t *trial) judge(ctx context.Context) error {
	example, failedOrders, err := t.findOrder(ctx)
	if err != nil {
		return err
	}
	t.apply(grade.Required, requirements, example)
	if t.hasFailed() {
		t.runs = failedOrders
		return nil
	}

	required, beyond := variations(t.Seed, example.order)
	if !t.Wants(append(namesOfRules(requirements), string(grade.Required), string(grade.Beyond), firstTry)...) {
		required = t.wanted(required)
	}
	requiredRuns, err := grade.TryAll(ctx, required, t.tryRequired)
	if err != nil {
		return err
	}
	for _, r := range requiredRuns {
		t.apply(grade.Required, requirements, r)
	}
	t.apply(grade.Recommended, recommendations, example)
	requiredRuns = append([]*run{example}, requiredRuns...)
	t.runs = slices.Concat(requiredRuns, failedOrders)
	if t.hasFailed() {
		return nil // what goes beyond would mostly fail for the same reason
	}

	beyond = slices.Concat(examples()[len(failedOrders)+1:], beyond)
	if !t.Wants(string(grade.Beyond)) {
		beyond = t.wanted(beyond)
	}
	beyondRuns, err := grade.TryAll(ctx, beyond, t.tryBeyond)
	if err != nil {
		return err
	}
	t.runs = append(t.runs, beyondRuns...)
	for _, r := range slices.Concat([]*run{example}, failedOrders, beyondRuns) {
		t.add(grade.Beyond, r.name, r.name, r.judgeBeyond())
	}
	t.add(grade.Beyond, firstTry, "", judgeTries(requiredRuns))
	return nil
}

// add records a verdict, unless the check was never exercised.
func (t *trial) add(level grade.Level, name, scenario string, v verdict) {
	if v != unexercised {
		t.checks = append(t.checks, grade.Check{Level: level, Name: name, Scenario: scenario, Result: v.result, Expected: v.expected, Seen: v.seen})
	}
}

func (t *trial) apply(level grade.Level, rules []rule, r *run) {
	for _, rule := range rules {
		t.add(level, rule.name, r.name, rule.judge(r))
		if r.Runaway {
			return // the first rule has said so, and the rest would only follow from it
		}
	}
}

func failsFolder(c grade.Check) bool { return c.Level == grade.Required && c.Result == grade.Fail }

func (t *trial) hasFailed() bool { return slices.ContainsFunc(t.checks, failsFolder) }

// findOrder runs the example in each start order until one works, since the
// script may need a certain one. If none does, it returns the first.
func (t *trial) findOrder(ctx context.Context) (example *run, failed []*run, err error) {
	for _, s := range examples() {
		r, err := t.tryRequired(ctx, s)
		if err != nil || !r.hasFailed() {
			return r, failed, err
		}
		failed = append(failed, r)
		if r.Runaway || r.neverRan() {
			break
		}
	}
	return failed[0], failed, nil
}

// wanted keeps the scenarios that are asked for by name.
func (t *trial) wanted(scenarios []scenario) []scenario {
	return slices.DeleteFunc(scenarios, func(s scenario) bool { return !t.Wants(s.name) })
}

// keepWanted drops what was not asked for. If that was never exercised, the rest stays to say why.
func (t *trial) keepWanted() {
	isUnwanted := func(c grade.Check) bool { return !t.Wants(c.Name, c.Scenario, string(c.Level)) }
	wanted := slices.DeleteFunc(slices.Clone(t.checks), isUnwanted)
	if len(wanted) == 0 || len(wanted) == len(t.checks) {
		return
	}
	t.checks = wanted
	t.runs = slices.DeleteFunc(t.runs, func(r *run) bool {
		return !slices.ContainsFunc(wanted, func(c grade.Check) bool { return c.Scenario == r.name || c.Scenario == "" })
	})
}

// blameEditor puts that cause, if it is one, before what the first failed check saw.
func (t *trial) blameEditor(runs []grade.Run) {
	first := slices.IndexFunc(t.checks, failsFolder)
	if first < 0 || len(runs) == 0 {
		return
	}
	evidence := strings.Join([]string{t.Command, runs[0].Log}, "\n")
	t.checks[first].Seen = grade.BlameEditor(t.Folder, evidence) + t.checks[first].Seen
}
