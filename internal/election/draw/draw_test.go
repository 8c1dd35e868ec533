package draw

import (
	"encoding/xml"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ringcat/internal/election/trace"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var abc = trace.Header{Algorithm: "ring", Nodes: []string{"a", "b", "c"}}

// story makes a run of events such as "a>b X" (a sends X to b), "a!b" (that
// failed), "b<a X" (b receives it), "b<? X" (from nobody knows whom) and "a=".
func story(ordered bool, events string) *trace.Run {
	run := &trace.Run{Header: abc, Ordered: ordered}
	for event := range strings.SplitSeq(events, "; ") {
		who, line, _ := strings.Cut(event, " ")
		what := map[byte]trace.What{'>': trace.Send, '!': trace.Failed, '<': trace.Receive, '=': trace.Cut}[who[1]]
		run.Events = append(run.Events, trace.Event{Node: who[:1], What: what, Peer: strings.Trim(who[2:], "?"), Kind: line, Line: line})
	}
	return run
}

// arrows lists what is drawn, from the top.
func arrows(d *Diagram) string {
	var list []string
	for _, s := range d.steps {
		if m := s.message; m != nil && (s.what == trace.Send || m.sent == nil || m.fate == duplicate) {
			list = append(list, fmt.Sprintf("%c>%c %s%s", "?abc"[m.from+1], "abc"[m.to], m.line, m.remark()))
		}
	}
	return strings.Join(list, "; ")
}

func TestArrows(t *testing.T) {
	for name, c := range map[string]struct {
		ordered      bool
		events, want string
	}{
		"a line names no sender": {false, "c<? Y; b<? X; b>c Y; a>b X", "a>b X; b>c Y"},
		"one line, two senders":  {false, "c<b X; b>c X; a>c X", "a>c X (lost); b>c X"},
		"retries": {false, "a>b X; a!b; a>b X; a!b; a>b X; a!b; a>b X; b<? X",
			"a>b X (no receipt, 3 times); a>b X"},
		"retries among other sends": {false, "a>b X; a>c X; a!b; a!c; a>b X; a>c X; a!c; a!b",
			"a>b X (no receipt, 2 times); a>c X (no receipt, 2 times)"},
		"re-sends": {false, "a>b X; a>b X; a>b X; a>b X; b<a X; b<a X; b<a X; b<a X", "a>b X; a>b X (3 times)"},
		"a relay's like lines are not re-sends": {false, "a>b X; a>c Y; a>b X; a>c Y; a>b X",
			"a>b X; a>c Y; a>b X; a>c Y; a>b X"},
		"only the receipt was lost": {false, "a>b X; a!b; b<a X", "a>b X"},
		"answered before its retry": {false, "a>b X; a!b; a<b Y; a>b X; b<a X; b>a Y", "a>b X; b>a Y; a>b X (lost)"},
		"the receiver had ended":    {false, "a>b X; a>b X; b<a X", "a>b X; a>b X (lost)"},
		"a re-send repairs a loss":  {true, "a>b X; a>b X; b<a X", "a>b X (lost); a>b X"},
		"a duplicate":               {true, "a>b X; b<a X; b<a X", "a>b X; a>b X (duplicate)"},
		"to itself":                 {false, "a>a X; a<? X", "a>a X"},
		"a node without a trace": {false, "a>b X; a<? Z; c<? Y; c>a Z",
			"a>b X; ?>c Y (sent outside the traces); c>a Z"},
		"recorded between cut and marker": {false, "a>b V; a>b X; a>b MARKER; a>b Y; b<a V; b=; b<a X; b<a MARKER; b<a Y",
			"a>b V; a>b X (saved as in flight); a>b MARKER; a>b Y"},
		"a cut without markers records nothing": {false, "a>b X; b=; b<a X", "a>b X"},
	} {
		if d := New(story(c.ordered, c.events)); arrows(d) != c.want || d.Notes != nil {
			t.Errorf("%s:\n got %s %q\nwant %s", name, arrows(d), d.Notes, c.want)
		}
	}
}

func TestALineComesOutOfAMissingNodeBelowTheOneThatWentIn(t *testing.T) {
	d := New(story(false, "a>b X; a<? Z; a>b V; c<? Y; c>a Z; c<? W"))
	for i := 1; i < len(d.messages); i++ {
		if before, m := d.messages[i-1], d.messages[i]; m.top < before.bottom {
			t.Errorf("%s starts at %d, above the end of %s at %d", m.line, m.top, before.line, before.bottom)
		}
	}
}

func TestImpossibleTracesAreNoted(t *testing.T) {
	d := New(story(false, "a<b Y; a>b X; b<a X; b>a Y"))
	if len(d.Notes) != 1 || !strings.Contains(d.Notes[0], `a receives "Y" before it can have been sent`) {
		t.Errorf("got %q", d.Notes)
	}
}

func TestTheEndsOfARingAreNeighbours(t *testing.T) {
	for algorithm, want := range map[string]int{"ring": 1, "bully": -2} {
		run := story(false, "c>a X")
		run.Algorithm = algorithm
		if d := New(run); d.span(d.messages[0]) != want {
			t.Errorf("%s: the arrow spans %d lanes, want %d", algorithm, d.span(d.messages[0]), want)
		}
	}
}

func TestTextColoursByKindOnRequest(t *testing.T) {
	var out strings.Builder
	if err := New(story(false, "a>b E; a>b C")).Text(&out, true); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"\x1b[34mo-->\x1b[m:", "\x1b[33mC\x1b[m\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in %q", want, out.String())
		}
	}
}

// Play a run with few distinct lines, late and reordered deliveries, losses,
// and failed attempts of which some arrive. Then forget the order across nodes.
func TestAnyRunIsDrawnCausally(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(s ...string) string { return rapid.SampledFrom(s).Draw(t, "pick") }
		events, flying, receives := []string{"a=", "b=", "c="}, []string{}, 0
		for range rapid.IntRange(0, 60).Draw(t, "length") {
			if len(flying) > 0 && rapid.Bool().Draw(t, "deliver") {
				i := rapid.IntRange(0, len(flying)-1).Draw(t, "which")
				events, flying, receives = append(events, flying[i]), slices.Delete(flying, i, i+1), receives+1
				continue
			}
			from, to, line := pick(abc.Nodes...), pick(abc.Nodes...), pick("X", "Y")
			events = append(events, from+">"+to+" "+line)
			flying = append(flying, to+"<"+map[string]string{"X": from, "Y": "?"}[line]+" "+line)
			if pick("ok", "ok", "failed") == "failed" {
				events = append(events, from+"!"+to)
			}
		}
		ordered := rapid.Bool().Draw(t, "ordered")
		run := story(ordered, strings.Join(events, "; "))
		if !ordered {
			slices.SortStableFunc(run.Events, func(a, b trace.Event) int { return strings.Compare(b.Node, a.Node) })
		}
		whole := &Diagram{header: run.Header}
		whole.order(run)
		for _, m := range whole.messages {
			if m.received != nil && m.sent != nil && m.sent.message.line == m.line && m.sent.message.to == m.received.lane {
				receives--
			}
		}
		if receives != 0 || whole.Notes != nil {
			t.Fatalf("%d receives have no send in %s", receives, strings.Join(events, "; "))
		}
		d := New(run)
		for _, m := range d.messages {
			if m.received != nil && m.received.y <= m.sent.y {
				t.Fatalf("an arrow does not point down in %s", strings.Join(events, "; "))
			}
		}
		wellFormed(t, d)
	})
}

// wellFormed wants text from a trace to stay text, in both outputs.
func wellFormed(t rapid.TB, d *Diagram) {
	var svg, text strings.Builder
	if d.SVG(&svg) != nil || d.Text(&text, false) != nil {
		t.Fatal("writing failed")
	}
	if strings.ContainsFunc(text.String(), func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
		t.Fatalf("unfit for a terminal: %q", text.String())
	}
	for decoder := xml.NewDecoder(strings.NewReader(svg.String())); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return
		} else if err != nil {
			t.Fatalf("%v in %s", err, svg.String())
		}
		element, ok := token.(xml.StartElement)
		if ok && !slices.Contains([]string{"svg", "title", "style", "rect", "text", "path", "g"}, element.Name.Local) {
			t.Fatalf("the picture has a %s", element.Name.Local)
		}
		if attributes := fmt.Sprint(element.Attr); strings.Contains(attributes, "NaN") || strings.Contains(attributes, "9223372036") {
			t.Fatalf("no such place: %s", attributes)
		}
	}
}

func FuzzDraw(f *testing.F) {
	version1, err := os.ReadFile("../trace/testdata/version1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(version1))
	for _, field := range []string{"n4", "ring", "announce", "initiator", "E"} {
		f.Add(strings.ReplaceAll(string(version1), field, `<b>&\u001b[2J\n\u202e]]>%s`))
	}
	f.Add(`{"version":1,"nodes":["a"]}` + "\n" + `{"node":"a","event":"receive","peer":"a"}`)
	f.Fuzz(func(t *testing.T, file string) {
		var run trace.Run
		if run.Read("f", strings.NewReader(file)) == nil && run.Nodes != nil {
			wellFormed(t, New(&run))
		}
	})
}
