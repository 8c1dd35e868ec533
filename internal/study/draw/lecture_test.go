package draw

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ringcat/internal/study/trace"
)

// released is controlled distance on n3, n1, n4 and n2, as the first release's
// simulator traced it: with no stages, no drops and no flag in the header.
func released(t *testing.T) *Diagram {
	file, err := os.Open("testdata/controlled-distance.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var run trace.Run
	err = run.Read("released", file)
	if err != nil {
		t.Fatal(err)
	}
	return New(&run)
}

// annotations lists those of one kind, lane by lane.
func annotations(d *Diagram, what trace.What) string {
	var list []string
	for lane := range d.lanes {
		for _, s := range d.steps {
			if s.lane == lane && s.what == what {
				list = append(list, d.lanes[lane].name+" "+s.text)
			}
		}
	}
	return strings.Join(list, "; ")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestAVersion1TraceGetsStagesAndDrops(t *testing.T) {
	d := released(t)
	expect(t, annotations(d, beginsStage), "n3 stage 1, distance 1; n3 stage 2, distance 2; n1 stage 1, distance 1; "+
		"n4 stage 1, distance 1; n4 stage 2, distance 2; n4 stage 3, distance 4; n2 stage 1, distance 1")
	expect(t, annotations(d, dropsID), "n3 drops n1; n3 drops n2; n4 drops n1; n4 drops n2; n4 drops n3; n4 drops n3")
}

func TestStagePanels(t *testing.T) {
	d := released(t)
	panels := d.stagePanels()
	var got []string
	for _, p := range panels {
		got = append(got, p.heading+": "+p.summary)
	}
	expect(t, strings.Join(got, "\n"), `stage 1, distance 1: 4 candidates, 12 messages, 2 remaining
stage 2, distance 2: 2 candidates, 12 messages, 1 remaining
stage 3, distance 4: 1 candidate, 8 messages, 1 remaining
announcement: 4 messages`)

	got = nil
	for _, j := range d.journeys(panels[1].messages) {
		got = append(got, fmt.Sprintf("%s %+d: out %d, back %d, dropped %v", d.lanes[j.origin].name, j.direction, j.out.links, j.back.links, j.out.last.dropped))
	}
	slices.Sort(got)
	expect(t, strings.Join(got, "\n"), `n3 +1: out 2, back 0, dropped true
n3 -1: out 2, back 0, dropped true
n4 +1: out 2, back 2, dropped false
n4 -1: out 2, back 2, dropped false`)
	expect(t, states(panels[1]), "stops here, out already, goes on, out already")
}

func states(p panel) string {
	var list []string
	for _, v := range p.nodes {
		list = append(list, v.state)
	}
	return strings.Join(list, ", ")
}

func timePanels(t *testing.T, d *Diagram) []panel {
	panels, err := d.timePanels()
	if err != nil {
		t.Fatal(err)
	}
	return panels
}

func TestTimePanels(t *testing.T) {
	panels := timePanels(t, released(t))
	if len(panels) != 15 {
		t.Fatalf("got %d panels for the times 0 to 14", len(panels))
	}
	for time, want := range map[int]string{
		0:  "time 0: 8 in flight, 8 sent so far: candidate, candidate, candidate, candidate",
		1:  "time 1: 4 in flight, 12 sent so far: candidate, defeated, candidate, defeated",
		11: "time 11: 1 in flight, 34 sent so far: defeated, defeated, leader, follows n4",
		14: "time 14: 0 in flight, 36 sent so far: follows n4, follows n4, leader, follows n4",
	} {
		p := panels[time]
		expect(t, p.heading+": "+p.summary+": "+states(p), want)
	}
	expect(t, panels[1].nodes[2].drops(), "drops n1, n2")
	expect(t, fmt.Sprint(panels[2].nodes[2].dropped), "[]")
}

// timed is a simulated story whose events happen at these times.
func timed(events string, times ...float64) *trace.Run {
	run := story(true, events)
	for i, time := range times {
		run.Events[i].Time = time
	}
	return run
}

func flights(t *testing.T, d *Diagram) string {
	var list []string
	for _, p := range timePanels(t, d) {
		entry := p.heading + ":"
		for _, m := range p.messages {
			entry += " " + m.line
		}
		list = append(list, entry)
	}
	return strings.Join(list, "; ")
}

func TestWhatIsInFlight(t *testing.T) {
	const events = "a>b X; a>c Y; c<a Y; c>a Z; a<c Z; b<a X"
	expect(t, flights(t, New(timed(events, 0, 0, 1, 1.25, 1.5, 300))), "time 0: X Y; time 1: X Z; time 300:")
	expect(t, flights(t, New(timed(events, 0, 0, 0.01, 0.01, 0.03, 0.03))), "time 0: X Y; time 0.01: X Z; time 0.03:")
	// Without one clock, the times mean nothing.
	run := timed(events, 7, 7, 0, 0, 9, 500)
	run.Ordered = false
	run.Simulated = false
	expect(t, flights(t, New(run)), "round 0: X Y; round 1: Z; round 2:")
}

func TestEveryStepLiesBetweenTheTicksOfItsTime(t *testing.T) {
	uneven := New(timed("a>b X; a>c Y; c<a Y; c#; c^; c>a Z; a<c Z; b<a X", 0, 0.1, 0.9, 1, 1.2, 1.2, 2.5, 300))
	for _, d := range []*Diagram{released(t), uneven} {
		st := d.newSpaceTime(canvas{}, laneStyle{annotated: true, byClock: d.clock.simulated})
		if len(st.ticks) < 4 {
			t.Fatalf("the ticks are %v", st.ticks)
		}
		for _, s := range st.rows {
			for _, tick := range st.ticks {
				if s.time >= tick.number && s.y < tick.y || s.time < tick.number && s.y > tick.y {
					t.Errorf("a step of time %v is at %d, and the tick of %v at %d", s.time, s.y, tick.number, tick.y)
				}
			}
		}
	}
}

// asFarRun is a story of as-far, in which the lines A, B and C carry those ids.
func asFarRun(events string, times ...float64) *Diagram {
	run := timed(events, times...)
	run.Algorithm = asFar
	for i, e := range run.Events {
		run.Events[i].Kind = kindElection
		run.Events[i].Line = "as-far ELECTION from=? id=" + strings.ToLower(e.Line)
	}
	return New(run)
}

func TestOnlyAnIDThatIsNeverPassedOnIsDropped(t *testing.T) {
	for name, c := range map[string]struct {
		d    *Diagram
		want string
	}{
		"dropped":                 {asFarRun("a>b A; b<a A"), "b drops a"},
		"passed on after another": {asFarRun("a>b A; a>b C; b<a A; b<a C; b>c B; b>c C"), "b drops a"},
		"home again":              {asFarRun("a>b B; b<a B"), ""},
		"a duplicate":             {asFarRun("a>b A; b<a A; b>c A; b<a A"), ""},
		"held up by a dead peer":  {asFarRun("b>c B; b!c; a>b A; b<a A"), ""},
		"a crash before the send": {asFarRun("a>b A; b<a A; b#", 0, 1, 1), ""},
		"a crash long after":      {asFarRun("a>b A; b<a A; b#", 0, 1, 5), "b drops a"},
		"passed on after restart": {asFarRun("a>b A; b<a A; b#; b^; a>b A; b<a A; b>c A", 0, 1, 5, 6, 7, 8, 8), "b drops a"},
	} {
		expect(t, name+": "+annotations(c.d, dropsID), name+": "+c.want)
	}
}

func TestTheCounterOfAllTheWay(t *testing.T) {
	run := story(false, "a<c c; a<c a; a<c c; a<c b; a#; a^; a<c b")
	run.Algorithm = allTheWay
	for i, e := range run.Events {
		run.Events[i].Kind = kindElection
		run.Events[i].Line = "all-the-way ELECTION from=c id=" + e.Line + " hops=3"
	}
	expect(t, annotations(New(run), countsID), "a seen 2; a seen 2 of 3; a seen 3 of 3; a seen 2")
}

func TestACommonPrefixIsLeftOutOfTheCircles(t *testing.T) {
	for names, want := range map[string]string{
		"ukko049 ukko1008": "ukko", "n1 n2": "", "1 2": "", "ukko ukko2": "", "ukko1 akka1": "", "10.0.0.1 10.0.0.2": "10.0.0.",
	} {
		var lanes []lane
		for name := range strings.FieldsSeq(names) {
			lanes = append(lanes, lane{name: name})
		}
		expect(t, commonPrefix(lanes), want)
	}
}

func TestJourneysThatShareALinkTakeTracksOfTheirOwn(t *testing.T) {
	r := &ringView{Diagram: released(t)}
	tracks := r.tracks([]journey{
		{origin: 0, direction: 1, out: leg{links: 2}},
		{origin: 2, direction: 1, out: leg{links: 1}},
		{origin: 3, direction: 1, out: leg{links: 2}}, // on to the first one's first link
		{origin: 1, direction: -1, out: leg{links: 4}},
		{origin: 1, direction: 1, out: leg{links: 4}},
	})
	expect(t, fmt.Sprint(tracks), "[0 0 1 0 2]")
}
