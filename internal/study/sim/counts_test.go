package sim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func scenario(name string, size int, order sim.Order, wins cluster.Order, seed uint64) *sim.Scenario {
	algorithm := must(elect.Find(elect.Algorithms, name))
	return &sim.Scenario{Algorithm: algorithm, Mode: elect.Modes[0], Nodes: must(order.Arrange(algorithm, size, wins, seed)), Seed: seed}
}

func play(t *testing.T, s *sim.Scenario) *sim.Result {
	t.Helper()
	result := must(s.Run(sim.Hooks{}))
	if err := s.Check(result); err != nil {
		t.Fatalf("%v: ringctl sim %s", err, strings.Join(s.Args(), " "))
	}
	return result
}

func TestTextbookCounts(t *testing.T) {
	either := []sim.Order{sim.Ascending, sim.Descending}
	all := []sim.Order{sim.Ascending, sim.Descending, sim.Random, sim.Worst, sim.Best}
	for _, row := range []struct {
		algorithm string
		orders    []sim.Order
		cells     string // messages/time
	}{
		{"ring", all, "2/2 4/4 8/8 16/16 128/128 2048/2048"},
		{"bully", either, "0/0 3/2 15/2 63/2 4095/2 1048575/2"},
		{"all-the-way", either, "1/1 4/2 16/4 64/8 4096/64 1048576/1024"},
		{"as-far", []sim.Order{sim.Ascending, sim.Worst}, "2/2 5/4 14/8 44/16 2144/128 525824/2048"},
		{"as-far", []sim.Order{sim.Descending, sim.Best}, "2/2 5/4 11/8 23/16 191/128 3071/2048"},
		{"controlled-distance", either, "3/2 12/6 32/14 72/30 632/254 10232/4094"},
	} {
		for _, order := range row.orders {
			var cells []string
			for _, size := range []int{1, 2, 4, 8, 64, 1024} {
				s := scenario(row.algorithm, size, order, cluster.Lowest, 1)
				s.NoVotes = true
				result := play(t, s)
				cells = append(cells, fmt.Sprint(result.Messages, "/", sim.FormatTime(result.Time)))
				if id := s.Nodes.IDs[result.Coordinators()[0]]; id != 1 {
					t.Errorf("%s, %s, n = %d: %d won", row.algorithm, order, size, id)
				}
			}
			if got := strings.Join(cells, " "); got != row.cells {
				t.Errorf("%s, %s:\n got %s\nwant %s", row.algorithm, order, got, row.cells)
			}
		}
	}
}

// Check holds each run to its formula for messages; this adds that for time.
func TestFormulasHoldAtEverySmallSize(t *testing.T) {
	for _, name := range elect.Names(elect.Algorithms) {
		for size := 1; size <= 33; size++ {
			for _, order := range []sim.Order{sim.Ascending, sim.Descending, sim.Random, sim.Worst, sim.Best} {
				s := scenario(name, size, order, cluster.Highest, uint64(size))
				_, time := s.Formulas()
				if got := play(t, s).Time.Seconds(); !time.Admits(got) {
					t.Errorf("%s, %s, n = %d: time %v, want %v", name, order, size, got, time)
				}
				for _, s.Mode = range elect.Modes[1:] {
					play(t, s)
				}
			}
		}
	}
}

func TestAllTheWayTakesAtMostTwiceRoundHoweverNodesWake(t *testing.T) {
	for size := 1; size <= 33; size++ {
		s := scenario("all-the-way", size, sim.Random, cluster.Highest, uint64(size))
		s.Wakes = []sim.Moment{{Node: cluster.ID(size / 2)}}
		bound := sim.Time(2*size-1) * sim.Unit
		if got := play(t, s).Time; got != bound {
			t.Errorf("n = %d, one wakes: time %v, want %v", size, got, bound)
		}
		s.Wakes = append(s.Wakes, sim.RandomWakes(size, s.Seed)...)
		if got := play(t, s).Time; got > bound {
			t.Errorf("n = %d, several wake: time %v, want at most %v", size, got, bound)
		}
	}
}

// everyOrder gives the messages of a run for each ring of the ids 1..size.
func everyOrder(t *testing.T, name string, size int) (counts []int64) {
	s := scenario(name, size, sim.Ascending, cluster.Highest, 1)
	ids := s.Nodes.IDs
	var permute func(from int)
	permute = func(from int) {
		if from == size {
			s.Nodes = must(sim.FromIDs(ids, cluster.Highest))
			counts = append(counts, play(t, s).Messages)
		}
		for i := from; i < size; i++ {
			ids[from], ids[i] = ids[i], ids[from]
			permute(from + 1)
			ids[from], ids[i] = ids[i], ids[from]
		}
	}
	permute(1) // turning the ring changes nothing
	return counts
}

func TestAsFarOverEveryOrder(t *testing.T) {
	for size, mean := range map[int]float64{4: 37.0 / 3, 7: 503.0 / 20} {
		counts, sum := everyOrder(t, "as-far", size), int64(0)
		for _, count := range counts {
			sum += count
		}
		formula, _ := scenario("as-far", size, sim.Random, cluster.Highest, 1).Formulas()
		if got := float64(sum) / float64(len(counts)); got != mean || math.Abs(formula.Value-mean) > 1e-9 {
			t.Errorf("n = %d: mean %v and formula %v, want %v", size, got, formula.Value, mean)
		}
		for order, want := range map[sim.Order]int64{sim.Worst: slices.Max(counts), sim.Best: slices.Min(counts)} {
			if got := play(t, scenario("as-far", size, order, cluster.Highest, 1)).Messages; got != want {
				t.Errorf("n = %d: the %s order costs %d, want %d", size, order, got, want)
			}
		}
	}
}

func TestStages(t *testing.T) {
	for order, want := range map[sim.Order][]int{sim.Best: {1, 1, 1, 1, 1}, sim.Worst: {8, 4, 2, 1, 1}} {
		if got := play(t, scenario("hs", 16, order, cluster.Highest, 1)).Left(); !slices.Equal(got, want) {
			t.Errorf("%s: %v left, want %v", order, got, want)
		}
	}
}

func TestBits(t *testing.T) {
	// On 8 nodes an id or a count takes 3 bits.
	for name, want := range map[string]int64{"ring": 3 * (8*9/2 + 8*8), "bully": 0, "all-the-way": 64 * 6, "as-far": 23 * 3} {
		if got := play(t, scenario(name, 8, sim.Best, cluster.Highest, 1)).Bits; got != want {
			t.Errorf("%s: %d bits, want %d", name, got, want)
		}
	}
}
