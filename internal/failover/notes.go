package failover

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/route"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/guard"
	"ringcat/internal/failover/lease"
	"ringcat/internal/failover/node"
)

// A note that others can cause is given once an hour, and only so many of them
// are, so that a flood cannot fill a log.
const (
	maxNotes    = 50
	repeatAfter = time.Hour
)

// notes is what the driver keeps in order to explain itself.
type notes struct {
	said      map[string]bool
	saidSince time.Time
	failures  map[string]route.Failure // by peer: how the last delivery failed, if it did
	explained *node.Wait               // the wait that has been spoken of, if it goes on
}

// once gives a note unless it has been given lately.
func (d *driver) once(message string) {
	n := &d.notes
	if time.Since(n.saidSince) > repeatAfter {
		n.said = map[string]bool{}
		n.saidSince = time.Now()
	}
	if !n.said[message] && len(n.said) < maxNotes {
		n.said[message] = true
		d.Log.Event(message)
	}
}

// inform gives a note that is no failure of the job.
func (d *driver) inform(message string) {
	if !d.Quiet {
		d.Log.Event(message)
	}
}

func (d *driver) narrate(message string) {
	if d.Verbose {
		d.Log.Event(message)
	}
}

// Note implements node.Host.
func (d *driver) Note(event node.Event) {
	switch event.Kind {
	case node.MemberAdded, node.MemberRemoved, node.MembersUpdated:
		d.tellAppliers(event.String())
		d.inform(event.String())
	case node.PeerLost, node.PeerLeft, node.PeerReturned, node.AlreadyRan:
		d.inform(event.String())
	default:
		d.Log.Event(event.String())
	}
}

// noteDelivery records how a delivery went. The zero Failure is a success.
func (d *driver) noteDelivery(peer string, failure route.Failure) {
	if last, known := d.notes.failures[peer]; known && last == failure {
		return
	}
	d.notes.failures[peer] = failure
	switch {
	case failure.Cause == "":
		d.narrate("reached " + peer)
	case failure.Cause.IsRefusal():
		d.once("cannot talk to " + peer + ": " + explain(d.Config, failure))
	default:
		d.narrate("cannot reach " + peer + ": " + explain(d.Config, failure))
	}
}

// noteRefusal passes over a caller that does not know the job, which is how
// ringlead status learns it. A real node of another job is named when it is called.
func (d *driver) noteRefusal(address string, failure route.Failure) {
	if failure.Cause != route.OtherJob || failure.Detail != identityOf("") {
		d.once("refused a call from " + address + ": " + explain(d.Config, failure))
	}
}

// explainEnd says why the command has ended on this node.
func (d *driver) explainEnd(c *command, outcome guard.Outcome) {
	switch {
	case outcome.Cause == guard.NotStarted:
		d.Log.Event(outcome.Why)
	case outcome.Cause == guard.Exited && outcome.Status != 0 && d.Restart:
		d.Log.Event("the command " + describeStatus(outcome.Status) + ", and will be started again")
	case outcome.Cause == guard.Exited && d.Restart:
		d.inform("the command exited with status 0, and will be started again")
	case outcome.Cause == guard.Exited:
		d.narrate("the command exited with status " + fmt.Sprint(outcome.Status))
	case outcome.Cause == guard.GuardLost:
		d.Log.Event("killed the command, because its guard was killed or stopped")
		return
	case outcome.Cause == guard.Signalled:
		d.Log.Event("stopped the command, because its guard was told to end")
	case c.unhealthy:
		d.Log.Event("stopped the command, because it failed its --check")
	case outcome.Cause == guard.Lapsed, c.aborted && !d.node.Leaving():
		d.Log.Event("stopped the command, because its lease ran out")
	case d.node.Leaving():
		d.inform("stopped the command, because this node leaves")
	default:
		d.inform("stopped the command, in order to move it")
	}
	if outcome.Killed {
		d.Log.Event(d.explainKill(c, outcome))
	}
}

func (d *driver) explainKill(c *command, outcome guard.Outcome) string {
	switch {
	case outcome.Cause == guard.Exited:
		return "sent KILL to processes that the command had left behind, as they outlasted TERM"
	case outcome.CutShort, outcome.Cause == guard.Lapsed:
		return "the command needed KILL: it had not ended on TERM when the lease ran out"
	case c.aborted:
		return "the command needed KILL: its stop was cut short"
	}
	return fmt.Sprintf("the command needed KILL: it had not ended %s s after TERM\nhint: if it needs longer, raise --stop-timeout", d.StopTimeout)
}

// describeStatus follows "the command". As in sh, a status above 128 stands for a signal.
func describeStatus(status int) string {
	if name := unix.SignalName(syscall.Signal(status - 128)); status > 128 && name != "" {
		return fmt.Sprintf("was killed by %s (status %d)", name, status)
	}
	return fmt.Sprintf("failed with status %d", status)
}

// patience is how long a wait goes unexplained. Hosts never start at quite the
// same time, and under --quiet that is no failure.
func (d *driver) patience() time.Duration {
	if d.Quiet {
		return max(d.lease, 5*time.Second)
	}
	return time.Second
}

// explainWait says why nothing runs, and gives up at the deadline. It returns
// the time at which it must be called again.
func (d *driver) explainWait() lease.Time {
	wait, isWaiting := d.node.Waiting()
	if d.node.Leaving() {
		return node.Never
	}
	// The rest of one lease is what every takeover takes.
	if !isWaiting || wait.Reason == node.OldLease && wait.Until-wait.Since <= d.lease*5/4 {
		if d.notes.explained != nil && d.notes.explained.Reason == node.NoMajority {
			d.inform("a majority is in touch again")
		}
		d.notes.explained = nil
		return node.Never
	}

	giveUpAt := node.Never
	if d.Deadline > 0 {
		giveUpAt = wait.Since + min(time.Duration(d.Deadline), node.Never/2)
	}
	sayAt := wait.Since + d.patience()
	switch now := clock.Now(); {
	case now >= giveUpAt:
		d.leave(fmt.Errorf("gave up after %s s with %s", d.Deadline, d.describeWait(wait)))
		return node.Never
	case wait.Reason == node.Electing:
	case d.notes.explained != nil && d.notes.explained.Reason == wait.Reason:
	case now < sayAt:
		return min(sayAt, giveUpAt)
	default:
		d.notes.explained = &wait
		d.Log.Event("waiting, with " + d.describeWait(wait))
	}
	return giveUpAt
}

func (d *driver) describeWait(wait node.Wait) string {
	switch wait.Reason {
	case node.NoMajority:
		return fmt.Sprintf("no majority: it takes %d of the %d nodes; out of touch with %s", wait.Needed, wait.Of, d.describeMissing(wait.Missing))
	case node.OldLease:
		left := (wait.Until - clock.Now()).Round(time.Second)
		return fmt.Sprintf("%v left of the last holder's lease, during which its command may still run\n"+
			"hint: that was a longer --lease than this one; start the node that held it, if it is down", left)
	case node.NoRunner:
		return "no node up that can run the command"
	case node.NotAdmitted:
		return "no place among the members\nhint: list this node in the nodes file of a member, and type ringlead apply there"
	case node.FirstStartHeld:
		return "a first start held back by " + d.describeMissing(wait.Missing) + ", which may be running the command\n" +
			"hint: give every node the same options and version"
	default:
		return "no leader, though a majority answers\nhint: if a disk or the network is slow, use a longer --lease"
	}
}

func (d *driver) describeMissing(peers []string) string {
	var missing []string
	for _, peer := range peers {
		reason := "no answer"
		if failure := d.notes.failures[peer]; failure.Cause != "" {
			reason, _, _ = strings.Cut(explain(d.Config, failure), "\n")
		}
		missing = append(missing, fmt.Sprintf("%s (%s)", peer, reason))
	}
	return strings.Join(missing, ", ")
}
