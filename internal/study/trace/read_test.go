package trace

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

// version1 has every event and field of the first format. It never changes.
func version1(t testing.TB) string {
	data, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func read(files ...string) (*Run, error) {
	run := &Run{}
	for i, file := range files {
		err := run.Read(fmt.Sprint("f", i+1), strings.NewReader(file))
		if err != nil {
			return run, err
		}
	}
	return run, nil
}

func TestVersion1OpensWhole(t *testing.T) {
	header := Header{Version: 1, Algorithm: "ring", Snapshot: "announce", Nodes: []string{"n3", "n1", "n4"}}
	events := []Event{
		{Node: "n3", Time: 0, What: Become, State: "initiator"},
		{Node: "n3", Time: 0, What: Send, Peer: "n1", Kind: "E", Line: "E [n3]"},
		{Node: "n1", Time: 0.5, What: Crash},
		{Node: "n3", Time: 1, What: Failed, Peer: "n1"},
		{Node: "n3", Time: 300, What: Send, Peer: "n4", Kind: "E", Line: "E [n3]"},
		{Node: "n4", Time: 301, What: Receive, Kind: "E", Line: "E [n3]"},
		{Node: "n4", Time: 301, What: Send, Peer: "n3", Kind: "E", Line: "E [n3, n4]"},
		{Node: "n3", Time: 302, What: Receive, Peer: "n4", Kind: "E", Line: "E [n3, n4]"},
		{Node: "n3", Time: 302, What: Decide, Peer: "n4"},
		{Node: "n3", Time: 302, What: Cut},
		{Node: "n4", Time: 630, What: GiveUp},
	}
	var written strings.Builder
	w := NewWriter(&written, header)
	for _, e := range events {
		w.Write(e)
	}
	clean := version1(t)
	for name, file := range map[string]string{
		"as committed":    clean,
		"as written now":  written.String(),
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":          "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"blank lines":     "\n" + strings.ReplaceAll(clean, "\n", " \n\n\t"),
		"no last newline": strings.TrimSpace(clean),
		"unknown fields":  strings.ReplaceAll(clean, "}", `,"extra":{"version":9}}`),
	} {
		run, err := read(file)
		if err != nil || !reflect.DeepEqual(run.Header, header) || !reflect.DeepEqual(run.Events, events) || run.Notes != nil || !run.Ordered {
			t.Errorf("%s: got %+v, %v", name, run, err)
		}
	}
}

func TestTornAtAnyByte(t *testing.T) {
	whole := version1(t)
	header, _, _ := strings.Cut(whole, "\n")
	next := header + "\n"
	for size := range len(whole) {
		file := whole[:size]
		events, notes := max(strings.Count(file, "}")-1, 0), 1
		if size == 0 || strings.HasSuffix(strings.TrimSpace(file), "}") {
			notes = 0
		}
		for how, files := range map[string][]string{"apart": {file, next}, "joined by cat": {file + next}} {
			run, err := read(files...)
			if err != nil || len(run.Events) != events || len(run.Notes) != notes {
				t.Fatalf("%d bytes, %s: %d events, notes %q, %v; want %d and %d", size, how, len(run.Events), run.Notes, err, events, notes)
			}
		}
	}
}

const (
	header = `{"version":1,"algorithm":"ring","nodes":["a","b"]}` + "\n"
	cutA   = `{"node":"a","event":"cut"}` + "\n"
	cutB   = `{"node":"b","event":"cut"}` + "\n"
)

func TestATracePerNode(t *testing.T) {
	for _, files := range [][]string{{header + cutA, header + cutB}, {header + cutA + "\ufeff" + header + cutB}} {
		run, err := read(files...)
		if err != nil || len(run.Events) != 2 || run.Ordered || run.Notes != nil {
			t.Errorf("%q: got %+v, %v", files, run, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for want, files := range map[string][]string{
		"f1:1: not a trace":                    {"ukko1\nukko2\n"},
		"f2:1: not a trace":                    {header, cutA},
		"f1:1: the trace is of version 2":      {`{"version":2,"nodes":{"a":1}}`},
		`f1:1: "version" has the wrong type`:   {`{"version":"1"}`},
		"f1:1: the header needs":               {`{"version":1}`},
		`f1:1: the name "a" is empty or`:       {`{"version":1,"nodes":["a","a"]}`},
		"f1:1: 129 nodes are more than":        {`{"version":1,"nodes":[` + strings.Repeat(`"a",`, MaxNodes) + `"a"]}`},
		"f1:2: not a whole line of JSON":       {header + "{\"node\n" + cutA},
		"f1:2: not a JSON object":              {header + "[]"},
		`f1:2: "time" has the wrong type`:      {header + `{"node":"a","time":"noon"}`},
		`f1:2: no such event as "nap"`:         {header + `{"node":"a","event":"nap"}`},
		`f1:2: the node "z" is not in`:         {header + `{"node":"z","event":"cut"}`},
		`f1:2: the peer "" is not in`:          {header + `{"node":"a","event":"send"}`},
		`f1:2: the peer "z" is not in`:         {header + `{"node":"a","event":"receive","peer":"z"}`},
		`f1:2: "base64" is not`:                {header + `{"node":"a","event":"print","base64":"!"}`},
		`f1:2: a partition needs`:              {header + `{"event":"partition","side":["a"]}`},
		`f1:2: the node "y" is not in`:         {header + `{"event":"heal","side":["a"],"others":["y"]}`},
		"f1:2: the line is longer":             {header + strings.Repeat("x", 4<<20+1)},
		"f2:1: not the same run as f1":         {header, strings.Replace(header, "ring", "bully", 1)},
		`f2:2: "a" already has a trace, in f1`: {header + cutA, header + cutA},
	} {
		_, err := read(files...)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLimitsCoverAllTraces(t *testing.T) {
	for want, run := range map[string]*Run{
		"limit of 500,000 events": {Events: make([]Event, MaxEvents-1)},
		"limit of 256 MiB":        {bytes: MaxBytes - len(header+cutA)},
	} {
		err := run.Read("f", strings.NewReader(header+cutA+cutB))
		if err == nil || !strings.HasPrefix(err.Error(), "f:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the %s at line 3", err, want)
		}
	}
}

func TestAdditionsToVersion1(t *testing.T) {
	var file strings.Builder
	w := NewWriter(&file, Header{Nodes: []string{"a", "b"}, Simulated: true})
	events := []Event{
		{Node: "a", What: Crash},
		{Node: "a", What: Restart},
		{Node: "a", What: Send, Peer: "b", Line: "hello", Malformed: true},
		{Node: "a", What: Send, Peer: "b", Line: "x", ID: 1, Fate: Lost, Protocol: "udp", Port: 9},
		{Node: "a", What: Send, Line: "anybody?", ID: 2, Fate: Unread, Group: "239.1.1.1"},
		{Node: "b", What: Print, Stream: Stderr, Line: "hyvää päivää"},
		{Node: "b", What: Hang},
		{Node: "b", What: Resume},
		{What: Partition, Side: []string{"a"}, Others: []string{"b"}},
		{What: Heal, Side: []string{"a"}, Others: []string{"b"}},
	}
	for _, e := range events {
		w.Write(e)
	}
	run, err := read(file.String())
	if err != nil || !run.Simulated || !reflect.DeepEqual(run.Events, events) {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestALineOfAnyBytes(t *testing.T) {
	for _, c := range []struct{ line, written, shown string }{
		{"a -> b\nc", `"line":"a -> b\nc"}`, `a -> b\nc`},
		{"\x00\x1b[2J\u202e", `"line":"\u0000\u001b[2J`, `\x00\x1b[2J\u202e`},
		{"x\xff", `"base64":"eP8="`, `x\xff`},
	} {
		var file strings.Builder
		NewWriter(&file, Header{Nodes: []string{"a"}}).Write(Event{Node: "a", What: Print, Line: c.line})
		run, err := read(file.String())
		if err != nil || !strings.Contains(file.String(), c.written) || run.Events[0].Line != c.shown {
			t.Errorf("%q is written as %s and read as %+v, %v", c.line, &file, run.Events, err)
		}
	}
}

func TestAnIncompleteTraceSaysSo(t *testing.T) {
	run, err := read(`{"version":1,"nodes":["a"],"incomplete":"too many messages"}`)
	if err != nil || fmt.Sprint(run.Notes) != `[f1: the trace is incomplete: "too many messages"]` {
		t.Errorf("got the notes %q and %v", run.Notes, err)
	}
}

func TestAFileNameStaysText(t *testing.T) {
	for name, want := range map[string]string{
		"\x1b[31mx.trace": `\x1b[31mx.trace`,
		"a\nb":            `a\nb`,
		"\x9b\u202e":      `\x9b\u202e`,
		"my työ.trace":    "my työ.trace",
	} {
		var run Run
		err := run.Read(name, strings.NewReader(header+cutA+"{"))
		if err != nil || len(run.Notes) != 1 || !strings.HasPrefix(run.Notes[0], want+":3: ") {
			t.Errorf("got the notes %q and %v, want one about %s", run.Notes, err, want)
		}
		err = run.Read(name, strings.NewReader(header+cutA))
		if err == nil || strings.Count(err.Error(), want) != 2 {
			t.Errorf("got %q, want it to name %s twice", err, want)
		}
	}
}
