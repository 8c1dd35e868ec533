package trace

import (
	"cmp"
	"encoding/base64"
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

// A Run is the traces of one run, put together. All its text is printable,
// and every node and peer is one of Nodes. The zero value is empty.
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
	h.Faults = printable(h.Faults)
	if h.Incomplete != "" {
		r.Notes = append(r.Notes, s.file+": the trace is incomplete: "+text.Excerpt(h.Incomplete))
	}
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

// addEvent appends an event.
func (r *Run) addEvent(s *source, e Event) error {
	if len(r.Events) == MaxEvents {
		return errors.New("more than the limit of 500,000 events")
	}
	err := cmp.Or(e.makePrintable(), r.checkEvent(s, &e))
	if err == nil {
		r.Events = append(r.Events, e)
	}
	return err
}

func (r *Run) checkEvent(s *source, e *Event) error {
	switch e.What {
	case Partition, Heal:
		if len(e.Side) == 0 || len(e.Others) == 0 {
			return errors.New(`a partition needs a "side" and some "others"`)
		}
		return r.checkListed("node", slices.Concat(e.Side, e.Others)...)
	case Send, Failed, Receive, Become, Decide, Cut, Crash, Restart, GiveUp, Print, Hang, Resume:
		needsPeer := e.What == Send && e.Group == "" || e.What == Failed || e.What == Decide
		if needsPeer || e.Peer != "" {
			return cmp.Or(r.addNode(s, e.Node), r.checkListed("peer", e.Peer))
		}
		return r.addNode(s, e.Node)
	}
	return fmt.Errorf("no such event as %s", text.Excerpt(string(e.What)))
}

// addNode notes that a source has an event of this node. A node has only one source.
func (r *Run) addNode(s *source, node string) error {
	earlier, listed := r.sources[node]
	switch {
	case !listed:
		return r.checkListed("node", node)
	case earlier == nil:
		r.sources[node] = s
		s.nodes++
		r.Ordered = r.Ordered || s.nodes > 1
	case earlier != s:
		return fmt.Errorf("%s already has a trace, in %s: give one run at a time", text.Excerpt(node), earlier.file)
	}
	return nil
}

// checkListed refuses a name that the header does not have.
func (r *Run) checkListed(role string, names ...string) error {
	for _, name := range names {
		_, listed := r.sources[name]
		if !listed {
			return fmt.Errorf("the %s %s is not in the header", role, text.Excerpt(name))
		}
	}
	return nil
}

// makePrintable spells out whatever a terminal or a picture could not show as it is.
func (e *Event) makePrintable() error {
	if e.Base64 != "" {
		exact, err := base64.StdEncoding.DecodeString(e.Base64)
		if err != nil {
			return errors.New(`"base64" is not base64`)
		}
		e.Line = string(exact)
		e.Base64 = ""
	}
	for _, field := range []*string{&e.Node, &e.Peer, &e.Kind, &e.Line, &e.State, &e.Group, &e.Protocol} {
		*field = printable(*field)
	}
	for _, names := range [][]string{e.Side, e.Others} {
		for i, name := range names {
			names[i] = printable(name)
		}
	}
	return nil
}

// printable changes no line of an election, since those are ASCII.
func printable(s string) string { return text.Printable(strings.TrimSpace(s)) }
