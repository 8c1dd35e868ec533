package trace

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

	first  *source
	owners map[string]*source // by node; nil until it has an event
	bytes  int
}

// A source is one header and the events under it.
type source struct {
	file  string
	nodes int
}

// Read adds a trace, or several that cat has joined.
func (r *Run) Read(file string, in io.Reader) error {
	lines := bufio.NewReader(text.Decode(in))
	s := scan{Run: r, file: file}
	for number := 1; ; number++ {
		line, err := text.ReadLine(lines, text.MaxLine, nil)
		if err == io.EOF {
			s.excuse()
			return nil
		} else if r.bytes += len(line) + 1; r.bytes > MaxBytes {
			err = errors.New("more than the limit of 256 MiB of traces")
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", file, number, err)
		}
		if line = strings.Trim(line, " \t\r\ufeff"); line == "" {
			continue
		}
		// After a torn line, cat leaves the next header in the middle of it.
		if i := strings.LastIndex(line, `{"version":`); i > 0 && !json.Valid([]byte(line)) {
			err, line = s.take(line[:i], number), line[i:]
		}
		if err == nil {
			err = s.take(line, number)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", file, cmp.Or(s.torn, number), err)
		}
	}
}

// A scan is the reading of one file.
type scan struct {
	*Run
	file    string
	current *source
	torn    int // the number of a broken line, which only the end of its trace excuses
}

func (s *scan) take(line string, number int) error {
	var record struct {
		Header
		Event
	}
	err := json.Unmarshal([]byte(line), &record)
	var syntax *json.SyntaxError
	switch broken := errors.As(err, &syntax); {
	case record.Version != 0:
		s.excuse()
		s.current = &source{file: s.file}
		return s.open(s.current, record.Header, err)
	case s.torn > 0:
		return errors.New("not a whole line of JSON")
	case broken && (s.current != nil || line[0] == '{'):
		s.torn = number
		return nil
	case err != nil && line[0] == '{', err != nil && s.current != nil:
		return mistyped(err)
	case s.current == nil:
		return errors.New(`not a trace: it must begin with a line such as {"version":1,...}`)
	}
	return s.add(s.current, record.Event)
}

func (s *scan) excuse() {
	if s.torn > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%s:%d: the last line is torn, and is left out", s.file, s.torn))
	}
	s.torn = 0
}

func mistyped(err error) error {
	var wrong *json.UnmarshalTypeError
	if errors.As(err, &wrong) && wrong.Field != "" {
		return fmt.Errorf("%q has the wrong type", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:])
	}
	return errors.New("not a JSON object")
}

// open looks at the version before any fault in decoding, since a later format
// may give its fields other types.
func (r *Run) open(s *source, h Header, decoding error) error {
	switch {
	case h.Version > Version:
		return fmt.Errorf("the trace is of version %d, and this ringctl reads up to %d: use a newer one", h.Version, Version)
	case decoding != nil:
		return mistyped(decoding)
	case h.Version < 1 || len(h.Nodes) == 0:
		return errors.New(`the header needs a "version" from 1 and some "nodes"`)
	case len(h.Nodes) > MaxNodes:
		return fmt.Errorf("%d nodes are more than the limit of %d for a picture", len(h.Nodes), MaxNodes)
	}
	h.Algorithm, h.Snapshot = printable(h.Algorithm), printable(h.Snapshot)
	for i, name := range h.Nodes {
		if h.Nodes[i] = printable(name); h.Nodes[i] == "" || slices.Contains(h.Nodes[:i], h.Nodes[i]) {
			return fmt.Errorf("the name %s is empty or repeated", text.Excerpt(name))
		}
	}
	if r.first == nil {
		r.first, r.Header, r.owners = s, h, map[string]*source{}
		for _, name := range h.Nodes {
			r.owners[name] = nil
		}
	} else if h.Algorithm != r.Algorithm || h.Snapshot != r.Snapshot || !slices.Equal(h.Nodes, r.Nodes) {
		return fmt.Errorf("not the same run as %s: the algorithm, snapshot mode or nodes differ", r.first.file)
	}
	return nil
}

func (r *Run) add(s *source, e Event) error {
	for _, field := range []*string{&e.Node, &e.Peer, &e.Kind, &e.Line, &e.State} {
		*field = printable(*field)
	}
	owner, listed := r.owners[e.Node]
	_, peerListed := r.owners[e.Peer]
	switch {
	case len(r.Events) == MaxEvents:
		return errors.New("more than the limit of 500,000 events")
	case !slices.Contains([]What{Send, Failed, Receive, Become, Decide, Cut, Crash, Restart, GiveUp}, e.What):
		return fmt.Errorf("no such event as %s", text.Excerpt(string(e.What)))
	case !listed:
		return fmt.Errorf("the node %s is not in the header", text.Excerpt(e.Node))
	case !peerListed && (e.Peer != "" || e.What == Send || e.What == Failed || e.What == Decide):
		return fmt.Errorf("the peer %s is not in the header", text.Excerpt(e.Peer))
	case owner == nil:
		r.owners[e.Node] = s
		s.nodes++
		r.Ordered = r.Ordered || s.nodes > 1
	case owner != s:
		return fmt.Errorf("%s already has a trace, in %s: give one run at a time", text.Excerpt(e.Node), owner.file)
	}
	r.Events = append(r.Events, e)
	return nil
}

// printable changes nothing that a node can write, since the wire is ASCII.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, strings.TrimSpace(s))
}
