// Package live runs one node of an election against the real clock, over lines
// of text. It decides nothing: Drive feeds events to the same state machine
// that the simulator checks, and carries out its effects.
package live

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/snapshot"
	"ringcat/internal/study/trace"
)

const (
	explainAfter = time.Second // a longer wait is explained
	mostIgnored  = 50          // notes, so that a flood cannot fill a log
)

const (
	noDecision = "\nhint: a majority may be out of reach, a node that the election needed may have stopped, or --hop may be too short"
	noMajority = "\nhint: start every host within --wait of the first; the others may have decided before this one started"
)

// A Run is one node's part in an election, and its account of that to the user
// and to the trace.
type Run struct {
	elect.Wire
	Env      *elect.Env
	Self     cluster.ID
	Job      string // for the snapshot
	Identity string // the job and its settings, as config.Identity gives them
	KeyFile  string // for the remedy of a refusal
	StateDir string // where NAME.joined is kept
	Note     func(message string)
	Verbose  bool
	Trace    bool

	start   time.Time
	clock   snapshot.Clock
	trace   *trace.Writer
	state   elect.State
	saved   bool
	said    map[string]bool
	ignored int
}

// begin starts the clock and the trace.
func (r *Run) begin() (end func(), err error) {
	r.start = time.Now()
	r.state = elect.Asleep
	r.said = map[string]bool{}
	if !r.Trace {
		return func() {}, nil
	}
	f, err := os.Create(r.Names.Name(r.Self) + ".trace")
	if err != nil {
		return nil, err
	}
	header := trace.Header{Algorithm: r.Algorithm.Name, Snapshot: r.Mode.Name}
	for _, node := range r.Names.Nodes {
		header.Nodes = append(header.Nodes, node.Name)
	}
	r.trace = trace.NewWriter(f, header)
	return func() {
		if !r.saved {
			r.record(trace.Event{What: trace.GiveUp}, cluster.Nobody)
		}
		if err := cmp.Or(r.trace.Err(), f.Close()); err != nil {
			r.Note("the trace is incomplete: " + err.Error())
		}
	}, nil
}

// until is the time left to a limit that counts from the start.
func (r *Run) until(limit time.Duration) time.Duration { return limit - time.Since(r.start) }

func (r *Run) record(e trace.Event, peer cluster.ID) {
	if r.trace == nil {
		return
	}
	if peer != cluster.Nobody {
		e.Peer = r.Names.Name(peer)
	}
	e.Node = r.Names.Name(r.Self)
	e.Time = float64(time.Since(r.start).Microseconds()) / 1e6
	r.trace.Write(e)
}

// noteOnce notes a message the first time that its subject comes up.
func (r *Run) noteOnce(subject, message string) {
	if !r.said[subject] {
		r.said[subject] = true
		r.Note(message)
	}
}

func (r *Run) narrate(message string) {
	if r.Verbose {
		r.Note(message)
	}
}

func (r *Run) ignore(line string, why error) {
	r.ignored++
	if r.ignored <= mostIgnored || r.Verbose {
		r.Note(fmt.Sprintf("ignored %s: %v", text.Excerpt(line), why))
	} else {
		r.noteOnce("flood", "more lines are being ignored; -v reports them all")
	}
}

func (r *Run) received(m elect.Message) {
	if r.Verbose || r.Trace {
		line := r.Encode(m)
		r.record(trace.Event{What: trace.Receive, Kind: m.Kind.Word, Line: line}, m.From)
		r.narrate("received " + line)
	}
}

func (r *Run) attempting(a attempt) {
	r.record(trace.Event{What: trace.Send, Kind: a.kind.Word, Line: a.line}, a.to)
}

func (r *Run) delivered(a attempt) {
	r.narrate("sent " + a.line + " to " + r.Names.Name(a.to))
	if !r.saved {
		r.clock.Prepare()
	}
}

func (r *Run) failed(a attempt, reason string) {
	r.record(trace.Event{What: trace.Failed}, a.to)
	if r.Verbose {
		message := "cannot reach " + r.Names.Name(a.to) + ": " + reason
		r.noteOnce(message, message)
	}
}

func (r *Run) become(state elect.State) {
	if state != r.state {
		r.state = state
		r.record(trace.Event{What: trace.Become, State: string(state)}, cluster.Nobody)
	}
}

func (r *Run) absent(nodes []cluster.ID) {
	if len(nodes) > 0 {
		r.Note("decided without " + r.Names.Names(nodes, ", "))
	}
}

// waiting says, once, what holds the node up and for how long it may.
func (r *Run) waiting(what elect.Explanation, reason, hint string) {
	secondsTo := func(limit time.Duration) float64 { return math.Ceil(max(0, r.until(limit).Seconds())) }
	subject := "waiting for " + what.Text(r.Names)
	message := subject
	if reason != "" {
		message += " (" + reason + ")"
	}
	if r.until(r.Env.Wait) > 0 && r.Env.Wait < r.Env.Deadline {
		message += fmt.Sprintf("; late nodes have %.0f s to start", secondsTo(r.Env.Wait))
	}
	r.noteOnce(subject, fmt.Sprintf("%s; the deadline is in %.0f s%s", message, secondsTo(r.Env.Deadline), hint))
}
