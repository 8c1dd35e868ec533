package draw

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"ringcat/internal/study/trace"
)

// wellFormed wants text from a trace to stay text, in every output.
func wellFormed(t rapid.TB, d *Diagram) {
	text := textOf(t, d)
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) || !utf8.ValidString(text) {
		t.Fatalf("unfit for a terminal: %q", text)
	}
	for _, compact := range []bool{false, true} {
		d.Compact = compact
		wellFormedSVG(t, output(t, d.SVG))
	}
	wellFormedSVG(t, output(t, d.Ring))

	// The page has pictures in it, and none of the trace's markup outside them.
	page := output(t, d.HTML)
	for _, part := range strings.Split(page, "<svg")[1:] {
		picture, _, _ := strings.Cut(part, "</svg>")
		wellFormedSVG(t, "<svg"+picture+"</svg>")
	}
	if strings.Count(page, "<script") != 1 || strings.Contains(page, "<b>") {
		t.Fatalf("markup got into %s", page)
	}
}

func output(t rapid.TB, write func(io.Writer) error) string {
	var out strings.Builder
	err := write(&out)
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wellFormedSVG(t rapid.TB, svg string) {
	decoder := xml.NewDecoder(strings.NewReader(svg))
	for {
		token, err := decoder.Token()
		if err == io.EOF {
			return
		}
		if err != nil {
			t.Fatalf("%v in %s", err, svg)
		}
		element, isElement := token.(xml.StartElement)
		if !isElement {
			continue
		}
		if !slices.Contains([]string{"svg", "title", "style", "rect", "circle", "text", "path", "g"}, element.Name.Local) {
			t.Fatalf("the picture has a %s", element.Name.Local)
		}
		attributes := fmt.Sprint(element.Attr)
		for _, wrong := range []string{"NaN", "Inf", "9223372036", "%!", "<b>"} {
			if strings.Contains(attributes, wrong) {
				t.Fatalf("%s in the attributes %s", wrong, attributes)
			}
		}
	}
}

const hostile = `</script><script><b>&\u001b[2J\n\u202e]]>\"%s`

func FuzzDraw(f *testing.F) {
	for _, path := range []string{"../trace/testdata/version1.jsonl", "testdata/controlled-distance.jsonl", "testdata/watched.jsonl"} {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(content))
		for _, field := range []string{"n4", "ring", "announce", "initiator", "candidate", "E", "left=1", "news", "local", `"a"`, "10.77.0.255", "--loss"} {
			word := strings.Trim(field, `"`)
			for _, instead := range []string{hostile, strings.Repeat("ä", 200)} {
				f.Add(strings.ReplaceAll(string(content), field, strings.Replace(field, word, instead, 1)))
			}
		}
	}
	f.Add(`{"version":1,"nodes":["a"]}`)
	f.Add(`{"version":1,"nodes":["a"]}` + "\n" + `{"node":"a","event":"receive","peer":"a"}`)
	f.Fuzz(func(t *testing.T, file string) {
		var run trace.Run
		if run.Read("f", strings.NewReader(file)) == nil && run.Nodes != nil && len(run.Events) < maxPanels/2 {
			wellFormed(t, Options{Clocks: Lamport}.New(&run))
		}
	})
}

// The annotations and the stage panels read the fields of lines. Give them
// events that no run of the algorithms could have had.
func TestNonsenseIsStillDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(s ...string) string { return rapid.SampledFrom(s).Draw(t, "pick") }
		nodes := []string{"a", "b", "c", "d", "e"}[:rapid.IntRange(1, 5).Draw(t, "size")]
		run := &trace.Run{Ordered: rapid.Bool().Draw(t, "ordered")}
		run.Header = trace.Header{Algorithm: pick(controlledDistance, asFar, allTheWay, ""), Nodes: nodes, Simulated: run.Ordered && rapid.Bool().Draw(t, "simulated")}
		now := 0.0
		for range rapid.IntRange(0, 40).Draw(t, "length") {
			now += rapid.SampledFrom([]float64{0, 0, 1e-9, 0.01, 1, 1e9}).Draw(t, "pause")
			what := pick("send", "send", "send", "receive", "receive", "failed", "crash", "restart", "decide", "cut", "state", "give-up", "print", "hang", "resume", "partition", "heal")
			kind := pick(kindForth, kindForth, kindBack, kindElection, kindNotify)
			line := fmt.Sprintf("p %s from=a id=%s left=%s hops=2 going=%s", kind, pick("a", "b", "z"), pick("1", "2", "3", "32768"), pick("forward", "backward"))
			run.Events = append(run.Events, trace.Event{Node: pick(nodes...), Time: now, What: trace.What(what), Peer: pick(nodes...), Kind: kind, Line: line,
				Side: []string{pick(nodes...)}, Others: []string{pick(nodes...)}})
		}
		options := Options{Clocks: Clocks(pick("", "lamport", "vector")), Grep: regexp.MustCompile(pick("", "BACK", "id=a", "nothing"))}
		wellFormed(t, options.New(run))

		// A part of the run is drawn, or is refused for being empty.
		options.Only = Range{"1-3", 1, 3}
		var part strings.Builder
		if err := options.New(run).SVG(&part); !strings.HasPrefix(fmt.Sprint(err), "nothing happens") {
			wellFormedSVG(t, part.String())
		}
	})
}

func TestTooManyPanelsAreRefusedBeforeAnyOutput(t *testing.T) {
	var events []string
	for i := range maxPanels / 2 {
		events = append(events, fmt.Sprintf("a>b %d; b<a %[1]d; b>a %[1]d; a<b %[1]d", i))
	}
	d := New(story(false, strings.Join(events, "; ")))
	for _, write := range []func(io.Writer) error{d.Ring, d.HTML} {
		var out strings.Builder
		err := write(&out)
		if !strings.Contains(fmt.Sprint(err), "limit of 1,000 panels") || out.Len() > 0 {
			t.Errorf("got %v and %d bytes", err, out.Len())
		}
	}
	err := d.Only.Set("1-1000")
	if err != nil {
		t.Fatal(err)
	}
	drawn := strings.Count(output(t, d.Ring), `class="panel"`)
	if drawn != maxPanels {
		t.Errorf("got %d panels", drawn)
	}
}
