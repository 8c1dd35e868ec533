//go:build linux

package grade

import (
	"cmp"
	"fmt"
	"slices"

	"ringcat/internal/common/text"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// A rule is one thing that a run should show.
type rule struct {
	name string
	// judge says what it expects, and what it saw in its place, or "" if all is well.
	judge func(r *run) (expected, seen string)
}

var requirements = []rule{
	{"limits", (*run).judgeLimits},
	{"coordinator", (*run).judgeCoordinator},
	{"saves", (*run).judgeSaves},
	{"ends", (*run).judgeEnds},
	{"network", (*run).judgeNetwork},
	{"port", (*run).judgePort},
}

// firstFailure is what the run showed against the first requirement that it fails, or "".
func (r *run) firstFailure() string {
	for _, requirement := range requirements {
		_, seen := requirement.judge(r)
		if seen != "" {
			return seen
		}
	}
	return ""
}

func (r *run) isSound() bool { return r.firstFailure() == "" }

func (r *run) judgeLimits() (expected, seen string) {
	if r.Runaway {
		seen = "it was cut off, because " + r.Stopped
	}
	return "the script stays within the lab's limits", seen
}

func (r *run) judgeCoordinator() (expected, seen string) {
	expected = fmt.Sprintf("every node names %s, the highest of %s", r.names[r.winner()], r.names.List(r.present()))
	isWrong := func(c claim) bool { return c.certainty != noClaim && !slices.Contains(c.hosts, r.winner()) }
	for _, host := range r.present() {
		announced, saved := r.announced(host), r.saved[host]
		if isWrong(announced) {
			return expected, fmt.Sprintf("%s printed %s", r.names[host], text.Excerpt(announced.line))
		}
		if isWrong(saved.claim) {
			return expected, fmt.Sprintf("%s has %s in %s", r.names[host], text.Excerpt(saved.line), text.Excerpt(saved.file.Path))
		}
	}
	return expected, ""
}

// judgeSaves leaves a file that clearly names the wrong host to judgeCoordinator.
func (r *run) judgeSaves() (expected, seen string) {
	expected = fmt.Sprintf("every node writes a file that names %s as the coordinator", r.names[r.winner()])
	failed := r.where(func(host network.Host) bool { return r.saved[host].certainty == noClaim })
	if len(failed) == 0 {
		return expected, ""
	}
	return expected, fmt.Sprintf("no such file from %s; %s", r.names.List(failed), r.whyUnsaved(failed[0]))
}

func (r *run) judgeEnds() (expected, seen string) {
	expected = "the script ends on every node, with no pause longer than --timeout"
	running := r.where(func(host network.Host) bool { return !r.hasEnded(host) })
	if len(running) == 0 {
		return expected, ""
	}
	witness := r.witness(running)
	seen = fmt.Sprintf("it had not ended on %s when %s", r.names.List(running), r.Stopped)
	_, started := r.Last(witness)
	if started {
		seen += "; " + r.lastWords(witness)
	}
	return expected, seen
}

// judgeNetwork wants news of the winner to have been able to reach every node.
// That holds for any election, whatever its lines say, and it does not hold for
// a script that only reads the answer from the nodes file.
func (r *run) judgeNetwork() (expected, seen string) {
	expected = fmt.Sprintf("every node hears from %s over the network, directly or through others", r.names[r.winner()])
	lines := slices.DeleteFunc(slices.Clone(r.Wire.Messages), func(m wire.Message) bool { return m.Fate != wire.Delivered })
	if len(lines) == 0 {
		seen = "no host read a line from another"
		witness := r.witness(r.present())
		if r.complaint(witness) != "" {
			seen += fmt.Sprintf("; %s said %s", r.names[witness], excerpt(r.complaint(witness)))
		}
		return expected, seen
	}
	slices.SortStableFunc(lines, func(a, b wire.Message) int { return cmp.Compare(a.Arrived, b.Arrived) })
	heard := map[network.Host]bool{r.winner(): true}
	for _, m := range lines {
		heard[m.To] = heard[m.To] || heard[m.From]
	}
	unreached := r.where(func(host network.Host) bool { return !heard[host] })
	if len(unreached) == 0 {
		return expected, ""
	}
	return expected, "no chain of lines led from it to " + r.names.List(unreached)
}

// judgePort allows other ports besides. If no host called another, judgeNetwork says so.
func (r *run) judgePort() (expected, seen string) {
	expected = fmt.Sprintf("the nodes use port %d, from the file port", r.port)
	usesPort := func(m wire.Message) bool { return int(m.Ports[1]) == r.port }
	if len(r.Wire.Messages) == 0 || slices.ContainsFunc(r.Wire.Messages, usesPort) {
		return expected, ""
	}
	first := r.Wire.Messages[0]
	return expected, fmt.Sprintf("none did; %s called port %d", r.names[first.From], first.Ports[1])
}
