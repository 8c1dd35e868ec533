// Package live runs one node of an election against the real clock, over lines
// of text. It decides nothing: Drive feeds events to the same state machine
// that the simulator checks, and carries out its effects.
package live

import (
	"cmp"
	"fmt"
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
