package elect_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
	"ringcat/internal/study/trace"
)

// wireFor names the nodes n1, n2... by their ids.
func wireFor(s *sim.Scenario) elect.Wire {
	var b cluster.Builder
	for _, id := range s.Nodes.IDs {
		must(0, b.Add("n"+strconv.FormatUint(id, 10)))
	}
	return elect.Wire{Names: b.Ring(s.Nodes.Elect), Algorithm: s.Algorithm, Mode: s.Mode}
}

func TestEveryMessageCrossesTheWire(t *testing.T) {
	forRandomRings(t, 60, func(t *testing.T, s *sim.Scenario, _ *rand.Rand) {
		if len(s.Nodes.IDs) < 64 {
			s = s.Schedule()
		}
		wire, env := wireFor(s), s.Env()
		must(s.Run(sim.Hooks{Event: func(e sim.Event) {
			if e.What != trace.Send {
				return
			}
			sent, line := e.Message, wire.Encode(e.Message)
			got, err := wire.Decode(env, e.Peer, line)
			if err != nil || wire.Encode(got) != line {
				t.Fatalf("%q was read as %+v, %v: %s", line, got, err, replay(s))
			}
			if got.From == cluster.Nobody {
				got.From = sent.From
			}
			if got.List, sent.List = nil, nil; got != sent {
				t.Fatalf("%q was sent as %+v and read as %+v", line, sent, got)
			}
		}}))
	})
}

func TestRefusedLines(t *testing.T) {
	for _, c := range [][3]string{
		{"ring", "as-far ELECTION from=n1 id=n1", "its sender has --algorithm as-far, and this node ring"},
		{"ring", "coordinator SAVE from=n3", "its sender has --snapshot coordinator, and this node chandy-lamport"},
		{"ring", "chandy-lamport MARKER from=n1 coordinator=n3 absent=n2", "absent"},
		{"bully", "E [n1]", "its sender has --algorithm ring, and this node bully"},
		{"bully", "bully OK from=n1", "mismatch of --elect"},
		{"bully", "bully OK from=n9", "n9 is not one of the nodes"},
		{"bully", "bully OK", "OK takes from=..."},
		{"bully", "bully HELLO from=n1", `bully has no message "HELLO"`},
		{"bully", "GET / HTTP/1.0", "not a line of the bully algorithm"},
		{"as-far", "as-far ELECTION from=n3 id=n3", "not the neighbour"},
		{"all-the-way", "all-the-way ELECTION from=n1 id=n3 hops=1", "not the distance"},
		{"hs", "controlled-distance FORTH from=n1 id=n1 left=99999999999 going=forward", "want a number from 1 to 6"},
		{"hs", "controlled-distance BACK from=n1 id=n1 going=up", "want forward or backward"},
	} {
		s := scenario(c[0], "chandy-lamport", "1,2,3")
		if _, err := wireFor(s).Decode(s.Env(), 1, c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s read %q with %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

// FuzzProcess feeds a node any lines, outcomes and timers. Whatever they are, it
// decides and saves once at most, and has one attempt to a peer under way.
func FuzzProcess(f *testing.F) {
	choose := func(algorithm, mode uint8) *sim.Scenario {
		return scenario(elect.Algorithms[int(algorithm)%len(elect.Algorithms)].Name, elect.Modes[int(mode)%len(elect.Modes)].Name, "2,4,1,3")
	}
	for algorithm := range uint8(len(elect.Algorithms)) {
		for mode := range uint8(len(elect.Modes)) {
			s := choose(algorithm, mode)
			wire, heard := wireFor(s), make([]string, 4)
			must(s.Run(sim.Hooks{Event: func(e sim.Event) {
				if e.What == trace.Receive {
					heard[e.Node] += wire.Encode(e.Message) + "\n0\n"
				}
			}}))
			for self, lines := range heard {
				f.Add(algorithm, mode, uint8(self), lines)
				f.Add(algorithm, mode, uint8(self), heard[(self+1)%4]+"t\n1\n2\nt\n"+lines+lines)
			}
		}
	}
	f.Fuzz(func(t *testing.T, algorithm, mode, place uint8, lines string) {
		s, self := choose(algorithm, mode), cluster.ID(place%4)
		wire, env := wireFor(s), s.Env()
		node := elect.NewProcess(s.Algorithm, s.Mode, env, self)
		var out elect.Effects
		var attempts []cluster.ID
		var alarms []elect.Alarm
		decisions, saves := 0, 0
		node.Start(nil, &out)
		out.Alarms = slices.Delete(out.Alarms, 1, 2) // the deadline would end most runs early
		for line := range strings.Lines(lines + "\n\n") {
			for _, send := range out.Sends {
				if line := wire.Encode(send.Message); slices.Contains(attempts, send.To) {
					t.Fatalf("it sent %q with an attempt under way", line)
				}
				attempts = append(attempts, send.To)
			}
			alarms = append(alarms, out.Alarms...)
			if out.Decision != nil {
				decisions++
				wire.Names.Name(out.Decision.Coordinator)
			}
			if out.Save != nil {
				saves++
			}
			if decisions > 1 || saves > decisions {
				t.Fatalf("%d decisions and %d saves", decisions, saves)
			}
			if out.Done || out.Failure != nil {
				return
			}
			if text := node.Awaits().Text(wire.Names); strings.Contains(text, "%") {
				t.Fatal("it awaits", text)
			}
			out.Reset()
			switch line = strings.TrimSpace(line); {
			case slices.Contains([]string{"0", "1", "2", "3", "4"}, line) && len(attempts) > 0:
				node.Attempted(attempts[0], elect.Outcome(line[0]-'0'), &out)
				attempts = attempts[1:]
			case line == "t" && len(alarms) > 0:
				node.Timer(alarms[0].Timer, &out)
				alarms = alarms[1:]
			default:
				if m, err := wire.Decode(env, self, line); err == nil {
					node.Receive(m, &out)
				}
			}
		}
	})
}
