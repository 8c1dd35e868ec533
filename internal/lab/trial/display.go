//go:build linux

package trial

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

// A display shows a run to the user.
type display struct {
	names          lab.Names
	stdout, stderr io.Writer
	verbose        bool
	err            error // the first failure to write to stdout
}

func (d *display) event(event lab.Event) {
	switch {
	case event.What == lab.Stdout:
		_, err := fmt.Fprintln(d.stdout, d.names.Event(event))
		d.err = cmp.Or(d.err, err)
	case event.What == lab.Stderr:
		fmt.Fprintln(d.stderr, d.names.Event(event))
	case d.verbose:
		d.note(d.names.Event(event))
	}
}

// note takes text that is printable already, and keeps its tabs.
func (d *display) note(message string) {
	const prefix = "ringlab: "
	fmt.Fprintln(d.stderr, prefix+strings.ReplaceAll(message, "\n", "\n"+prefix))
}

// noteGaps tells of what the lab could not record or keep.
func (d *display) noteGaps(result *lab.Result) {
	if result.Wire.Incomplete != "" {
		d.note("the record is not whole: " + result.Wire.Incomplete)
	}
	if result.NotKept > 0 {
		d.note(fmt.Sprintf("%d of the hosts' files are too large to keep, or cannot be read", result.NotKept))
	}
}

// Failures lists the ways in which the program failed in a run. A host that an
// option crashed or hung for good has not failed.
func (t *Trial) Failures(result *lab.Result) []string {
	names := lab.NamesOf(t.Plan.Hosts)
	var failures []string
	var cutOff []network.Host
	for _, host := range lab.Every(t.Plan.Hosts) {
		last := result.Last(host)
		if last.What == lab.CutOff {
			cutOff = append(cutOff, host)
		}
		if last.What == lab.Ended && last.Status != 0 {
			failures = append(failures, fmt.Sprintf("%s ended with status %d", names[host], last.Status))
		}
	}
	if result.Stopped != "" && len(cutOff) > 0 {
		failures = append(failures, result.Stopped+"; still running: "+names.List(cutOff))
	} else if result.Stopped != "" {
		failures = append(failures, result.Stopped)
	}
	if len(result.Unmatched) > 0 {
		failures = append(failures, "no line matched "+text.Excerpt(t.Plan.Until)+" on "+names.List(result.Unmatched))
	} else if t.Plan.Until != "" && len(result.Matched) == 0 {
		failures = append(failures, "no host was left to print a match for "+text.Excerpt(t.Plan.Until))
	}
	return failures
}
