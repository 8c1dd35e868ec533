//go:build linux

package homework

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"ringcat/internal/lab"
	"ringcat/internal/lab/grade"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// A run is what a submission did in a scenario.
type run struct {
	scenario
	*lab.Result
	names     lab.Names
	reader    reader
	tries     int
	wasUnfair bool // it failed, but the machine had held it back
	documents []*document
	saved     map[network.Host]saving
}

// patiencesInRun is the longest run, in units of the patience.
const patiencesInRun = 6

// try runs a submission when the machine has room for it.
func (t *trial) try(ctx context.Context, level grade.Level, s scenario) (r *run, err error) {
	err = t.machine.Try(ctx, grade.Need{Level: level, Urgency: s.urgency(level)}, func() (grade.Attempt, error) {
		r, err = t.runOnce(ctx, s)
		if err != nil {
			return grade.Attempt{}, err
		}
		return grade.Attempt{Succeeded: r.judgeBeyond().result != grade.Fail, Stall: r.Starvation.LongestStall}, nil
	})
	return r, err
}

// urgency foresees how long a run will take, given that the script passes the required scenarios.
func (s scenario) urgency(level grade.Level) grade.Urgency {
	switch {
	case level == grade.Required || s.fault == highestAbsent || s.fault == split:
		return grade.First
	case s.fault == restart || s.name == string(s.order): // a script may hang at either
		return grade.Next
	default:
		return grade.Last
	}
}

func (t *trial) runOnce(ctx context.Context, s scenario) (*run, error) {
	plan := lab.Plan{
		Hosts: s.hosts(), Command: []string{loginShell(), "-c", t.Command}, Steps: s.steps(),
		Patience: t.Patience, Timeout: patiencesInRun * t.Patience, Linger: t.Patience / 5, Watch: true,
		Sandbox: &lab.Sandbox{Folder: t.Folder, Files: s.files(), Tools: t.Tools, Hidden: t.Hidden, Shared: s.shared},
	}
	result, err := lab.Run(ctx, plan, func(lab.Event) {})
	if err != nil {
		return nil, err
	}
	r := &run{scenario: s, Result: result, names: lab.NamesOf(plan.Hosts)}
	r.readFiles()
	return r, ctx.Err()
}

func (r *run) readFiles() {
	r.reader = newReader(r.scenario)
	for _, file := range r.Files {
		r.documents = append(r.documents, r.read(file))
	}
	r.saved = map[network.Host]saving{}
	for _, host := range r.present() {
		r.saved[host] = r.findSaved(host)
	}
}

// loginShell is what a grader types into. It also runs a script that has no #! line.
func loginShell() string {
	const bash = "/bin/bash"
	_, err := exec.LookPath(bash)
	if err != nil {
		return "/bin/sh"
	}
	return bash
}

// tryBeyond lets a busy machine leave a check blank, since the folder's result does not depend on it.
func (t *trial) tryBeyond(ctx context.Context, s scenario) (*run, error) {
	r, err := t.try(ctx, grade.Beyond, s)
	if _, isBusy := errors.AsType[grade.BusyError](err); isBusy {
		r.wasUnfair = true
		return r, nil
	}
	return r, err
}

// mostTries is how often a required scenario is run, if each time it loses a race.
const mostTries = 3

// tryRequired runs a submission again if it may have failed by bad luck. Plain
// nc loses a line that comes between two listens.
func (t *trial) tryRequired(ctx context.Context, s scenario) (*run, error) {
	for tries := 1; ; tries++ {
		r, err := t.try(ctx, grade.Required, s)
		if err != nil {
			return nil, err
		}
		r.tries = tries
		switch {
		case !r.hasFailed() || !r.mayHaveLostRace():
			return r, nil
		case tries < mostTries:
			continue
		case r.Wire.Incomplete != "":
			return nil, fmt.Errorf("the lab missed some messages in %s: %s", s.name, r.Wire.Incomplete)
		default:
			return r, nil
		}
	}
}

// mayHaveLostRace reports whether the last message on some path was turned away,
// by a host that otherwise took part or that the lab had stopped waiting for.
func (r *run) mayHaveLostRace() bool {
	if r.Runaway {
		return false
	}
	tookPart, last := map[network.Host]bool{}, map[network.Path]wire.Fate{}
	for _, m := range r.Wire.Messages {
		last[m.Path] = m.Fate
		if m.Fate == wire.Delivered {
			tookPart[m.From], tookPart[m.To] = true, true
		}
	}
	for path, fate := range last {
		turnedAway := fate == wire.Refused || fate == wire.Unread
		if turnedAway && (tookPart[path.To] || r.SlowToListen) {
			return true
		}
	}
	return r.Wire.Incomplete != ""
}

// where lists the present hosts that pass a test.
func (r *run) where(test func(network.Host) bool) []network.Host {
	return slices.DeleteFunc(r.present(), func(host network.Host) bool { return !test(host) })
}

// printed is what a host printed on some streams.
func (r *run) printed(host network.Host, streams ...lab.What) string {
	var text strings.Builder
	for _, event := range r.Printed {
		if event.Host == host && slices.Contains(streams, event.What) {
			fmt.Fprintln(&text, event.Text)
		}
	}
	return text.String()
}

func (r *run) hasEnded(host network.Host) bool { return r.Last(host).What == lab.Ended }

// neverRan reports whether the shell could not find or start the script, on any host.
func (r *run) neverRan() bool {
	ran := r.where(func(host network.Host) bool {
		last := r.Last(host)
		return last.Status != 126 && last.Status != 127
	})
	return len(ran) == 0 && len(r.Wire.Messages) == 0
}
