// Package live runs one node of an election against the real clock, over lines
// of text. Inbox serves the step-by-step script, and Drive runs a state machine.
package live

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/snapshot"
	"ringcat/internal/election/trace"
)

const (
	quiet       = time.Second // a wait longer than this is explained
	mostIgnored = 50          // notes, so that a flood cannot fill a log
	memoryLimit = 36 << 20    // makes the collector keep up with lines of 4 MiB
)

const noDecision = "\nhint: a majority may be out of reach, a node that the election needed may have stopped, or --hop may be too short"

// A Node is what Inbox and Drive share: who they are, and their account of the
// run to the user and to the trace.
type Node struct {
	elect.Wire
	Env     *elect.Env
	Self    ring.ID
	Note    func(message string)
	Verbose bool
	Trace   bool

	start   time.Time
	clock   snapshot.Clock
	trace   *trace.Writer
	state   elect.State
	saved   bool
	said    map[string]bool
	ignored int
}

// begin starts the clock and the trace.
func (n *Node) begin() (end func(), err error) {
	debug.SetMemoryLimit(memoryLimit)
	n.start, n.state, n.said = time.Now(), elect.Asleep, map[string]bool{}
	if !n.Trace {
		return func() {}, nil
	}
	f, err := os.Create(n.Names.Name(n.Self) + ".trace")
	if err != nil {
		return nil, err
	}
	header := trace.Header{Algorithm: n.Algorithm.Name, Snapshot: n.Mode.Name}
	for _, node := range n.Names.Nodes {
		header.Nodes = append(header.Nodes, node.Name)
	}
	n.trace = trace.NewWriter(f, header)
	return func() {
		if !n.saved {
			n.record(trace.Event{What: trace.GiveUp}, ring.Nobody)
		}
		if err := cmp.Or(n.trace.Err(), f.Close()); err != nil {
			n.Note("the trace is incomplete: " + err.Error())
		}
	}, nil
}

// until is the time left to a limit that counts from the start.
func (n *Node) until(limit time.Duration) time.Duration { return limit - time.Since(n.start) }

func (n *Node) record(e trace.Event, peer ring.ID) {
	if n.trace == nil {
		return
	} else if peer != ring.Nobody {
		e.Peer = n.Names.Name(peer)
	}
	e.Node, e.Time = n.Names.Name(n.Self), float64(time.Since(n.start).Microseconds())/1e6
	n.trace.Write(e)
}

// once notes a message the first time that its subject comes up.
func (n *Node) once(subject, message string) {
	if !n.said[subject] {
		n.said[subject] = true
		n.Note(message)
	}
}

// hear decodes a line off the wire, or says why it is ignored.
func (n *Node) hear(in input) (m elect.Message, ok bool) {
	err := in.err
	if err == nil && strings.TrimSpace(in.line) == "" {
		return m, false
	} else if err == nil {
		m, err = n.Decode(n.Env, n.Self, in.line)
	}
	if err != nil {
		n.ignore(in.line, err)
		return m, false
	}
	if n.Verbose || n.Trace {
		line := n.Encode(m)
		n.record(trace.Event{What: trace.Receive, Kind: m.Kind.Word, Line: line}, m.From)
		n.narrate("received " + line)
	}
	return m, true
}

func (n *Node) ignore(line string, why error) {
	if n.ignored++; n.ignored <= mostIgnored || n.Verbose {
		n.Note(fmt.Sprintf("ignored %s: %v", text.Excerpt(line), why))
	} else {
		n.once("flood", "more lines are being ignored; -v reports them all")
	}
}

func (n *Node) narrate(message string) {
	if n.Verbose {
		n.Note(message)
	}
}

// An attempt is one line on its way to one node.
type attempt struct {
	to   ring.ID
	kind *elect.Kind
	line string
}

func (n *Node) attempting(a attempt) {
	n.record(trace.Event{What: trace.Send, Kind: a.kind.Word, Line: a.line}, a.to)
}

func (n *Node) delivered(a attempt) {
	n.narrate("sent " + a.line + " to " + n.Names.Name(a.to))
	if !n.saved {
		n.clock.Prepare()
	}
}

func (n *Node) failed(a attempt, reason string) {
	n.record(trace.Event{What: trace.Failed}, a.to)
	if message := "cannot reach " + n.Names.Name(a.to) + ": " + reason; n.Verbose {
		n.once(message, message)
	}
}

func (n *Node) become(state elect.State) {
	if state != n.state {
		n.state = state
		n.record(trace.Event{What: trace.Become, State: string(state)}, ring.Nobody)
	}
}

func (n *Node) store(s *elect.Snapshot) error {
	return snapshot.Of(s, n.Wire, n.Self, n.clock.Read()).Save(n.Names.Name(n.Self) + snapshot.Suffix)
}

func (n *Node) absent(nodes []ring.ID) {
	if len(nodes) > 0 {
		n.Note("decided without " + n.Names.Names(nodes, ", "))
	}
}

// waiting says, once, what holds the node up and for how long it may.
func (n *Node) waiting(what elect.Remark, reason string) {
	seconds := func(limit time.Duration) float64 { return math.Ceil(max(0, n.until(limit).Seconds())) }
	subject := "waiting for " + what.Text(n.Names)
	message := subject
	if reason != "" {
		message += " (" + reason + ")"
	}
	if n.until(n.Env.Wait) > 0 && n.Env.Wait < n.Env.Deadline {
		message += fmt.Sprintf("; late nodes have %.0f s to start", seconds(n.Env.Wait))
	}
	n.once(subject, fmt.Sprintf("%s; the deadline is in %.0f s", message, seconds(n.Env.Deadline)))
}

// An input is a line, or the reason that one was skipped.
type input struct {
	line string
	err  error
}

// read delivers r's lines, and closes the channel after the last.
func read(r io.Reader) <-chan input {
	lines := make(chan input)
	go func() {
		defer close(lines)
		if err := text.Stream(r, func(line string, err error) { lines <- input{line, err} }); err != nil {
			lines <- input{err: err}
		}
	}()
	return lines
}
