package sim

import (
	"cmp"
	"slices"
	"testing"

	"ringcat/internal/election/elect"
)

func TestQueueAgainstAStableSort(t *testing.T) {
	for seed := range uint64(50) {
		random := forRun.of(seed)
		var q queue
		var twin []event
		var got event
		for i := int32(0); i < 1000 || len(twin) > 0; i++ {
			if i < 1000 && (len(twin) == 0 || random.IntN(5) < 3) {
				e := event{at: got.at + Time(random.IntN(1+int(seed))), Send: elect.Send{Message: elect.Message{N: i}}}
				q.push(e.at, nil, &e.Send)
				twin = append(twin, e)
				continue
			}
			slices.SortStableFunc(twin, func(a, b event) int { return cmp.Compare(a.at, b.at) })
			if !q.pop(&got) || got.N != twin[0].N || got.at != twin[0].at {
				t.Fatalf("seed %d: got %v, want %v", seed, got, twin[0])
			}
			twin = twin[1:]
		}
		if q.pop(&got) {
			t.Fatalf("seed %d: %v was left over", seed, got)
		}
	}
}
