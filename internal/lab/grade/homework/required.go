//go:build linux

package homework

import (
	"cmp"
	"fmt"
	"slices"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/grade"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// A verdict is what a rule expects, and what it saw in its place.
type verdict struct {
	result         grade.Result
	expected, seen string
}

// unexercised is the verdict of a rule that the run gave nothing to judge.
var unexercised verdict

// failure is a pass if nothing was seen.
func failure(expected, seen string) verdict {
	if seen == "" {
		return verdict{grade.Pass, expected, ""}
	}
	return verdict{grade.Fail, expected, seen}
}

// A rule is one thing that a run should show.
type rule struct {
	name  string
	judge func(r *run) verdict
}

var requirements = []rule{
	{"limits", (*run).judgeLimits},
	{"coordinator", (*run).judgeCoordinator},
	{"saves", (*run).judgeSaves},
	{"ends", (*run).judgeEnds},
	{"network", (*run).judgeNetwork},
	{"port", (*run).judgePort},
}

// judgeAll gives the first requirement's verdict that is a failure, or else one that needs review.
func (r *run) judgeAll() verdict {
	worst := verdict{result: grade.Pass}
	for _, requirement := range requirements {
		v := requirement.judge(r)
		if v.result == grade.Fail {
			return v
		}
		if v.result == grade.Review {
			worst = v
		}
	}
	return worst
}

func (r *run) hasFailed() bool { return r.judgeAll().result == grade.Fail }

func (r *run) judgeLimits() verdict {
	const expected = "the script stays within the lab's limits"
	switch {
	case r.Runaway:
		return failure(expected, "it was cut off, because "+r.Stopped)
	case r.neverRan():
		return unexercised
	default:
		return failure(expected, "")
	}
}

// judgeCoordinator lets one host that is clearly wrong outweigh any that need review.
func (r *run) judgeCoordinator() verdict {
	expected := fmt.Sprintf("every node names %s, the highest of %s", r.names[r.winner()], r.names.List(r.present()))
	v := unexercised
	for _, host := range r.present() {
		result, seen := r.judgeNaming(host)
		if result == grade.Fail {
			return failure(expected, seen)
		}
		if result != "" && v.result != grade.Review {
			v = verdict{result, expected, seen}
		}
	}
	return v
}

// judgeNaming gives no result for a host that names nobody.
func (r *run) judgeNaming(host network.Host) (result grade.Result, seen string) {
	name, saved := r.names[host], r.saved[host]
	announced, didAnnounce := r.announced(host)
	announcedOther := didAnnounce && announced.number != r.numbers[r.winner()]
	switch {
	case announcedOther && saved.standing == right:
		return grade.Review, fmt.Sprintf("%s printed %s, but has %s", name, text.Excerpt(announced.line), saved)
	case announcedOther:
		return grade.Fail, fmt.Sprintf("%s printed %s", name, text.Excerpt(announced.line))
	case saved.standing == wrong:
		return grade.Fail, fmt.Sprintf("%s has %s", name, saved)
	case saved.standing == unclear:
		return grade.Review, fmt.Sprintf("it is not clear whom %s names: it has %s", name, saved)
	case saved.standing == right || didAnnounce:
		return grade.Pass, ""
	default:
		return "", ""
	}
}

// judgeSaves leaves a file that names the wrong host, or several, to judgeCoordinator.
func (r *run) judgeSaves() verdict {
	expected := fmt.Sprintf("every node writes a file that names %s as the coordinator", r.names[r.winner()])
	failed := r.where(func(host network.Host) bool { return r.saved[host].standing == unsaved })
	if len(failed) > 0 {
		return failure(expected, fmt.Sprintf("no such file from %s; %s", r.names.List(failed), r.whyUnsaved(failed[0])))
	}
	for _, host := range r.present() {
		if r.saved[host].standing == maybeScratch {
			seen := fmt.Sprintf("%s has only %s, which may be a log or scratch", r.names[host], r.saved[host])
			return verdict{grade.Review, expected, seen}
		}
	}
	return failure(expected, "")
}

func (r *run) judgeEnds() verdict {
	if r.neverRan() {
		return unexercised
	}
	expected := "the script ends on every node, with no pause longer than --timeout"
	running := r.where(func(host network.Host) bool { return !r.hasEnded(host) })
	if len(running) == 0 {
		return failure(expected, "")
	}
	witness := r.witness(running)
	seen := fmt.Sprintf("it had not ended on %s when %s", r.names.List(running), r.Stopped)
	if r.Last(witness).What != lab.Absent {
		seen += "; " + r.lastWords(witness)
	}
	return failure(expected, seen)
}

// judgeNetwork wants news of the winner to have been able to reach every node.
// That holds for any election, whatever its lines say, and it does not hold for
// a script that only reads the answer from the nodes file.
func (r *run) judgeNetwork() verdict {
	expected := fmt.Sprintf("every node hears from %s over the network, directly or through others", r.names[r.winner()])
	lines := slices.DeleteFunc(slices.Clone(r.Wire.Messages), func(m wire.Message) bool { return m.Fate != wire.Delivered })
	if len(lines) == 0 {
		seen := "no host read a line from another"
		witness := r.witness(r.present())
		if r.complaint(witness) != "" {
			seen += fmt.Sprintf("; %s said %s", r.names[witness], excerpt(r.complaint(witness)))
		}
		return failure(expected, seen)
	}
	slices.SortStableFunc(lines, func(a, b wire.Message) int { return cmp.Compare(a.Arrived, b.Arrived) })
	heard := map[network.Host]bool{r.winner(): true}
	for _, m := range lines {
		heard[m.To] = heard[m.To] || heard[m.From]
	}
	unreached := r.where(func(host network.Host) bool { return !heard[host] })
	if len(unreached) == 0 {
		return failure(expected, "")
	}
	return failure(expected, "no chain of lines led from it to "+r.names.List(unreached))
}

// judgePort allows other ports besides. If no host called another, judgeNetwork says so.
func (r *run) judgePort() verdict {
	if len(r.Wire.Messages) == 0 {
		return unexercised
	}
	expected := fmt.Sprintf("the nodes use port %d, from the file port", r.port)
	usesPort := func(m wire.Message) bool { return int(m.Ports[1]) == r.port }
	if slices.ContainsFunc(r.Wire.Messages, usesPort) {
		return failure(expected, "")
	}
	first := r.Wire.Messages[0]
	return failure(expected, fmt.Sprintf("none did; %s called port %d", r.names[first.From], first.Ports[1]))
}
