package ring

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ringcat/internal/cluster"
)

// someNodes draws a ring and some of its nodes, in file order or shuffled.
func someNodes(t *rapid.T) (*cluster.Ring, []cluster.ID) {
	names := strings.Fields(numbered(rapid.IntRange(1, 12).Draw(t, "size")))
	r := read(t, strings.Join(rapid.Permutation(names).Draw(t, "file"), "\n"))
	ids := r.Where(func(cluster.ID) bool { return rapid.Bool().Draw(t, "in") })
	if rapid.Bool().Draw(t, "shuffled") {
		ids = rapid.Permutation(ids).Draw(t, "list")
	}
	return r, ids
}

// Lists share storage, so branch from any earlier one and check them all.
func TestListsAgainstPlainSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, ids := someNodes(t)
		lists, twins := []*List{{}, ListOf(&r.Topology, ids)}, [][]cluster.ID{nil, ids}
		for range 30 {
			i, id := rapid.IntRange(0, len(lists)-1).Draw(t, "from"), cluster.ID(rapid.IntRange(0, r.Size()-1).Draw(t, "id"))
			if !slices.Contains(twins[i], id) {
				lists, twins = append(lists, Join(&r.Topology, lists[i], id)), append(twins, append(slices.Clone(twins[i]), id))
			}
		}
		for i, twin := range twins {
			initiator, winner := cluster.Nobody, cluster.Nobody
			if len(twin) > 0 {
				initiator, winner = twin[0], slices.MaxFunc(twin, func(a, b cluster.ID) int { return int(r.Rank[a] - r.Rank[b]) })
			}
			absent := r.Where(func(id cluster.ID) bool { return !slices.Contains(twin, id) })
			if l := lists[i]; !slices.Equal(l.IDs(), twin) || l.Initiator() != initiator || l.Winner() != winner || !slices.Equal(Absent(&r.Topology, l), absent) {
				t.Fatalf("list %+v, want %v won by %d", l, twin, winner)
			}
		}
	})
}

func naiveTargets(size int, letter Letter, ids []cluster.ID, self cluster.ID) (targets []cluster.ID) {
	for id := range cluster.ID(size) {
		if len(ids) == 0 && id <= self || len(ids) > 0 && letter == E && id > self && !slices.Contains(ids, id) {
			targets = append(targets, id)
		}
	}
	if letter == C {
		targets = slices.Clone(ids[slices.Index(ids, self)+1:])
	}
	return append(targets, ids[:min(1, len(ids))]...)
}

func TestTargetsAgainstANaiveTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, ids := someNodes(t)
		line, self := StartRequest(), cluster.ID(rapid.IntRange(0, r.Size()-1).Draw(t, "self"))
		if len(ids) > 0 {
			line = Line{rapid.SampledFrom([]Letter{E, C}).Draw(t, "letter"), ListOf(&r.Topology, ids)}
			self = rapid.SampledFrom(ids).Draw(t, "member")
		}
		var stepped []cluster.ID
		for id := TargetAfter(&r.Topology, line, self, cluster.Nobody); id != cluster.Nobody && len(stepped) <= r.Size(); id = TargetAfter(&r.Topology, line, self, id) {
			stepped = append(stepped, id)
		}
		want := naiveTargets(r.Size(), line.Letter, ids, self)
		if got := slices.Collect(Targets(&r.Topology, line, self)); !slices.Equal(got, want) || !slices.Equal(stepped, want) {
			t.Fatalf("%c %v at %d: targets %v, one by one %v, want %v", line.Letter, ids, self, got, stepped, want)
		}
	})
}

func TestWhatEachStageWants(t *testing.T) {
	r := read(t, "a\nb\nc\n")
	const b = 1
	for s, want := range map[string]Stage{
		"E []": AwaitE, "E [a]": AwaitE, "E [b]": AwaitReturn, "E [b, c]": AwaitReturn,
		"C [a, b]": AwaitC, "C [b, c]": AwaitC, "E [a, b]": "", "C [a, c]": "",
	} {
		line, err := Parse(r, s)
		if err != nil {
			t.Fatal(err)
		}
		for _, stage := range []Stage{AwaitE, AwaitReturn, AwaitC} {
			if got := stage.Wants(line, b); got != (stage == want) {
				t.Errorf("b awaiting %s wants %s: %v", stage, s, got)
			}
		}
	}
}

func TestQuorum(t *testing.T) {
	r := read(t, numbered(4))
	if err := r.CheckQuorum(2); err == nil || !strings.Contains(err.Error(), "a majority is 3") || r.CheckQuorum(3) != nil {
		t.Errorf("2 of 4: %v; 3 of 4: %v", err, r.CheckQuorum(3))
	}
	r.Quorum = 4
	if err := r.CheckQuorum(3); err == nil || !strings.Contains(err.Error(), "--require-all") {
		t.Errorf("3 of 4 when all are required: %v", err)
	}
}

func TestNeighboursWrapRound(t *testing.T) {
	r := read(t, numbered(3))
	got := []cluster.ID{r.Next(0), r.Next(2), r.Previous(0), r.Previous(2)}
	if want := []cluster.ID{1, 0, 2, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDefaultDeadline(t *testing.T) {
	if got := (Timers{Wait: 300 * time.Second, Hop: time.Second}).DefaultDeadline(4); got != 640*time.Second {
		t.Errorf("got %v, want 640s", got)
	}
	if got := (Timers{Hop: 1000 * time.Hour}).DefaultDeadline(cluster.MaxNodes); got != math.MaxInt64 {
		t.Errorf("an overflow gave %v", got)
	}
}
