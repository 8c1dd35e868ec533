//go:build linux

package grade

import (
	"slices"
	"testing"
)

// The writer is ukko411, in the assignment's example.
func TestWhomATextNames(t *testing.T) {
	example := examples()[0]
	for text, want := range map[string][]int{
		"ukko586.hpc.cs.helsinki.fi is now the coordinator.":              {586},
		"E=\"E [ukko572]\"\ncoordinator=ukko586\nhostname=ukko411":        {586},
		"number=411\r\nresult = \"586\"\r\n":                              {586},
		"coordinator=ukko411\ncoordinator=ukko586\nleader check: ukko572": {586},
		"COORDINATOR: UKKO586":                                            {586},
		`{"node": 411, "leader": "10.77.0.3"}`:                            {411, 586},
		"Koordinaattori on ukko586, sanoi ukko572":                        {586},
		"I am the leader":                                                 {411},
		"ukko411: pomo on ukko586":                                        {411, 586},
		"\x1b[1;32mukko586\x1b[0m is now the coordinator.":                {586},
		"next=ukko406\ncoord=ukko586":                                     {586},
		"first,coordinator\nukko572,ukko586":                              {572, 586},
		"Coordinator:\n ukko586\nMembers:\n572\n411\n586\n406":            {586},
		"586\n":                                  {586},
		"C [ukko572, ukko411, ukko586, ukko406]": nil,
		"coordinator=\nC=\"C [ukko572, ukko586]\"": nil,
		"ukko406\nukko411\nukko572\nukko586":       nil,
		"coordinator=\nhostname=ukko586":           nil,
		"coordinator=ukko5860":                     nil,
		"leader unknown after 0.586 s":             nil,
		"":                                         nil,
	} {
		var got []int
		for _, host := range newReader(example).read(text, 1).hosts {
			got = append(got, example.numbers[host])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q names %v, want %v", text, got, want)
		}
	}
}

// A required scenario must be fair to a script that ranks by text, under any seed.
func TestRequiredRingsRankAlikeAsText(t *testing.T) {
	for seed := range uint64(200) {
		required, _ := variations(seed, firstLast)
		for _, s := range required {
			var names []string
			for _, host := range s.hosts() {
				names = append(names, host.Name)
			}
			if slices.Max(names) != names[s.winner()] || len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
				t.Fatalf("seed %d gives %v", seed, names)
			}
		}
	}
}
