package failover

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/arg"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/guard"
	"ringcat/internal/failover/lease"
	"ringcat/internal/failover/node"
)

// maxNotes limits the notes about other people's lines, so that a flood cannot fill a log.
const maxNotes = 50

// notes is what the driver keeps in order to explain itself.
type notes struct {
	said       map[string]bool
	reasons    []string // by node.ID: why the last delivery failed, if it did
	mismatched string   // the last peer whose state file did not fit this node's
	saidCutOff bool
}

func newNotes(size int) notes {
	return notes{said: map[string]bool{}, reasons: make([]string, size)}
}

// once gives a note unless it has been given before.
func (d *driver) once(message string) {
	if !d.said[message] && len(d.said) < maxNotes {
		d.said[message] = true
		d.Note(message)
	}
}

func (d *driver) narrate(message string) {
	if d.Verbose {
		d.Note(message)
	}
}

// noteDelivery records how a delivery went. The reason is empty if it succeeded.
func (d *driver) noteDelivery(to node.ID, reason string) {
	reason, isOutsider := config.ExplainRefusal(reason, d.Identity)
	if reason == d.reasons[to] {
		return
	}
	d.reasons[to] = reason
	switch {
	case reason == "":
		d.narrate("reached " + d.name(to))
	case isOutsider:
		d.once("cannot talk to " + d.name(to) + ": " + reason)
	default:
		d.narrate("cannot reach " + d.name(to) + ": " + reason)
	}
}

func (d *driver) noteMismatch(peer node.ID) {
	d.mismatched = d.name(peer)
	if _, err := d.node.Result(); err == node.ErrStateLost {
		return // the result says so
	}
	d.once(fmt.Sprintf("ignoring %s: since they last met, one of these two nodes has lost its state file\n"+
		"hint: to join them again, stop every node, remove *%s on every host, and start them again", d.mismatched, stateSuffix))
}

func (d *driver) noteExit(status int) {
	if d.Restart && status != 0 {
		d.Note(fmt.Sprintf("the command failed with status %d, and will be started again", status))
	} else {
		d.narrate(fmt.Sprintf("the command exited with status %d", status))
	}
}

func (d *driver) noteStop(outcome guard.Outcome) {
	switch {
	case outcome.GuardLost:
		d.Note("killed the command, because its guard was killed or stopped")
	case d.node.Leaving():
		d.narrate("stopped the command")
	default:
		d.Note("stopped the command, because its lease ran out or its guard was told to end")
	}
}

// watchMajority says when this node has no majority, and gives up at the
// deadline. It returns the time at which it must be called again.
func (d *driver) watchMajority() lease.Time {
	since, cutOff := d.node.CutOff()
	if d.node.Leaving() {
		return node.Never
	}
	if !cutOff {
		if d.saidCutOff && !d.Quiet {
			d.Note("a majority is in touch again")
		}
		d.saidCutOff = false
		return node.Never
	}

	giveUpAt := node.Never
	if d.Deadline > 0 {
		giveUpAt = since + min(d.Deadline, node.Never/2)
	}
	if clock.Now() >= giveUpAt {
		d.giveUp(fmt.Errorf("gave up after %s s with %s", arg.Seconds(d.Deadline), d.shortfall()))
		return node.Never
	}
	// Hosts never start at quite the same time, and under --quiet that is no failure.
	sayAt := since + time.Second
	if d.Quiet {
		sayAt = since + max(d.Lease, 5*time.Second)
	}
	if d.saidCutOff {
		return giveUpAt
	}
	if clock.Now() < sayAt {
		return min(sayAt, giveUpAt)
	}
	d.saidCutOff = true
	d.Note("waiting, with " + d.shortfall())
	return giveUpAt
}

// shortfall says which nodes are missing, and why.
func (d *driver) shortfall() string {
	up := d.node.Up()
	majority := len(d.members)/2 + 1
	if len(up) >= majority {
		return "no leader, though a majority answers\nhint: if a disk or the network is slow, use a longer --lease"
	}
	var missing []string
	for id, reason := range d.reasons {
		if slices.Contains(up, node.ID(id)) {
			continue
		}
		if reason == "" {
			reason = "no answer"
		}
		missing = append(missing, fmt.Sprintf("%s (%s)", d.name(node.ID(id)), reason))
	}
	return fmt.Sprintf("no majority: it takes %d of the %d nodes; out of touch with %s", majority, len(d.members), strings.Join(missing, ", "))
}
