//go:build linux

package grade

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// A run is what a submission did in a scenario.
type run struct {
	scenario
	*lab.Result
	names  lab.Names
	reader reader
	output []lab.Event // the lines of stdout and stderr
	tries  int
	saved  map[network.Host]savedClaim
}

// A savedClaim is the clearest claim in a host's files.
type savedClaim struct {
	claim
	file lab.File
}

// patiencesInRun is the longest run, in units of the patience.
const patiencesInRun = 6

// try runs a submission once.
func (g Grader) try(ctx context.Context, folder string, s scenario) (*run, error) {
	plan := lab.Plan{
		Hosts: s.hosts(), Command: []string{loginShell(), "-c", g.Command}, Steps: s.steps(),
		Patience: g.Patience, Timeout: patiencesInRun * g.Patience, Linger: g.Patience / 5, Watch: true,
		Sandbox: &lab.Sandbox{Folder: folder, Files: s.files(), Tools: g.Tools, Shared: s.shared},
	}
	r := &run{scenario: s, names: lab.NamesOf(plan.Hosts), reader: newReader(s), tries: 1, saved: map[network.Host]savedClaim{}}
	var err error
	r.Result, err = lab.Run(ctx, plan, func(event lab.Event) {
		if event.What == lab.Stdout || event.What == lab.Stderr {
			r.output = append(r.output, event)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, host := range s.present() {
		r.saved[host] = r.findSaved(host)
	}
	return r, ctx.Err()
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

// mostTries is how often a required scenario is run, if each time it loses a race.
const mostTries = 3

// tryFairly runs a submission again if it may have failed only because this
// machine was busy. Plain nc loses a line that comes between two listens.
func (g Grader) tryFairly(ctx context.Context, folder string, s scenario) (*run, error) {
	for tries := 1; ; tries++ {
		r, err := g.try(ctx, folder, s)
		if err != nil {
			return nil, err
		}
		r.tries = tries
		if tries == mostTries || r.isSound() || !r.mayHaveLostRace() {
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
	for _, event := range r.output {
		if event.Host == host && slices.Contains(streams, event.What) {
			fmt.Fprintln(&text, event.Text)
		}
	}
	return text.String()
}

// filesOf lists the files that a host may have written.
func (r *run) filesOf(host network.Host) []lab.File {
	return slices.DeleteFunc(slices.Clone(r.Files), func(file lab.File) bool {
		return file.Host != host && file.Host != lab.SharedHost
	})
}

// findSaved picks the claim in a host's files that counts. A script may leave
// working files beside its snapshot, so the host gets the benefit of the doubt.
func (r *run) findSaved(host network.Host) savedClaim {
	var best savedClaim
	bestWeight := 0
	for _, file := range r.filesOf(host) {
		c := r.reader.read(file.Content, host)
		weight := r.weigh(c, host)
		if weight > bestWeight {
			best, bestWeight = savedClaim{c, file}, weight
		}
	}
	return best
}

// weigh ranks a claim in a host's file. A claim of weight 0 is ignored. So are
// the loose words of a host that was cut off, which may not have decided yet.
func (r *run) weigh(c claim, host network.Host) int {
	isRight := slices.Contains(c.hosts, r.winner())
	switch {
	case c.certainty == recommended && isRight:
		return 4
	case c.certainty == recommended:
		return 3
	case isRight:
		return 2
	case c.certainty == nearKeyword && r.hasEnded(host):
		return 1
	default:
		return 0
	}
}

func (r *run) hasEnded(host network.Host) bool {
	last, _ := r.Last(host)
	return last.What == lab.Ended
}

// announced is the claim of a host's last sentence in the recommended form, if it printed one.
func (r *run) announced(host network.Host) claim {
	return r.reader.lastInForm(sentenceForm, r.printed(host, lab.Stdout, lab.Stderr))
}
