//go:build linux

package homework

import (
	"slices"
	"strings"
	"testing"

	"ringcat/internal/lab"
)

// savedBy411 reads files that ukko411 wrote in the assignment's example, which ukko586 wins.
func savedBy411(pathsAndContents ...string) saving {
	r := &run{scenario: examples()[0], Result: &lab.Result{}}
	for pair := range slices.Chunk(pathsAndContents, 2) {
		r.Files = append(r.Files, lab.File{Host: 1, Path: pair[0], Content: pair[1]})
	}
	r.readFiles()
	return r.saved[1]
}

var standings = map[standing]string{unsaved: "unsaved", right: "right", wrong: "wrong", unclear: "unclear", maybeScratch: "maybe scratch"}

func TestHowOneFileNamesTheCoordinator(t *testing.T) {
	for want, texts := range map[standing][]string{
		right: {
			"ukko586.hpc.cs.helsinki.fi is now the coordinator.",
			"E=\"E [ukko572]\"\ncoordinator=ukko586\nhostname=ukko411",
			"number=411\r\nresult = \"586\"\r\n",
			"coordinator=ukko411\ncoordinator=ukko586\nleader check: ukko572",
			"COORDINATOR: UKKO586 (10.77.0.3)",
			"\ufeffcoordinator_id=586\nold_coordinator=572",
			`{"node": 411, "leader": "10.77.0.3:50001"}`,
			`{"node": "ukko411", "coordinator": "ukko586", "next": "ukko406"}`,
			"Koordinaattori on ukko586, sanoi ukko572",
			"newCoordinator: ukko586\noldCoordinator: ukko572\nmyName: ukko411",
			"ukko411: pomo on ukko586",
			"ukko411 elected ukko586",
			"ukko586 was elected leader\nukko411 is not the leader\nI am the leader: no",
			"\x1b[1;32mukko586\x1b[0m is now the coordinator.",
			"next=ukko406\ncoord=ukko586",
			"first,coordinator\nukko572,ukko586",
			"| host | leader |\n|---|---|\n| ukko411 | ukko586 |",
			"Coordinator:\n ukko586\nMembers:\n572\n411\n586\n406",
			"Coordinator election snapshot of ukko411\nCoordinator:\n  ukko586",
			"586\n",
		},
		wrong: {
			"I am the leader",
			"Highest seen: ukko586\nCoordinator: ukko411",
			"coordinator=ukko586\ncoordinator=ukko411",
			"coordinator=ukko5860",
			"Coordinator:\n  ukko406\nHighest:\n  ukko586",
			"highest,coordinator\nukko586,ukko572",
		},
		unclear: {
			"election result: ukko586 ukko572 ukko411 ukko406 -> ukko406",
			"election result: ukko406 ukko411 ukko572 ukko586",
			"result=ukko586\ncoordinator=ukko411",
			"pomo on ukko411, suurin ukko586",
			"Leader:\n586\n572",
			"leader=None\nmax=ukko586",
			"leader=None\nukko586",
			"coordinator=localhost\nhighest=ukko586",
			"is_leader=true\nhighest=ukko586",
			"ukko586 is not the coordinator",
		},
		unsaved: {
			"C [ukko572, ukko411, ukko586, ukko406]",
			"coordinator=\nC=\"C [ukko572, ukko586]\"",
			"ukko406\nukko411\nukko572\nukko586",
			"coordinator=\nbest=ukko586",
			"hostname=ukko411\nnext=ukko586",
			"leader unknown after 0.586 s",
			"",
		},
	} {
		for _, text := range texts {
			for _, path := range []string{"ukko411.snapshot", "ukko411.txt"} {
				if got := savedBy411(path, text).standing; got != want {
					t.Errorf("%q in %s is %s, want %s", text, path, standings[got], standings[want])
				}
			}
		}
	}
}

func TestWhichFileIsTheSnapshot(t *testing.T) {
	const good, bad = "coordinator=ukko586", "coordinator=ukko411"
	for _, c := range []struct {
		want  standing
		files []string
	}{
		{wrong, []string{"a.snapshot", bad, "/tmp/debug", good}},
		{wrong, []string{"a.txt", bad, "election.log", good}},
		{right, []string{"a.txt", good, "/home/student/log", bad, "/tmp/guess", bad, "next", "ukko406"}},
		{right, []string{"election.log", "leader: 411\nukko586 is the leader", "next", "ukko406"}},
		{right, []string{"/tmp/ukko411.snapshot", good}},
		{right, []string{"leader", "ukko586", "next", "ukko406"}},
		{unclear, []string{"a.snapshot", good, "b.txt", bad}},
		{unclear, []string{"a.snapshot", "pomo on ukko406", "b.txt", good}},
		{unclear, []string{"a", "ukko586", "b", "ukko406"}},
		{maybeScratch, []string{"/tmp/x", good}},
		{maybeScratch, []string{"debug.txt", good}},
		{maybeScratch, []string{"a.snapshot", "C [ukko411, ukko586]", "run.log", good}},
		{maybeScratch, []string{"run.log", "sent to ukko586"}},
		{unsaved, []string{"/tmp/x", bad}},
	} {
		if got := savedBy411(c.files...).standing; got != c.want {
			t.Errorf("%q is %s, want %s", c.files, standings[got], standings[c.want])
		}
	}
}

func TestDoubtQuotesBothSides(t *testing.T) {
	got := savedBy411("a", "leader: 411", "b", "leader: 572", "c", "leader: 406", "d", "leader: 586").String()
	if !strings.HasPrefix(got, `"leader: 586" in "d", and "leader: 411" in "a"`) {
		t.Error(got)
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
