package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/common/text"
)

// The limits of a Run, over all its traces. No picture of more could be read.
const (
	MaxNodes  = 128
	MaxEvents = 500_000
	MaxBytes  = 256 << 20
)

// A Run is the traces of one election, put together. All its text is printable
// ASCII, and every node and peer is one of Nodes. The zero value is empty.
type Run struct {
	Header
	Events []Event  // in the order read
	Notes  []string // what was left out, for the user
	// Ordered says that one trace holds several nodes, as the simulator's does,
	// and so gives the order of events across them.
	Ordered bool

	first   *source
	sources map[string]*source // by node; nil until it has an event
	bytes   int
}

// A source is one header and the events under it.
type source struct {
	file  string
	nodes int
}

// addHeader begins a source. All the headers of a run must agree.
func (r *Run) addHeader(s *source, h Header) error {
	if h.Version < 1 || len(h.Nodes) == 0 {
		return errors.New(`the header needs a "version" from 1 and some "nodes"`)
	}
	if len(h.Nodes) > MaxNodes {
		return fmt.Errorf("%d nodes are more than the limit of %d for a picture", len(h.Nodes), MaxNodes)
	}
	h.Algorithm = printable(h.Algorithm)
	h.Snapshot = printable(h.Snapshot)
	for i, name := range h.Nodes {
		h.Nodes[i] = printable(name)
		if h.Nodes[i] == "" || slices.Contains(h.Nodes[:i], h.Nodes[i]) {
			return fmt.Errorf("the name %s is empty or repeated", text.Excerpt(name))
		}
	}
	if r.first != nil {
		if h.Algorithm != r.Algorithm || h.Snapshot != r.Snapshot || !slices.Equal(h.Nodes, r.Nodes) {
			return fmt.Errorf("not the same run as %s: the algorithm, snapshot mode or nodes differ", r.first.file)
		}
		return nil
	}
	r.first = s
	r.Header = h
	r.sources = map[string]*source{}
	for _, name := range h.Nodes {
		r.sources[name] = nil
	}
	return nil
}

// addEvent appends an event. All the events of a node must have one source.
func (r *Run) addEvent(s *source, e Event) error {
	for _, field := range []*string{&e.Node, &e.Peer, &e.Kind, &e.Line, &e.State} {
		*field = printable(*field)
	}
	earlier, nodeListed := r.sources[e.Node]
	_, peerListed := r.sources[e.Peer]
	needsPeer := e.What == Send || e.What == Failed || e.What == Decide
	switch {
	case len(r.Events) == MaxEvents:
		return errors.New("more than the limit of 500,000 events")
	case !slices.Contains([]What{Send, Failed, Receive, Become, Decide, Cut, Crash, Restart, GiveUp}, e.What):
		return fmt.Errorf("no such event as %s", text.Excerpt(string(e.What)))
	case !nodeListed:
		return fmt.Errorf("the node %s is not in the header", text.Excerpt(e.Node))
	case !peerListed && (e.Peer != "" || needsPeer):
		return fmt.Errorf("the peer %s is not in the header", text.Excerpt(e.Peer))
	case earlier != nil && earlier != s:
		return fmt.Errorf("%s already has a trace, in %s: give one run at a time", text.Excerpt(e.Node), earlier.file)
	}
	if earlier == nil {
		r.sources[e.Node] = s
		s.nodes++
	}
	if s.nodes > 1 {
		r.Ordered = true
	}
	r.Events = append(r.Events, e)
	return nil
}

// printable changes no line of the protocol, since those are ASCII.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, strings.TrimSpace(s))
}
