package sim_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
)

func schedule(name string, seed uint64) *sim.Scenario {
	s := scenario(name, 1+int(seed%9), sim.Random, cluster.Highest, seed)
	s.Mode = elect.Modes[int(seed/9)%len(elect.Modes)]
	return s.Schedule()
}

const schedules = 5000

func TestExplore(t *testing.T) {
	for _, name := range elect.Names(elect.Algorithms) {
		elected := 0
		for seed := range uint64(schedules) {
			elected += len(play(t, schedule(name, seed)).Coordinators())
		}
		if elected < schedules/4 || elected > schedules*9/10 {
			t.Errorf("%s: %d of %d schedules elected, so they are too harsh or too mild to test much", name, elected, schedules)
		}
	}
}

// In this schedule a node restarts just before the wait ends, and the new lines
// then queue behind repeats.
func TestHopsAfterTheWaitCountDouble(t *testing.T) {
	s := scenario("ring", 9, sim.Random, cluster.Highest, 2583045)
	faults := map[string]string{
		"late":    "3@1.69,5@0.5,4@8.03,6@6.54,2@7.25,9@5.09,1@0.51,7@5.12",
		"crash":   "5@4.98,9@0.22",
		"restart": "5@9.39,9@7.5,9@8.36",
		"wait":    "9.53",
	}
	for _, option := range sim.Options() {
		if value, given := faults[option.Name]; given {
			must(0, option.Read(s, value))
		}
	}
	result := play(t, s)
	if want := 3139 * sim.Unit / 100; result.Decided != want {
		t.Errorf("the last node decided at %s, want 22 hops after the restart at 9.39", sim.FormatTime(result.Decided))
	}
}

func TestExploreMeetsTheConditionsOfEveryPromise(t *testing.T) {
	met := map[*sim.Promise]int{}
	for seed := range uint64(2000) {
		s := schedule("ring", seed)
		for _, promise := range s.Promised(play(t, s)) {
			met[promise]++
		}
	}
	for _, promise := range sim.Promises {
		if met[promise] < 10 {
			t.Errorf("only %d schedules were held to %q", met[promise], promise.Name)
		}
	}
}

func TestExploreCatchesAMissingSafeguard(t *testing.T) {
	for name, weaken := range map[string]func(*sim.Scenario){
		"ring":  func(s *sim.Scenario) { s.NoMajority = true },
		"bully": func(s *sim.Scenario) { s.NoVotes = true },
	} {
		splits := 0
		for seed := range uint64(500) {
			s := schedule(name, seed)
			weaken(s)
			if err := s.Check(must(s.Run(sim.Hooks{}))); err != nil && strings.HasPrefix(err.Error(), "two coordinators") {
				splits++
			}
		}
		if splits == 0 {
			t.Errorf("%s was never split", name)
		}
	}
}

// unbound is a machine that a restart frees from what it had joined or voted for.
type unbound struct{ elect.Machine }

func (unbound) Restarted(elect.Message, *elect.Effects) {}

func TestExploreCatchesANodeThatARestartSetsFree(t *testing.T) {
	for _, name := range []string{"ring", "bully"} {
		sound := must(elect.Find(elect.Algorithms, name))
		weakened := *sound
		weakened.New = func(env *elect.Env, self cluster.ID) elect.Machine { return unbound{sound.New(env, self)} }
		split := func(seed uint64) bool {
			s := schedule(name, seed)
			s.Algorithm = &weakened
			err := s.Check(must(s.Run(sim.Hooks{})))
			return err != nil && strings.HasPrefix(err.Error(), "two coordinators")
		}
		var seed uint64
		for seed < schedules && !split(seed) {
			seed++
		}
		if seed == schedules {
			t.Errorf("%s was never split", name)
		}
	}
}

func TestCheckCatchesAWinnerThatNobodyMisses(t *testing.T) {
	for _, name := range []string{"ring", "all-the-way"} {
		unaware := 0
		for seed := range uint64(2000) {
			s := schedule(name, seed)
			s.CoordinatorOnly = false
			result := must(s.Run(sim.Hooks{}))
			s.CoordinatorOnly = true
			if err := s.Check(result); err != nil && strings.Contains(err.Error(), "never learnt that it won") {
				unaware++
			}
		}
		if unaware == 0 {
			t.Errorf("%s: every winner knew", name)
		}
	}
}

// The winner hangs before the C reaches it, which is too rare for TestExplore to meet.
func TestAWinnerThatHungHearsOnceItIsRestarted(t *testing.T) {
	for _, away := range []sim.Time{3 * sim.Unit, 30 * sim.Unit} {
		s := &sim.Scenario{Algorithm: elect.Ring, Mode: elect.Announce, CoordinatorOnly: true}
		s.Nodes = must(sim.Ascending.Arrange(s.Algorithm, 4, cluster.Highest, 1))
		s.Wait = 100 * sim.Unit
		s.Hangs = []sim.Moment{{Node: 3, At: 5 * sim.Unit}}
		s.Restarts = []sim.Moment{{Node: 3, At: 5*sim.Unit + away}}
		result := must(s.Run(sim.Hooks{}))
		if err := s.Check(result); err != nil || result.Ended >= s.Wait {
			t.Errorf("away for %v: %v, and the last node ended at %v", away, err, result.Ended)
		}
	}
}

func TestCheckCatchesEachBrokenPromise(t *testing.T) {
	crash := sim.Faults{Crashes: []sim.Crash{{Moment: sim.Moment{Node: 1}, Step: 2}}}
	hang := sim.Faults{Hangs: []sim.Moment{{Node: 1}}}
	restart := sim.Faults{Restarts: []sim.Moment{{Node: 1, At: 2 * sim.Unit}}}
	for _, c := range []struct {
		faults sim.Faults
		spoil  func(r *sim.Result)
		want   string
	}{
		{sim.Faults{}, func(r *sim.Result) { r.Fates[1].Coordinator = 1 }, "two coordinators, 3 and 2"},
		{sim.Faults{}, func(r *sim.Result) { r.Fates[1].Coordinator = cluster.Nobody }, "2 did not decide"},
		{sim.Faults{}, func(r *sim.Result) { r.Fates[1].End = sim.GaveUp }, "2 decided, but did not finish"},
		{sim.Faults{}, func(r *sim.Result) { r.Fates = slices.Repeat([]sim.Fate{{End: sim.Finished}}, 3) }, "1 was elected in place of 3"},
		{sim.Faults{}, func(r *sim.Result) { r.Messages-- }, "5 messages, against exactly 2n"},
		{sim.Faults{Absent: []cluster.ID{1, 2}}, func(r *sim.Result) { r.Fates[0].Coordinator = 0 }, "1 was elected by only 1 of 3 nodes"},
		{hang, func(r *sim.Result) { r.Fates[2].Coordinator = cluster.Nobody }, "3 survived with a majority and the first node, but did not decide"},
		{restart, func(r *sim.Result) { r.Fates[1].Coordinator = 1 }, "two coordinators, 3 and 2"},
		{restart, func(r *sim.Result) { r.Fates[1].Coordinator = cluster.Nobody }, "2 did not decide"},
		{crash, func(r *sim.Result) { r.Fates[2].Coordinator = cluster.Nobody }, "3 survived with a majority and the first node, but did not decide"},
	} {
		s := scenario("ring", 3, sim.Ascending, cluster.Highest, 1)
		s.Faults = c.faults
		result := play(t, s)
		c.spoil(result)
		if err := s.Check(result); err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestCheckCatchesASlowRestart(t *testing.T) {
	// The restart is at 2, and 2n + 3 is 9.
	for wait, limit := range map[sim.Time]sim.Time{100: 11, 11: 11, 8: 14} {
		s := scenario("ring", 3, sim.Ascending, cluster.Highest, 1)
		s.Restarts = []sim.Moment{{Node: 1, At: 2 * sim.Unit}}
		s.Wait = wait * sim.Unit
		result := play(t, s)
		result.Decided = limit * sim.Unit
		if err := s.Check(result); err != nil {
			t.Errorf("with a wait of %d: %v", wait, err)
		}
		result.Decided++
		if err := s.Check(result); err == nil || !strings.Contains(err.Error(), "the restart allows only until") {
			t.Errorf("with a wait of %d, a decision after %d gave %v", wait, limit, err)
		}
	}
}

func traceOf(s *sim.Scenario) string {
	var out bytes.Buffer
	event, _ := s.Tracer(&out)
	must(s.Run(sim.Hooks{Event: event}))
	return out.String()
}

func TestOptionsReplayASchedule(t *testing.T) {
	used := map[string]bool{}
	for seed := range uint64(300) {
		s := schedule(elect.Algorithms[int(seed)%len(elect.Algorithms)].Name, seed)
		replay := &sim.Scenario{Algorithm: s.Algorithm, Mode: s.Mode, Nodes: s.Nodes, Seed: s.Seed, Reorder: s.Reorder, CoordinatorOnly: s.CoordinatorOnly}
		args := s.Args()
		for i, word := range args {
			for _, option := range sim.Options() {
				if word != "--"+option.Name {
					continue
				}
				if err := option.Read(replay, args[i+1]); err != nil {
					t.Fatal(args, err)
				}
				used[option.Name] = true
			}
		}
		if traceOf(replay) != traceOf(s) {
			t.Fatal("a different run came of", args)
		}
	}
	if len(used) != len(sim.Options()) {
		t.Error("the schedules used only", used)
	}
}

// Bare machines get neither a mode nor, if they ignore them, receipts.
func TestShortcutsChangeNothing(t *testing.T) {
	for _, name := range elect.Names(elect.Algorithms) {
		s := scenario(name, 12, sim.Random, cluster.Highest, 1)
		s.Delay = sim.RandomDelay
		bare := play(t, s)
		stranger := *s.Algorithm
		stranger.Name = "sixth"
		s.Algorithm = &stranger
		full := must(s.Run(sim.Hooks{Event: func(sim.Event) {}}))
		if !slices.Equal(bare.Kinds, full.Kinds) || !slices.Equal(bare.Fates, full.Fates) || bare.Time != full.Time {
			t.Errorf("%s:\nbare %+v\nfull %+v", name, bare, full)
		}
	}
}

func TestAnAlgorithmWithoutATheory(t *testing.T) {
	sixth := *must(elect.Find(elect.Algorithms, "as-far"))
	sixth.Name = "sixth"
	for seed := range uint64(200) {
		s := schedule("as-far", seed)
		s.Algorithm = &sixth
		play(t, s)
		if messages, time := s.Formulas(); messages.Relation != "" || time.Relation != "" {
			t.Fatal("it has a formula:", messages, time)
		}
	}
	if _, err := sim.Worst.Arrange(&sixth, 4, cluster.Highest, 1); err == nil {
		t.Error("it has a worst order")
	}
}

func TestContinueStopsARun(t *testing.T) {
	s := scenario("all-the-way", 2000, sim.Ascending, cluster.Highest, 1)
	asked := 0
	if _, err := s.Run(sim.Hooks{Continue: func(int64) bool { asked++; return asked < 2 }}); !errors.Is(err, sim.ErrStopped) || asked != 2 {
		t.Errorf("got %v after %d questions", err, asked)
	}
}
