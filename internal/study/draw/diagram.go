// Package draw pictures the traces of a run: as a space-time diagram in SVG or
// text, as panels that show the ring, or as a page that plays both.
//
// It never compares the clocks of different hosts. All that it knows of an
// algorithm comes from the lines in the traces, so it runs no election code.
package draw

import (
	"fmt"
	"regexp"
	"slices"

	"ringcat/internal/study/trace"
)

// Options say what to draw of a run, and how.
type Options struct {
	Grep   *regexp.Regexp // if not nil, the messages and printed lines to keep
	Clocks Clocks
	Tick   *regexp.Regexp // if not nil, the printed lines that advance a clock

	NoSnapshot bool     // leave out the cut, and the marks on the messages that it saved
	Compact    bool     // SVG and HTML: narrow lanes, with dots for badges
	Times      bool     // Text: begin each row with its time
	By         Grouping // Ring and HTML: what one panel shows
	Only       Range    // all but Text: which stages or units of time to draw
}

// A Diagram is a run that is ready to be drawn, by one of Text, SVG, Ring and HTML.
type Diagram struct {
	Options
	Notes []string // what could not be drawn truly, for the user

	header     trace.Header
	lanes      []lane
	steps      []*step // each after its causes
	messages   []*message
	partitions []*partition
	short      map[string]string // the name to show for each node
	kinds      []string          // of message, in the order of their colours
	mesh       bool              // the nodes are no ring, so the first and last are not neighbours
	ordered    bool              // one trace gives the order of events across the nodes
	watched    bool              // that trace comes from a watcher of a real network, such as ringlab
	clock      clock
}

// A lane is a node.
type lane struct {
	name   string
	traced bool // it has an event
	winner bool // some node took it as the coordinator
}

// nobody is the lane of a sender that is not known.
const nobody = -1

// A step is an event on a lane.
type step struct {
	lane    int
	what    trace.What
	message *message // of a send or a receive
	manner           // of any other step
	line    string   // that it prints, in full
	stamp   stamp    // of its node's logical clock, if any
	ticks   bool     // it advances that clock
	number  int      // of the stage that it begins, or of the ids that it has counted
	time    float64  // as the trace gives it
	moment  float64  // by the diagram's clock
	y       int

	annotation *step // that is worked out from it, if any
}

// Annotations are steps that no trace holds. They are worked out from the lines.
const (
	beginsStage trace.What = "stage"
	countsID    trace.What = "count"
	dropsID     trace.What = "drop"
)

func (s *step) isAnnotation() bool {
	return s.what == beginsStage || s.what == countsID || s.what == dropsID
}

// brief is the step's text where there is little room.
func (s *step) brief() string {
	switch s.what {
	case beginsStage:
		return fmt.Sprint("stage ", s.number)
	case countsID:
		return fmt.Sprint("seen ", s.number)
	default:
		return s.text
	}
}

// stops reports whether the node is down after this step.
func (s *step) stops() bool {
	return s.what == trace.Crash || s.what == trace.GiveUp || s.what == trace.Hang
}

// revives reports whether a node that was down is up after this step.
func (s *step) revives() bool { return s.what == trace.Restart || s.what == trace.Resume }

// A message is an arrow. Either end is nil if no trace holds it.
type message struct {
	from, to       int
	kind, line     string
	id             int    // if the trace numbers its messages; otherwise 0
	group          string // the address of a broadcast or multicast
	isCall         bool   // it is a connection that carried nothing
	hasFields      bool   // it is a line of one of our elections
	sent, received *step
	fate           fate
	malformed      bool
	count          int  // how many alike it stands for; 0 if another stands for it
	recorded       bool // in a Chandy-Lamport snapshot, as in flight
	dropped        bool // its receiver did not pass its id on
	top, bottom    int  // the y of its ends
}

// A fate is what became of a message.
type fate string

const (
	arrived   fate = ""           // it was read, or taken by a node that left no trace
	failed    fate = "no receipt" // the attempt got no receipt
	lost      fate = "lost"       // the network dropped it, or the receiver's trace does not have it
	unread    fate = "unread"     // a watcher of the network saw it sent, and never saw it read
	duplicate fate = "duplicate"  // a further arrival of one send
)

// fellShort reports whether the receiver never got the message.
func (m *message) fellShort() bool { return m.fate == failed || m.fate == lost || m.fate == unread }

// New prepares all of a run, which must come from trace.Run.Read.
func New(run *trace.Run) *Diagram { return Options{}.New(run) }

// New works out what caused what in a run, which must come from trace.Run.Read.
func (o Options) New(run *trace.Run) *Diagram {
	d := &Diagram{Options: o, header: run.Header, short: shortNames(run.Nodes)}
	d.ordered = run.Ordered
	d.watched = run.Ordered && !fromSimulator(run)
	d.order(run)
	if o.NoSnapshot {
		d.steps = slices.DeleteFunc(d.steps, func(s *step) bool { return s.what == trace.Cut })
	}
	d.markRecorded()
	d.setClock(run)
	d.annotate()
	if o.Clocks != "" {
		d.stampSteps()
	}
	d.fold()
	d.mesh = d.isMesh()
	if o.Grep != nil {
		d.grep()
	}
	d.chooseColours()
	return d
}

func (d *Diagram) hasStep(what trace.What) bool {
	return slices.ContainsFunc(d.steps, func(s *step) bool { return s.what == what })
}

// A channel is one direction between two nodes.
type channel struct{ from, to int }

func (m *message) channel() channel { return channel{m.from, m.to} }

// markRecorded finds what a node received between its cut and a channel's marker.
func (d *Diagram) markRecorded() {
	recording := make([]map[int][]*message, len(d.lanes)) // by receiver and sender; nil before the cut
	for _, s := range d.steps {
		m := s.message
		switch {
		case s.what == trace.Cut && recording[s.lane] == nil:
			recording[s.lane] = map[int][]*message{}
		case s.what == trace.Restart:
			recording[s.lane] = nil
		case s.what != trace.Receive || recording[s.lane] == nil:
		case m.kind != kindMarker:
			recording[s.lane][m.from] = append(recording[s.lane][m.from], m)
		default:
			for _, inFlight := range recording[s.lane][m.from] {
				inFlight.recorded = true
			}
			delete(recording[s.lane], m.from)
		}
	}
}

func abs(n int) int { return max(n, -n) }
