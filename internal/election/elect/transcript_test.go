package elect_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"ringcat/internal/cluster"
	"ringcat/internal/common/fault"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
)

var update = flag.Bool("update", false, "rewrite the transcripts")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scenario takes the options of ringctl sim as NAME=VALUE.
func scenario(algorithm, mode, ids string, options ...string) *sim.Scenario {
	s := &sim.Scenario{
		Algorithm: must(elect.Find(elect.Algorithms, algorithm)),
		Mode:      must(elect.Find(elect.Modes, mode)),
		Nodes:     must(sim.FromIDs(must(fault.ParseList(ids, sim.ParseNumber)), cluster.Highest)),
	}
	for _, option := range sim.Options() {
		for _, given := range options {
			if value, ok := strings.CutPrefix(given, option.Name+"="); ok {
				must(0, option.Read(s, value))
			}
		}
	}
	return s
}

func TestTranscripts(t *testing.T) {
	for name, s := range map[string]*sim.Scenario{
		"ring":                scenario("ring", "announce", "2,3,1"),
		"ring-first-absent":   scenario("ring", "announce", "3,1,2", "absent=3", "wait=1"),
		"bully":               scenario("bully", "announce", "2,3,1", "wake=1"),
		"bully-top-absent":    scenario("bully", "coordinator", "2,3,1", "absent=3", "wait=1"),
		"all-the-way":         scenario("all-the-way", "announce", "2,3,1", "wake=2"),
		"as-far":              scenario("as-far", "announce", "3,2,1"),
		"as-far-markers":      scenario("as-far", "chandy-lamport", "2,3,1", "wake=2"),
		"controlled-distance": scenario("controlled-distance", "announce", "2,3,1"),
	} {
		t.Run(name, func(t *testing.T) {
			file, got := "testdata/"+name+".txt", transcript(s)
			if *update {
				must(0, os.WriteFile(file, []byte(got), 0o644))
			}
			if got != string(must(os.ReadFile(file))) {
				t.Errorf("not as in %s:\n%s", file, got)
			}
		})
	}
}

func transcript(s *sim.Scenario) string {
	wire := elect.Wire{Names: s.Nodes.Names(), Algorithm: s.Algorithm, Mode: s.Mode}
	lines := []string{"# ringctl sim " + strings.Join(s.Args(), " ")}
	must(s.Run(sim.Hooks{Event: func(e sim.Event) {
		line := fmt.Sprintf("t=%s\t%s %s", sim.FormatTime(e.At), s.Nodes.Name(e.Node), e.What)
		if e.State != "" {
			line += " " + string(e.State)
		} else if e.Peer != cluster.Nobody {
			line += " " + s.Nodes.Name(e.Peer)
		}
		if e.Message.Kind != nil {
			line += ": " + wire.Encode(e.Message)
		}
		lines = append(lines, line)
	}}))
	return strings.Join(lines, "\n") + "\n"
}
