package node

import (
	"time"

	"ringcat/internal/failover/lease"
)

// A Run is a start of the command that has ended by itself. The newest one passes
// from line to line, and each node saves it with dates from its own calendar.
type Run struct {
	Grant
	Job     string `json:"job,omitempty"`
	Command string `json:"command,omitempty"`

	Status int           `json:"status"`
	Began  time.Time     `json:"began"`
	Ended  time.Time     `json:"ended"`
	Final  bool          `json:"final,omitempty"` // the job is over
	Rest   time.Duration `json:"rest,omitempty"`  // if not, the pause before the restart
}

func (r *Run) length() time.Duration { return r.Ended.Sub(r.Began) }

// LastRun gives the newest run that this node knows of. It may be an earlier night's.
func (n *Node) LastRun() (Run, bool) { return n.state.LastRun, n.state.LastRun.Term != 0 }

// exit records the end of this node's own command.
func (n *Node) exit(status int, final bool) {
	h := n.holding
	ranFor := n.now - h.startedAt
	run := Run{Grant: h.Grant, Job: n.Job, Command: n.Command, Status: status, Final: final}
	if !final {
		run.Rest = nextPause(h.Pause, ranFor)
	}
	if status != 0 {
		n.self.commandFailed = n.now
	}
	n.release()
	if n.finished || run.Term < n.state.LastRun.Term {
		return
	}
	n.record(run, ranFor, n.now)
	if final && !n.isGrantedAgain() {
		n.finish()
	}
}

func nextPause(last, ranFor time.Duration) time.Duration {
	if ranFor >= longestPause {
		return firstPause
	}
	return min(max(2*last, firstPause), longestPause)
}

func (n *Node) record(run Run, length time.Duration, ended lease.Time) {
	run.Ended = n.host.Date().Add(ended - n.now).Round(0)
	run.Began = run.Ended.Add(-length)
	n.state.LastRun = run
	n.runEnded = ended
	n.saveSoon()
}

// recallRun places the saved run on this node's clock. Under --every, it may be this run.
func (n *Node) recallRun() {
	if n.state.LastRun.Term == 0 {
		return
	}
	// The date of its end lies ahead if the calendar has been set back.
	n.runEnded = n.now - n.host.Date().Sub(n.state.LastRun.Ended).Abs()
	if n.couldEndWithLastRun() && n.isWithinEvery() {
		n.finishLate()
	}
}

// hearOfRun takes in a peer's last run, and ends this node if it belongs to that run.
func (n *Node) hearOfRun(p *peer, line *Line) {
	p.runTerm = line.RunTerm
	p.finished = line.Finished
	if line.Run == nil || line.Run.Term <= n.state.LastRun.Term || n.finished {
		return
	}
	n.record(*line.Run, line.Run.length(), n.now-line.RunAgo)
	switch {
	case !n.couldEndWithLastRun():
	case n.started <= n.runEnded:
		n.finish()
	case n.startedLateForLastRun(line):
		n.finishLate()
	}
}

// couldEndWithLastRun reports whether the last run ended this very job, for good.
func (n *Node) couldEndWithLastRun() bool {
	run := &n.state.LastRun
	isService := n.Restart && !n.self.hasNoCommand
	return run.Final && run.Job == n.Job && sameCommand(run.Command, n.Command) && !isService && !n.isGrantedAgain()
}

func (n *Node) isGrantedAgain() bool {
	return n.state.LastRun.Term < max(n.state.lastGrant().Term, n.newest.Term)
}

func (n *Node) isWithinEvery() bool {
	began := n.runEnded - n.state.LastRun.length()
	return n.Every > 0 && n.started-began < n.Every/2
}

// startedLateForLastRun judges a node that started after the end of a run which it
// missed. It is either late for that run, or on time for the peer's present one.
func (n *Node) startedLateForLastRun(line *Line) bool {
	if n.Every > 0 {
		return n.isWithinEvery()
	}
	peerStarted := n.now - line.Age
	afterTheEnd := n.started - n.runEnded
	if line.Finished {
		// The peer has stayed to tell those who come just too late.
		return peerStarted-n.runEnded <= lateStart && afterTheEnd <= max(lateStart, n.Lease)
	}
	return afterTheEnd < peerStarted-n.started
}

// finish ends the job on this node, with the status of the last run.
func (n *Node) finish() {
	n.finished = true
	n.learnOf(n.state.LastRun.Grant)
	n.withdraw()
}

func (n *Node) finishLate() {
	n.note(AlreadyRan, n.state.LastRun.Holder, n.state.LastRun.Ended.Format(time.DateTime))
	n.finish()
}
