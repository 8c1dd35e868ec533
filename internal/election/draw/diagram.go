// Package draw turns the traces of a run into a space-time diagram, as SVG or
// as text. It compares no clocks: an event is drawn below every event that could
// have caused it, and otherwise as high as there is room for.
package draw

import (
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/trace"
)

// A Diagram is a run, laid out.
type Diagram struct {
	Notes []string // what could not be drawn truly, for the user

	header   trace.Header
	lanes    []lane
	steps    []*step // each after its causes
	messages []*message
	kinds    []string // in the order of their colours
	mesh     bool     // the nodes are no ring, so the first and last are not neighbours
	short    map[string]string
	height   int
}

type lane struct {
	name   string
	traced bool
	winner bool
}

// nobody is the lane of a sender that is not known.
const nobody = -1

// A step is an event on a lane.
type step struct {
	lane    int
	what    trace.What
	text    string   // unless it is a send or a receive
	message *message // if it is
	time    float64  // by its own node's clock
	y       int
}

// A message is an arrow. Either end is nil if no trace holds it.
type message struct {
	from, to       int
	kind, line     string
	sent, received *step
	fate           fate
	count          int  // how many alike it stands for; 0 if another stands for it
	recorded       bool // in a Chandy-Lamport snapshot, as in flight
	top, bottom    int  // the y of its ends
}

type fate uint8

const (
	arrived   fate = iota // or was taken by a node that left no trace
	failed                // the attempt got no receipt
	lost                  // it got one, but the receiver never read it
	duplicate             // a further arrival of one send
)

// New lays out a run.
func New(run *trace.Run) *Diagram {
	d := &Diagram{header: run.Header, short: shortNames(run.Nodes)}
	if algorithm, err := elect.Find(elect.Algorithms, run.Algorithm); err == nil {
		d.mesh = algorithm.Links == elect.Mesh
		for _, kind := range algorithm.Kinds {
			d.kinds = append(d.kinds, kind.Word)
		}
	}
	d.order(run)
	d.markRecorded()
	d.fold()
	d.place()
	for _, m := range d.messages {
		if !slices.Contains(d.kinds, m.kind) && len(d.kinds) < len(palette) {
			d.kinds = append(d.kinds, m.kind)
		}
	}
	return d
}

// shortNames maps each name to its first label, unless two would be alike.
func shortNames(names []string) map[string]string {
	short, uses := map[string]string{}, map[string]int{}
	for _, name := range names {
		uses[ring.Short(name)]++
	}
	for _, name := range names {
		if short[name] = ring.Short(name); uses[short[name]] > 1 {
			short[name] = name
		}
		short[name] = clip(short[name], 39) // an IPv6 address fits
	}
	return short
}

// markRecorded finds what a node received between its cut and a channel's marker.
func (d *Diagram) markRecorded() {
	cut, recorded := make([]bool, len(d.lanes)), map[[2]int][]*message{}
	for _, s := range d.steps {
		if cut[s.lane] = cut[s.lane] || s.what == trace.Cut; !cut[s.lane] || s.what != trace.Receive {
			continue
		}
		channel := [2]int{s.message.from, s.lane}
		if s.message.kind != elect.Marker.Word {
			recorded[channel] = append(recorded[channel], s.message)
			continue
		}
		for _, m := range recorded[channel] {
			m.recorded = true
		}
		delete(recorded, channel)
	}
}

// fold makes one arrow of a run of attempts that went nowhere, and one of a run
// of re-sends. A waiting node makes hundreds of either.
func (d *Diagram) fold() {
	latest := map[[2]int]*message{}      // the last arrow drawn, by sender and receiver
	repeats := make([]int, len(d.lanes)) // how often each lane's last line has arrived
	lines := make([]string, len(d.lanes))
	for _, s := range d.steps {
		if s.what != trace.Send {
			continue
		}
		m, channel := s.message, [2]int{s.lane, s.message.to}
		before := latest[channel]
		alike := before != nil && before.line == m.line && before.fate == m.fate
		if m.line != lines[s.lane] {
			lines[s.lane], repeats[s.lane] = m.line, 0
		}
		if alike && m.fate == arrived {
			repeats[s.lane]++
		}
		if alike && (m.fate != arrived || repeats[s.lane] > 1) {
			before.count, m.count = before.count+1, 0
		} else {
			latest[channel] = m
		}
	}
	folded := func(m *message) bool {
		return m != nil && (m.count == 0 || m.sent != nil && m.sent.message.count == 0)
	}
	d.steps = slices.DeleteFunc(d.steps, func(s *step) bool { return folded(s.message) })
	d.messages = slices.DeleteFunc(d.messages, folded)
}

// Distances down the page, in pixels.
const (
	hopDrop  = 26 // of an arrow to a neighbour
	meshDrop = 56 // the same where any two nodes talk, and arrows are crowded
	laneDrop = 18 // more for each lane that it passes
	apart    = 14 // between two arrows on a lane
	badge    = 12 // either side of a state
)

// place gives each step the least y that is below its causes.
func (d *Diagram) place() {
	last := make([]*step, len(d.lanes))
	sentAt := map[[2]int]int{}
	offstage := 0 // the last arrival at a lane without a trace
	for _, s := range d.steps {
		m := s.message
		s.y = apart
		if before := last[s.lane]; before != nil {
			s.y = before.y + room(before, s)
		}
		switch {
		case s.what == trace.Send:
			if y, used := sentAt[[2]int{m.from, m.to}]; used {
				s.y = max(s.y, y+apart)
			}
			sentAt[[2]int{m.from, m.to}] = s.y
			m.top, m.bottom = s.y, s.y+d.drop(m)
			if m.fate == arrived && m.received == nil {
				offstage = max(offstage, m.bottom)
			}
			d.height = max(d.height, m.bottom)
		case s.what == trace.Receive && m.sent != nil:
			s.y = max(s.y, m.sent.y+d.drop(m))
			m.top, m.bottom = m.sent.y, s.y
		case s.what == trace.Receive:
			s.y = max(s.y, offstage+d.drop(m))
			m.top, m.bottom = s.y-d.drop(m), s.y
		}
		last[s.lane], d.height = s, max(d.height, s.y)
	}
	slices.SortStableFunc(d.steps, func(a, b *step) int { return a.y - b.y })
}

// room is the space between two steps of a lane. What a node sends at once
// leaves from the point where the line before it arrived.
func room(before, s *step) int {
	const atOnce = 0.1 // seconds
	switch {
	case before.badged() && s.badged():
		return 2*badge - 4
	case before.badged() || s.badged():
		return badge
	case s.what == trace.Receive, s.time-before.time > atOnce, before.what == trace.Send && s.what == trace.Cut:
		return apart
	}
	return 0
}

func (s *step) badged() bool { return s.message == nil && s.what != trace.Cut }

func (d *Diagram) drop(m *message) int {
	span, drop := d.span(m), hopDrop
	if d.mesh {
		drop = meshDrop
	}
	return drop + laneDrop*min(max(span, -span, 1)-1, 8)
}

// span is how many lanes to the right a message goes. Between the ends of a
// ring it goes off one side of the page and comes back on the other.
func (d *Diagram) span(m *message) int {
	span := m.to - m.from
	if m.from == nobody {
		return 1
	} else if ends := len(d.lanes) - 1; !d.mesh && ends > 1 && max(span, -span) == ends {
		return -span / ends
	}
	return span
}

// colour is an index into the palette, whose last entry serves all further kinds.
func (d *Diagram) colour(kind string) int {
	if i := slices.Index(d.kinds, kind); i >= 0 {
		return i
	}
	return len(palette) - 1
}

// title says what ran and how it ended.
func (d *Diagram) title() string {
	var winners []string
	for _, l := range d.lanes {
		if l.winner {
			winners = append(winners, l.name)
		}
	}
	title := fmt.Sprintf("%s on %d node", clip(d.header.Algorithm, 40), len(d.lanes))
	if len(d.lanes) > 1 {
		title += "s"
	}
	if mode := d.header.Snapshot; mode != "" && mode != elect.Modes[0].Name {
		title += ", " + clip(mode, 40) + " snapshot"
	}
	switch len(winners) {
	case 0:
		return title + ": no coordinator"
	case 1:
		return title + ": " + winners[0] + " is the coordinator"
	}
	return title + ": the nodes disagree, between " + strings.Join(winners, " and ")
}

// wording is a line as it is shown: with short names, and without the protocol
// and the sender, which the picture gives.
func (d *Diagram) wording(m *message) string {
	line := m.line
	if words := strings.SplitN(line, " ", 4); len(words) > 2 && strings.HasPrefix(words[2], "from=") {
		line = strings.Join(append(words[1:2], words[3:]...), " ")
	}
	var shown strings.Builder
	for line != "" && shown.Len() <= longestLine {
		end := strings.IndexAny(line+" ", " ,=[]")
		if short, named := d.short[line[:end]]; named {
			shown.WriteString(short)
		} else {
			end = max(end, 1)
			shown.WriteString(line[:end])
		}
		line = line[end:]
	}
	return clip(shown.String(), longestLine)
}

const longestLine = 160

// remark says what was unusual about a message, if anything.
func (m *message) remark() string {
	var parts []string
	if word := [...]string{failed: "no receipt", lost: "lost", duplicate: "duplicate"}[m.fate]; word != "" {
		parts = append(parts, word)
	}
	if m.count > 1 {
		parts = append(parts, fmt.Sprint(m.count, " times"))
	}
	if m.recorded {
		parts = append(parts, "saved as in flight")
	}
	if m.sent == nil {
		parts = append(parts, "sent outside the traces")
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func clip(s string, most int) string {
	if len(s) > most {
		return s[:most-3] + "..."
	}
	return s
}
