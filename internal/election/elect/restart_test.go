package elect_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
	"ringcat/internal/study/trace"
)

func randomRing(algorithm string, seed uint64) (*sim.Scenario, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 0))
	s := &sim.Scenario{Algorithm: must(elect.Find(elect.Algorithms, algorithm)), Mode: elect.Announce, Seed: seed}
	s.Nodes = must(sim.Random.Arrange(s.Algorithm, 3+random.IntN(7), cluster.Highest, seed))
	return s, random
}

func hops(random *rand.Rand, most int) sim.Time {
	return sim.Time(random.IntN(10*most)) * sim.Unit / 10
}

func TestRestartsCostTheRingNoWait(t *testing.T) {
	restarts := 0
	for seed := range uint64(5000) {
		s, random := randomRing("ring", seed)
		size := len(s.Nodes.IDs)
		s.Delay = sim.RandomDelay
		s.Wait = 200 * sim.Unit
		s.Late = []sim.Moment{{Node: cluster.ID(random.IntN(size)), At: hops(random, 2*size)}}
		for range 1 + random.IntN(size) {
			node := cluster.ID(random.IntN(size))
			killed := s.Late[0].At + hops(random, 2*size)
			s.Crashes = append(s.Crashes, sim.Crash{Moment: sim.Moment{Node: node, At: killed + 1}})
			s.Restarts = append(s.Restarts, sim.Moment{Node: node, At: killed + 1 + hops(random, size)})
		}
		handingTo := map[cluster.ID]cluster.ID{} // where an attempt with the C is under way, or has succeeded
		var returned, tooLate bool
		result := must(s.Run(sim.Hooks{Event: func(e sim.Event) {
			target, handing := handingTo[e.Node]
			switch {
			case e.What == trace.Send && e.Message.Kind == elect.KindC:
				handingTo[e.Node] = e.Peer
			case e.What == trace.Failed && e.Peer == target:
				delete(handingTo, e.Node)
			case e.What == trace.Receive && e.Node == 0 && e.Message.Kind == elect.KindC:
				returned = true
			case e.What == trace.Crash && (e.Node != 0 && handing || e.Node == 0 && returned):
				tooLate = true
			}
		}}))
		if tooLate {
			continue // the node had done its part, so to start it again is to begin the next run
		}
		restarts += len(result.Restarted)
		if err := s.Check(result); err != nil || result.Ended >= s.Wait {
			t.Fatalf("%v, and the last node ended at %v: %s", err, result.Ended, replay(s))
		}
	}
	if restarts < 3000 {
		t.Errorf("only %d restarts were tried", restarts)
	}
}

// Everybody is interrupted while the last node is missing. Later a majority
// runs, with the notes of the first run. It elects its own best node, unless it
// lacks the initiator or claimant, which may have announced another.
func TestOnlyThoseThatComeBackAreElected(t *testing.T) {
	for _, algorithm := range []string{"ring", "bully"} {
		for seed := range uint64(1000) {
			s, random := randomRing(algorithm, seed)
			size := len(s.Nodes.IDs)
			s.Delay = sim.RandomDelay
			s.Wait = 40 * sim.Unit
			second := random.Perm(size)[:cluster.Majority(size)]
			best := cluster.ID(slices.MaxFunc(second, func(a, b int) int { return int(s.Nodes.IDs[a]) - int(s.Nodes.IDs[b]) }))
			interrupted := sim.Unit + hops(random, size)
			if algorithm == "bully" {
				interrupted = sim.Unit / 10 // it would decide without the last node
			}
			for id := range cluster.ID(size) {
				again := sim.Moment{Node: id, At: 20*sim.Unit + hops(random, 30)}
				runsAgain := slices.Contains(second, int(id))
				switch {
				case int(id) == size-1 && runsAgain:
					s.Late = append(s.Late, again)
				case int(id) == size-1:
					s.Absent = append(s.Absent, id)
				case runsAgain:
					s.Restarts = append(s.Restarts, again)
					fallthrough
				default:
					s.Crashes = append(s.Crashes, sim.Crash{Moment: sim.Moment{Node: id, At: interrupted}})
				}
			}
			result := must(s.Run(sim.Hooks{}))
			if algorithm == "ring" && !slices.Contains(second, 0) || algorithm == "bully" && !slices.Contains(second, top(s)) {
				if elected := result.Coordinators(); len(elected) > 0 && !slices.Contains(second, int(elected[0])) {
					t.Fatalf("%v was elected, and did not come back: %s", elected, replay(s))
				}
				continue
			}
			for _, id := range second {
				if fate := result.Fates[id]; fate.Coordinator != best || fate.End != sim.Finished {
					t.Fatalf("node %d ended as %+v, want %d elected: %s", id, fate, best, replay(s))
				}
			}
		}
	}
}

func top(s *sim.Scenario) int { return slices.Index(s.Nodes.IDs, slices.Max(s.Nodes.IDs)) }

func TestABullyRestartIsNoWorseThanStayingDead(t *testing.T) {
	better := 0
	for seed := range uint64(3000) {
		dead, random := randomRing("bully", seed)
		size := len(dead.Nodes.IDs)
		dead.Wait = 12 * sim.Unit
		for id := range cluster.ID(size) {
			if random.IntN(5) == 0 {
				dead.Absent = append(dead.Absent, id)
			} else {
				dead.Late = append(dead.Late, sim.Moment{Node: id, At: hops(random, 6)})
			}
		}
		victim := cluster.ID(random.IntN(size))
		killed := hops(random, 9)
		dead.Crashes = []sim.Crash{{Moment: sim.Moment{Node: victim, At: killed}}}
		back := *dead
		back.Restarts = []sim.Moment{{Node: victim, At: min(dead.Wait, killed+hops(random, 8))}}

		without, with := must(dead.Run(sim.Hooks{})), must(back.Run(sim.Hooks{}))
		for id, fate := range with.Fates {
			decided, decidedWithout := fate.Coordinator != cluster.Nobody, without.Fates[id].Coordinator != cluster.Nobody
			if decidedWithout && !decided || len(with.Coordinators()) > 1 {
				t.Fatalf("node %d fared worse, with %v elected: %s", id, with.Coordinators(), replay(&back))
			}
			if decided && !decidedWithout {
				better++
			}
		}
	}
	if better == 0 {
		t.Error("no restart helped, so perhaps none took place")
	}
}

// Were the winner to leave at once, the two would never hear the result.
func TestABullyWinnerWaitsForAMajorityThatWasKilled(t *testing.T) {
	s := scenario("bully", "announce", "1,2,3", "crash=1@2.5,2@2.5", "restart=1@15,2@15", "wait=20")
	wantAllFinish(t, s, 2)
}

// In this schedule the order overtakes the C, and dies with the first process.
func TestARestartedNodeSavesThoughItsOrderIsLost(t *testing.T) {
	s := scenario("ring", "coordinator", "7,5,2,3,1,6,4", "restart=1@8.84", "wait=25.57")
	s.Seed = 132640
	wantAllFinish(t, s, 0)
}

// 3 is dead, so 2 cannot pass the C on, and 1 has finished. The rest start again.
func TestNodesThatHadDecidedGoOnAtOnce(t *testing.T) {
	for _, restarts := range []string{"4@20,2@22,3@24", "2@20,3@22,4@24"} {
		s := scenario("ring", "announce", "4,1,2,3", "crash=3@4.5,4@10,2@10", "restart="+restarts, "wait=1000")
		wantAllFinish(t, s, 0)
		if ended := must(s.Run(sim.Hooks{})).Ended; ended > 30*sim.Unit {
			t.Errorf("it ended at %v: %s", ended, replay(s))
		}
	}
}

// 2 stood in for 1, and 3 joined it. All are interrupted, and 1 then starts too.
func TestABoundNodeFollowsItsInitiatorIntoAnotherE(t *testing.T) {
	s := scenario("ring", "announce", "1,2,3,4,5", "late=1@40,4@40,5@40", "crash=2@16,3@16", "restart=2@39,3@39", "wait=10")
	wantAllFinish(t, s, 4)
	if ended := must(s.Run(sim.Hooks{})).Ended; ended > 52*sim.Unit {
		t.Errorf("it ended at %v: %s", ended, replay(s))
	}
}

func wantAllFinish(t *testing.T, s *sim.Scenario, coordinator cluster.ID) {
	t.Helper()
	result := must(s.Run(sim.Hooks{}))
	if len(result.Restarted) != len(s.Restarts) {
		t.Errorf("only %v were restarted: %s", result.Restarted, replay(s))
	}
	for id, fate := range result.Fates {
		if fate != (sim.Fate{Coordinator: coordinator, End: sim.Finished}) {
			t.Errorf("node %d ended as %+v: %s", id, fate, replay(s))
		}
	}
}

func TestAnInitiatorThatHasDecidedAnswersAPing(t *testing.T) {
	l := newLone(t, "ring", 0)
	l.start("")
	l.receive("E [n1, n2, n3]")
	l.receive("ring PING from=n3")
	l.wantSent("ring PONG from=n1")
}

func TestTheRingPassesOverNodesThatHang(t *testing.T) {
	for seed := range uint64(2000) {
		s, random := randomRing("ring", seed)
		size := len(s.Nodes.IDs)
		s.Delay = sim.RandomDelay
		s.Wait = sim.Unit + hops(random, 20)
		hung := random.Perm(size)[:size-cluster.Majority(size)]
		for id := range cluster.ID(size) {
			if slices.Contains(hung, int(id)) {
				s.Hangs = append(s.Hangs, sim.Moment{Node: id})
			} else {
				s.Late = append(s.Late, sim.Moment{Node: id, At: sim.Unit})
			}
		}
		// A first node that hangs must do so before its E gets out.
		if slices.Contains(hung, 0) {
			s.Delay = sim.Span{From: sim.Unit / 2, To: sim.Unit / 2}
		}
		result := must(s.Run(sim.Hooks{}))
		for id, fate := range result.Fates {
			if !slices.Contains(hung, id) && (fate.End != sim.Finished || slices.Contains(hung, int(fate.Coordinator))) {
				t.Fatalf("node %d ended as %+v: %s", id, fate, replay(s))
			}
		}
	}
}

func TestALargeBullyElectionSendsFewLines(t *testing.T) {
	const size = 250
	for _, order := range []sim.Order{sim.Ascending, sim.Descending, sim.Random} {
		s := &sim.Scenario{Algorithm: must(elect.Find(elect.Algorithms, "bully")), Mode: elect.Announce, Delay: sim.RandomDelay, Wait: 300 * sim.Unit}
		s.Nodes = must(order.Arrange(s.Algorithm, size, cluster.Highest, 1))
		sent := 0
		result := must(s.Run(sim.Hooks{Event: func(e sim.Event) {
			if e.What == trace.Send {
				sent++
			}
		}}))
		if err := s.Check(result); err != nil || sent > size*size/5 {
			t.Errorf("%s order: %v, with %d attempts", order, err, sent)
		}
	}
}
