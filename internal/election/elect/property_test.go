package elect_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
	"ringcat/internal/study/trace"
)

// forRandomRings tries every algorithm and mode on seeded rings with random delays.
func forRandomRings(t *testing.T, seeds uint64, test func(t *testing.T, s *sim.Scenario, random *rand.Rand)) {
	for _, algorithm := range elect.Algorithms {
		for _, mode := range elect.Modes {
			t.Run(algorithm.Name+"/"+mode.Name, func(t *testing.T) {
				for seed := range seeds {
					random := rand.New(rand.NewPCG(seed, 0))
					size, wins := 1+random.IntN(12), []cluster.Order{cluster.Highest, cluster.Lowest}[seed%2]
					if seed == 0 {
						size = 64
					}
					nodes := must(sim.Random.Arrange(algorithm, size, wins, seed))
					test(t, &sim.Scenario{Algorithm: algorithm, Mode: mode, Nodes: nodes, Seed: seed, Delay: sim.Span{To: sim.Unit}}, random)
				}
			})
		}
	}
}

func replay(s *sim.Scenario) string { return "ringctl sim " + strings.Join(s.Args(), " ") }

// elects wants every node that starts to decide, cut and save once, all for the
// best of them, and the run to keep within its bound on messages.
func elects(t *testing.T, s *sim.Scenario) *sim.Result {
	t.Helper()
	started := s.Env().Where(func(id cluster.ID) bool { return !slices.Contains(s.Absent, id) })
	best := started[0]
	for _, id := range started {
		if (s.Nodes.IDs[id] > s.Nodes.IDs[best]) == (s.Nodes.Elect == cluster.Highest) {
			best = id
		}
	}
	did, announcers := map[cluster.ID][]string{}, 0
	result := must(s.Run(sim.Hooks{
		Event: func(e sim.Event) {
			if e.What == trace.Decide || e.What == trace.Cut {
				did[e.Node] = append(did[e.Node], fmt.Sprint(e.What, " ", e.Peer))
			}
		},
		Saved: func(id cluster.ID, snapshot *elect.Snapshot) {
			did[id] = append(did[id], fmt.Sprint("save ", snapshot.Coordinator))
			if snapshot.Announcer {
				announcers++
			}
		},
	}))
	want := []string{fmt.Sprint("cut ", cluster.Nobody), fmt.Sprint("decide ", best), fmt.Sprint("save ", best)}
	for _, id := range started {
		if slices.Sort(did[id]); !slices.Equal(did[id], want) || announcers != 1 {
			t.Fatalf("node %d did %q, want %q; %d announced: %s", id, did[id], want, announcers, replay(s))
		}
	}
	if err := s.Check(result); err != nil {
		t.Fatalf("%v: %s", err, replay(s))
	}
	return result
}

func TestAnyWakeUpsAndDelays(t *testing.T) {
	forRandomRings(t, 200, func(t *testing.T, s *sim.Scenario, random *rand.Rand) {
		if random.IntN(3) > 0 {
			s.Wakes = sim.RandomWakes(len(s.Nodes.IDs), s.Seed)
		}
		s.Reorder, s.NoVotes = random.IntN(2) == 0 && !s.NeedsFIFO(), random.IntN(2) == 0
		elects(t, s)
	})
}

func TestNobodyWaitsOutItsPatience(t *testing.T) {
	forRandomRings(t, 200, func(t *testing.T, s *sim.Scenario, random *rand.Rand) {
		s.Wait = 10_000 * sim.Unit
		for id := range cluster.ID(len(s.Nodes.IDs)) {
			s.Late = append(s.Late, sim.Moment{Node: id, At: sim.Time(random.IntN(1+int(s.Seed%20))) * sim.Unit})
		}
		if result := elects(t, s); result.Ended >= s.Wait {
			t.Fatalf("the last node ended at %v: %s", result.Ended, replay(s))
		}
	})
}

func TestAbsentNodes(t *testing.T) {
	forRandomRings(t, 60, func(t *testing.T, s *sim.Scenario, random *rand.Rand) {
		size := len(s.Nodes.IDs)
		for _, id := range random.Perm(size)[:random.IntN(size)] {
			s.Absent = append(s.Absent, cluster.ID(id))
		}
		tolerant := s.Algorithm.Name == "ring" || s.Algorithm.Name == "bully"
		if len(s.Absent) == 0 || tolerant && 2*len(s.Absent) < size {
			elects(t, s)
			return
		}
		result := must(s.Run(sim.Hooks{}))
		for id, fate := range result.Fates {
			if fate.Coordinator != cluster.Nobody || fate.End != sim.Absent && fate.End != sim.GaveUp || result.Ended > s.Env().Deadline {
				t.Fatalf("node %d ended as %+v by %v: %s", id, fate, result.Ended, replay(s))
			}
		}
		if named := result.Reasons[0].Nodes; !tolerant && (len(named) != 1 || !slices.Contains(s.Absent, named[0])) {
			t.Fatalf("the first to give up blamed %v: %s", named, replay(s))
		}
	})
}

func TestTheRingHealsPastANodeThatAwaitsItsSnapshot(t *testing.T) {
	// 3 takes the C and dies; 2 has passed that C on, and stays for its order.
	s := scenario("ring", "coordinator", "1,2,3,4", "crash=3@step4")
	result := must(s.Run(sim.Hooks{}))
	finished := sim.Fate{Coordinator: 3, End: sim.Finished}
	if want := []sim.Fate{finished, finished, {Coordinator: 3, End: sim.Crashed}, finished}; !slices.Equal(result.Fates, want) {
		t.Errorf("got %v, want %v", result.Fates, want)
	}
}

func TestBullyAnswersEachNodeOnce(t *testing.T) {
	sent, heard := map[string]int{}, 0
	s := scenario("bully", "announce", "1,2,3,4,5", "absent=5", "duplicate=1")
	must(s.Run(sim.Hooks{Event: func(e sim.Event) {
		if e.Message.Kind != nil && e.What == trace.Send {
			sent[e.Message.Kind.Word]++
		} else if e.What == trace.Receive && e.Message.Kind.Word == "ELECTION" {
			heard++
		}
	}}))
	if heard != 12 || sent["OK"] != 6 {
		t.Errorf("6 pairs: %d ELECTIONs heard, want 12; %d OKs sent, want 6", heard, sent["OK"])
	}
}

// In this schedule the initiator repeats its C while 1 is still passing that on. Were
// the repeat to get ahead, the winner would be gone when 1 called, and 1 would doubt it.
func TestARepeatedCDoesNotOvertakeTheFirst(t *testing.T) {
	s := scenario("ring", "announce", "4,3,1,2,6,5", "delay=0.01-1", "late=4@9.93,1@7.16,2@7.79", "absent=6", "wait=21.65")
	s.Seed = 81114
	s.CoordinatorOnly = true
	elects(t, s)
}
