package live

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"ringcat/internal/common/route"
)

// announce has n1 close a list that n3 wins, and offer the C to n3.
func announce(t *testing.T, coordinatorOnly bool) *node {
	run := newRun(t, 0)
	run.Env.CoordinatorOnly = coordinatorOnly
	n := start(t, run)
	n.wantOrders("1 n2 2 E [n1]")
	n.exchange("ok 1")
	n.report("call 1 E [n1, n3]")
	wantText(t, n.answers.take(), "n3 is the new coordinator.\n")
	if receipt, _, _ := strings.Cut(n.orders.take(), "\n"); receipt != "take 1" {
		t.Fatalf("the first order is %q", receipt)
	}
	n.report("failed 2 " + string(route.NotListening))
	return n
}

func TestALostWinnerFailsOnlyARunThatNeedsIt(t *testing.T) {
	for _, coordinatorOnly := range []bool{false, true} {
		inFolder(t, func(t *testing.T) {
			n := announce(t, coordinatorOnly)
			n.failAll(time.Hour, map[string]route.Cause{"n3": route.NotListening})
			named := strings.HasPrefix(fmt.Sprint(<-n.ended), "n3 won, but has not confirmed")
			marked := strings.Contains(content("n1.snapshot"), "unconfirmed=n3\ncoordinator_only=true\n")
			if named != coordinatorOnly || marked != coordinatorOnly {
				t.Errorf("with coordinator-only %t: named %t, marked %t", coordinatorOnly, named, marked)
			}
		})
	}
}

func TestTheWinnersWordIsEnough(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		n := announce(t, true)
		n.report("line ring WON from=n3")
		n.failAll(time.Hour, map[string]route.Cause{"n3": route.NotListening})
		if err := <-n.ended; err != nil {
			t.Error(err)
		}
	})
}

func TestANodeThatCannotSaveStillPassesTheResultOn(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		if err := os.Mkdir("n3.snapshot", 0o755); err != nil {
			t.Fatal(err)
		}
		n := wantFree(t, newRun(t, 2))
		n.exchange("ok 1")
		n.exchange("call 2 C [n1, n3]", "take 2", "2 n1 1 C [n1, n3]")
		n.report("ok 2")
		n.wantFailure("cannot save n3.snapshot")
		if said := n.answers.take(); said != "" {
			t.Errorf("it said %q", said)
		}
	})
}

func TestAFloodOfJunkCannotFillALog(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		n := start(t, newRun(t, 2))
		for i := range 200 {
			n.report(fmt.Sprint("line junk", i))
			n.report(fmt.Sprint("refused 10.0.0.", i, " junk"))
		}
		if notes := n.notes.take(); strings.Count(notes, "\n") != mostIgnored+1 {
			t.Errorf("it noted\n%s", notes)
		}
	})
}

// Junk is the commonest refusal, and it must not use up the room for one that the user can mend.
func TestAMismatchIsReportedAfterAFlood(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		n := start(t, newRun(t, 2))
		for i := range 200 {
			n.report(fmt.Sprint("line junk", i))
		}
		n.report("refused 10.0.0.1 wrong key")
		wantText(t, n.notes.take(), "it has another key")
	})
}

func TestLosingRingcatDoesNotHideALostWinner(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		n := announce(t, true)
		n.reports.Close()
		n.wantFailure("the input ended")
	})
}
