package live

import (
	"os"
	"testing"
	"time"

	"ringcat/internal/election/elect"
)

// interruptAfterJoining leaves the note of an n3 that has joined the E of n2.
func interruptAfterJoining(t *testing.T, run *Run) {
	n := start(t, run)
	n.exchange("call 1 E [n2]", "take 1", "1 n2 2 E [n2, n3]")
	n.interrupt()
}

func wantBound(t *testing.T, run *Run) *node {
	t.Helper()
	n := start(t, run)
	n.exchange("call 1 E [n1]", "1 n2 2 ring REPEAT from=n3", "drop 1")
	return n
}

func wantFree(t *testing.T, run *Run) *node {
	t.Helper()
	n := start(t, run)
	n.exchange("call 1 E [n1]", "take 1", "1 n1 1 E [n1, n3]")
	return n
}

func TestANoteBindsUntilItsDeadline(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		interruptAfterJoining(t, newRun(t, 2))
		<-time.After(630 * time.Second)
		wantBound(t, newRun(t, 2)).interrupt()
		<-time.After(2 * time.Second)
		wantFree(t, newRun(t, 2))
	})
}

func TestABoundNodeThatGivesUpKeepsTheNoteAndNamesIt(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		interruptAfterJoining(t, newRun(t, 2))
		impatient := newRun(t, 2)
		impatient.Env.Deadline = 5 * time.Second
		wantBound(t, impatient).wantFailure("a line of n2", "remove n3.joined")
		wantBound(t, newRun(t, 2))
	})
}

func TestANodeThatEndsRemovesItsOwnNote(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		wantFree(t, newRun(t, 2)).wantFailure("at the deadline")
		if note := content("n3.joined"); note != "" {
			t.Errorf("a failure left %q", note)
		}
		finish(t, wantFree(t, newRun(t, 2)))
		if note := content("n3.joined"); note != "" {
			t.Errorf("a success left %q", note)
		}
	})
}

// finish takes a node from wantFree to its end.
func finish(t *testing.T, n *node) {
	t.Helper()
	n.exchange("ok 1")
	n.exchange("call 2 C [n1, n3]", "take 2", "2 n1 1 C [n1, n3]")
	n.report("ok 2")
	if err := <-n.ended; err != nil {
		t.Fatal(err)
	}
	wantText(t, n.answers.take(), "n3 is now the coordinator.\n")
}

func TestElectionsInOneFolderKeepTheirOwnNotes(t *testing.T) {
	for name, differ := range map[string]func(*Run){
		"job":  func(r *Run) { r.Identity = "weekly nodes=1" },
		"port": func(r *Run) { r.Names.Nodes[2].Port = 9 },
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, func(t *testing.T) {
				interruptAfterJoining(t, newRun(t, 2))
				for range 2 {
					other := newRun(t, 2)
					differ(other)
					finish(t, wantFree(t, other))
				}
				wantBound(t, newRun(t, 2))
			})
		})
	}
}

func TestARecordThatWasCutShortDoesNotCount(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		cutShort := func(record string) {
			if err := os.WriteFile("n3.joined", []byte(content("n3.joined")+record), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		const unfinished = "1\t9999999999\tnodes=1 port=3\tE [n1]"
		cutShort(unfinished)
		interruptAfterJoining(t, newRun(t, 2))
		cutShort(unfinished)
		wantBound(t, newRun(t, 2)).interrupt()

		// Nor does it become whole when another election appends to the file.
		other := newRun(t, 2)
		other.Identity = "weekly nodes=1"
		interruptAfterJoining(t, other)
		wantBound(t, newRun(t, 2))
	})
}

func TestANodeThatCannotKeepItsNoteStaysOut(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		run := newRun(t, 2)
		run.StateDir = "absent"
		n := start(t, run)
		n.exchange("call 1 E [n1]", "drop 1")
		n.wantFailure("cannot write absent/n3.joined")
	})
}

func TestANoteIsNeverALink(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		if err := os.Symlink("precious", "n3.joined"); err != nil {
			t.Fatal(err)
		}
		start(t, newRun(t, 2)).wantFailure("cannot tell whether this node was restarted")
	})
}

func TestAVoteOutlastsARestart(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		startBully := func() *node {
			run := newRun(t, 0)
			run.Algorithm, _ = elect.Find(elect.Algorithms, "bully")
			n := start(t, run)
			n.wantOrders("1 n2 2 bully ELECTION from=n1", "2 n3 3 bully ELECTION from=n1")
			n.exchange("ok 1")
			n.exchange("ok 2")
			return n
		}
		n := startBully()
		n.exchange("call 1 bully CLAIM from=n2", "take 1", "3 n2 2 bully VOTE from=n1")
		n.interrupt()

		n = startBully()
		n.exchange("call 1 bully CLAIM from=n3", "take 1")
		n.exchange("call 2 bully CLAIM from=n2", "take 2", "3 n2 2 bully VOTE from=n1")
	})
}
