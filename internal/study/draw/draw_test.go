package draw

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ringcat/internal/study/trace"
)

func TestMain(m *testing.M) {
	err := flag.Set("rapid.seed", "1")
	if err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var abc = trace.Header{Algorithm: "ring", Nodes: []string{"a", "b", "c"}}

// story makes a run of events such as "a>b X" (a sends X to b), "a!b" (that
// failed), "b<a X" (b receives it), "b<? X" (from nobody knows whom), "a=" (a
// takes its snapshot), "a#" (it crashes) and "a^" (it restarts).
func story(simulated bool, events string) *trace.Run {
	run := &trace.Run{Header: abc, Ordered: simulated}
	run.Simulated = simulated
	whats := map[byte]trace.What{
		'>': trace.Send, '!': trace.Failed, '<': trace.Receive, '=': trace.Cut, '#': trace.Crash, '^': trace.Restart,
	}
	for event := range strings.SplitSeq(events, "; ") {
		who, line, _ := strings.Cut(event, " ")
		run.Events = append(run.Events, trace.Event{Node: who[:1], What: whats[who[1]], Peer: strings.Trim(who[2:], "?"), Line: line})
	}
	return run
}

// arrows lists what is drawn, from the top.
func arrows(d *Diagram) string {
	var list []string
	for _, s := range d.place(laneStyle{}).rows {
		m := s.message
		if m != nil && (s.what == trace.Send || m.sent == nil || m.fate == duplicate) {
			list = append(list, fmt.Sprintf("%c>%c %s%s", "?abc"[m.from+1], "abc"[m.to], m.line, m.remark()))
		}
	}
	return strings.Join(list, "; ")
}

func TestArrows(t *testing.T) {
	for name, c := range map[string]struct {
		simulated    bool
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
		"a restart ends a run of retries":       {false, "a>b X; a!b; a#; a^; a>b X; a!b", "a>b X (no receipt); a>b X (no receipt)"},
		"a restart forgets the cut":             {false, "a>b X; a>b MARKER; b=; b#; b^; b<a X; b<a MARKER", "a>b X; a>b MARKER"},
		"a cut without markers records nothing": {false, "a>b X; b=; b<a X", "a>b X"},
	} {
		d := New(story(c.simulated, c.events))
		if arrows(d) != c.want || d.Notes != nil {
			t.Errorf("%s:\n got %s %q\nwant %s", name, arrows(d), d.Notes, c.want)
		}
	}
}

func TestALineComesOutOfAMissingNodeBelowTheOneThatWentIn(t *testing.T) {
	d := New(story(false, "a>b X; a<? Z; a>b V; c<? Y; c>a Z; c<? W"))
	d.place(laneStyle{})
	for i := 1; i < len(d.messages); i++ {
		before, m := d.messages[i-1], d.messages[i]
		if m.top < before.bottom {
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
		d := New(run)
		if d.span(d.messages[0]) != want {
			t.Errorf("%s: the arrow spans %d lanes, want %d", algorithm, d.span(d.messages[0]), want)
		}
	}
}

func TestTextColoursByKindOnRequest(t *testing.T) {
	var out strings.Builder
	err := New(story(false, "a>b E; a>b C")).Text(&out, true)
	if err != nil {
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
				events = append(events, flying[i])
				flying = slices.Delete(flying, i, i+1)
				receives++
				continue
			}
			from, to, line := pick(abc.Nodes...), pick(abc.Nodes...), pick("X", "Y")
			events = append(events, from+">"+to+" "+line)
			if line == "X" {
				flying = append(flying, to+"<"+from+" X")
			} else {
				flying = append(flying, to+"<? Y") // this line names no sender
			}
			if pick("ok", "ok", "failed") == "failed" {
				events = append(events, from+"!"+to)
			}
		}
		ordered := rapid.Bool().Draw(t, "ordered")
		run := story(ordered, strings.Join(events, "; "))
		if !ordered {
			slices.SortStableFunc(run.Events, func(a, b trace.Event) int { return strings.Compare(b.Node, a.Node) })
		}
		whole := &Diagram{header: run.Header, ordered: ordered}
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
		for _, byClock := range []bool{false, true} {
			d.place(laneStyle{byClock: byClock})
			for _, m := range d.messages {
				if m.received != nil && m.received.y <= m.sent.y {
					t.Fatalf("an arrow does not point down in %s", strings.Join(events, "; "))
				}
			}
		}
		wellFormed(t, d)
	})
}

func textOf(t rapid.TB, d *Diagram) string {
	var out strings.Builder
	err := d.Text(&out, false)
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAWatchedNetwork(t *testing.T) {
	run := story(false, "a>b; a!b; a>b E [a]; b<a E [a]; b>c -e E [a]; b#; b^; b>a REPEAT b; a<b REPEAT b; a>b")
	run.Algorithm = ""
	run.Ordered = true
	run.Events[4].Malformed = true
	want := `3 nodes

a   b   c
o--x|   :   a call (no receipt)
o-->|   :   E [a]
|   o--x:   -e E [a] (malformed, unread)
|   X   :   b: crashes
|   ^   :   b: restarts
|<--o   :   REPEAT b
o--x|   :   an empty line (unread)
`
	d := New(run)
	if textOf(t, d) != want {
		t.Errorf("got\n%swant\n%s", textOf(t, d), want)
	}
	if !slices.Equal(d.kinds, []string{"E", "REPEAT"}) {
		t.Errorf("the kinds are %q", d.kinds)
	}
	wellFormed(t, d)
}

func TestALaneHasAGapWhileItsNodeIsDown(t *testing.T) {
	d := New(story(false, "a>b X; a#; a^; a>b Y"))
	var out strings.Builder
	st := d.newSpaceTime(newCanvas(&out), laneStyle{})
	st.rails()
	st.Flush()
	crash, restart := st.at(0, d.steps[1].y), st.at(0, d.steps[2].y)
	for _, want := range []string{fmt.Sprintf(`L%v"`, crash), fmt.Sprintf(`"M%vL`, restart)} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in %s", want, out.String())
		}
	}
}

func TestAnUnknownAlgorithmIsARingOnlyIfItsMessagesKeepToOne(t *testing.T) {
	for messages, want := range map[string]bool{
		"ab bc cd da":             false,
		"ab bc ca":                false,
		"ba cb dc ad":             false,
		"ab bd da ab bd da":       false, // c is absent
		"ab bc cd da ab bd da":    false, // c has crashed
		"ab ba bc cb cd dc da ad": false,
		"ab ac ad":                true,
		"ab ba ac ca":             true,
		"ab ac ba bc ca cb":       true,
		"ab bc cd da ac bd":       true,
	} {
		var events []string
		for m := range strings.FieldsSeq(messages) {
			events = append(events, fmt.Sprintf("%c>%c X; %[2]c<%[1]c X", m[0], m[1]))
		}
		run := story(false, strings.Join(events, "; "))
		run.Header = trace.Header{Nodes: []string{"a", "b", "c", "d"}}
		if New(run).mesh != want {
			t.Errorf("%s: want mesh to be %v", messages, want)
		}
	}
}

func TestTheKindOfAnyLine(t *testing.T) {
	for line, want := range map[string]string{
		"REQ:3": "REQ", "ping|1": "ping", `{"seq": 1, "type": "ack"}`: "ack", `{"seq":1}`: "", `\x00\xff`: "", "17": "",
		"bully VOTE from=a": "VOTE", "token x from=a id=3": "token", "tervehdys ja päivää": "tervehdys",
	} {
		kind, hasFields := kindOf(trace.Event{Line: line})
		if kind != want || hasFields != (want == "VOTE") {
			t.Errorf("%s: got %q and %v, want %q", line, kind, hasFields, want)
		}
	}
}

func TestAWatchersRoundsKeepAllButTheFinestOrder(t *testing.T) {
	run := timed("a>b X; b<a X; a>c Y; c<a Y; a>b Z; b<a Z; b>c W", 0, 0.001, 0.002, 0.003, 0.05, 0.051, 2)
	run.Simulated = false
	expect(t, flights(t, New(run)), "round 0 at 0.00 s: X Y; round 1 at 0.00 s: Z; round 2 at 0.05 s:; round 3 at 2.00 s: W")
}

func TestReSendsThatAdvanceAClockKeepAnArrowEach(t *testing.T) {
	run := story(false, "a>b X; a>b X; a>b X; b<a X; b<a X; b<a X")
	expect(t, arrows(Options{Clocks: Lamport}.New(run)), "a>b X; a>b X; a>b X")
}
