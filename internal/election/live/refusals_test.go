package live

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ringcat/internal/common/route"
	"ringcat/internal/election/elect"
)

func TestANodeThatAllRefuseGivesUpWithinSeconds(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		n := start(t, newRun(t, 1))
		n.exchange("refused 10.0.0.1 wrong key")
		wantText(t, n.notes.take(), "refused a call from 10.0.0.1: it has another key\nhint: copy the-key ")
		n.failAll(10*time.Second, map[string]route.Cause{"n1": route.WrongKey, "n3": route.WrongKey})
		if n.runs() {
			t.Fatal("it is still waiting")
		}
		n.wantFailure("a decision needs 2 of 3 nodes, and this one cannot talk to n1, n3", "hint: copy the-key ")
	})
}

func TestOneOutsiderEndsNobody(t *testing.T) {
	for _, third := range []route.Cause{"", route.NotListening} {
		inFolder(t, func(t *testing.T) {
			n := start(t, newRun(t, 0))
			n.report("refused 10.0.0.2 wrong key")
			n.failAll(time.Minute, map[string]route.Cause{"n2": route.WrongKey, "n3": third})
			if !n.runs() {
				t.Fatal(<-n.ended)
			}
			notes := n.notes.take()
			wantText(t, notes, "cannot talk to n2: it has another key\n", "waiting for n2 to take a line (it has another key); late nodes")
			if strings.Count(notes, "hint: ") != 1 {
				t.Errorf("the remedy is not given once:\n%s", notes)
			}
		})
	}
}

// The peers were still ending the last step of a script.
func TestARefusalThatPassesEndsNobody(t *testing.T) {
	for _, then := range []route.Cause{"", route.NotListening} {
		inFolder(t, func(t *testing.T) {
			n := start(t, newRun(t, 0))
			n.failAll(3*time.Second, map[string]route.Cause{"n2": route.OtherJob, "n3": route.OtherJob})
			n.failAll(time.Minute, map[string]route.Cause{"n2": then, "n3": then})
			if !n.runs() {
				t.Fatal(<-n.ended)
			}
		})
	}
}

// A probe would use up the one listen of a plain nc.
func TestOnlyANodeWithAKeyOrAJobProbes(t *testing.T) {
	for cause, probes := range map[route.Cause]bool{route.KeyWanted: false, route.NotAllowed: false, route.Junk: false, route.NoKey: true} {
		inFolder(t, func(t *testing.T) {
			n := start(t, newRun(t, 1))
			n.report("refused 10.0.0.1 " + string(cause))
			probed := n.failAll(3*time.Second, map[string]route.Cause{"n1": cause, "n3": route.NotListening})
			if slices.Contains(probed, "n3") != probes {
				t.Errorf("after %q it probed %q", cause, probed)
			}
		})
	}
}

func TestOneOutsiderEndsAnAlgorithmThatNeedsEveryNode(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		run := newRun(t, 0)
		run.Algorithm, _ = elect.Find(elect.Algorithms, "as-far")
		n := start(t, run)
		n.failAll(time.Hour, map[string]route.Cause{"n2": route.WrongKey})
		n.wantFailure("a decision needs 3 of 3 nodes, and this one cannot talk to n2")
	})
}

// n1 and n3 were in this election, and their hosts have gone on to another.
func TestAPeerThatTookPartIsNoOutsider(t *testing.T) {
	inFolder(t, func(t *testing.T) {
		run := newRun(t, 1)
		run.Env.Quorum = 3
		n := start(t, run)
		n.report("line E [n1]")
		n.report("line ring PONG from=n3")
		n.failAll(time.Minute, map[string]route.Cause{"n3": route.OtherJob})
		if !n.runs() {
			t.Fatal(<-n.ended)
		}
	})
}
