package elect_test

import (
	"slices"
	"strings"
	"testing"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
)

// These tests take one node through the rules that random schedules seldom reach.

// A lone process is one of n1, n2 and n3, with the test for its network.
type lone struct {
	t       *testing.T
	self    cluster.ID
	env     *elect.Env
	wire    elect.Wire
	process *elect.Process
	out     elect.Effects
	alarms  []elect.Alarm
}

func newLone(t *testing.T, algorithm string, self cluster.ID) *lone {
	s := scenario(algorithm, "announce", "1,2,3", "wait=20")
	s.CoordinatorOnly = true
	names := must(cluster.Read("nodes", strings.NewReader("n1\nn2\nn3\n"), cluster.Highest))
	return &lone{t: t, self: self, env: s.Env(), wire: elect.Wire{Names: names, Algorithm: s.Algorithm, Mode: s.Mode}}
}

// start begins a new process, with a note unless that is empty.
func (l *lone) start(note string) {
	l.process = elect.NewProcess(l.wire.Algorithm, l.wire.Mode, l.env, l.self)
	var earlier *elect.Message
	if m, ok := l.wire.DecodeNote(l.self, note); ok {
		earlier = &m
	}
	l.process.Start(earlier, l.fresh())
}

func (l *lone) fresh() *elect.Effects {
	l.alarms = append(l.alarms, l.out.Alarms...)
	l.out.Reset()
	return &l.out
}

func (l *lone) receive(line string) {
	l.process.Receive(must(l.wire.Decode(l.env, l.self, line)), l.fresh())
}

func (l *lone) attempted(to cluster.ID, o elect.Outcome) { l.process.Attempted(to, o, l.fresh()) }

func (l *lone) fire(purpose elect.Purpose) {
	l.t.Helper()
	out := l.fresh()
	i := slices.IndexFunc(l.alarms, func(a elect.Alarm) bool { return a.Purpose == purpose })
	if i < 0 {
		l.t.Fatalf("no alarm is set for %q", purpose)
	}
	l.process.Timer(l.alarms[i].Timer, out)
}

func (l *lone) wantSent(want ...string) {
	l.t.Helper()
	var sent []string
	for _, s := range l.out.Sends {
		sent = append(sent, l.wire.Encode(s.Message))
	}
	if !slices.Equal(sent, want) {
		l.t.Fatalf("it sent %q, want %q", sent, want)
	}
}

func (l *lone) wantBoundBy(want string) {
	l.t.Helper()
	if note := l.out.Note; note == nil || !note.Binds || l.wire.Encode(note.Message) != want {
		l.t.Fatalf("its note is %+v, want it bound by %s", note, want)
	}
}

func (l *lone) wantToNameTheWinner() {
	l.t.Helper()
	if l.out.Failure == nil || !strings.HasPrefix(l.out.Failure.Text(l.wire.Names), "n3 won, but") {
		l.t.Fatalf("it ended with %+v", l.out)
	}
}

func TestWhatAgreementRestsOnMustOutlastAPowerCut(t *testing.T) {
	follower := newLone(t, "ring", 1)
	follower.start("")
	follower.receive("E [n1]")
	follower.wantBoundBy("E [n1]")

	initiator := newLone(t, "ring", 0)
	initiator.start("")
	initiator.receive("E [n1, n2]")
	initiator.wantBoundBy("C [n1, n2]")

	voter := newLone(t, "bully", 0)
	voter.start("")
	voter.receive("bully CLAIM from=n3")
	voter.wantBoundBy("bully CLAIM from=n3")

	winner := newLone(t, "bully", 2)
	winner.start("")
	winner.receive("bully VOTE from=n1")
	winner.wantBoundBy("bully CLAIM from=n3")
}

func TestARestartedInitiatorKeepsItsListUntilThatRunIsOver(t *testing.T) {
	l := newLone(t, "ring", 0)
	l.start("C [n1, n2]")
	l.wantSent("C [n1, n2]")
	l.attempted(1, elect.Delivered)
	for _, line := range []string{"E [n1, n2, n3]", "C [n1, n2, n3]"} {
		if l.receive(line); l.out.Decision != nil {
			t.Fatal("it decided on ", line)
		}
	}
	l.receive("ring OVER from=n2")
	l.wantSent("E [n1]")
}

func TestARestartedVoterNeverClaims(t *testing.T) {
	l := newLone(t, "bully", 1)
	l.start("bully CLAIM from=n3")
	l.fire(elect.Settled)
	l.attempted(2, elect.Refused)
	l.fire("retry")
	l.attempted(2, elect.Refused)
	l.wantSent()
	if state := l.process.State(); state != elect.Waiting {
		t.Errorf("it is %s", state)
	}
}

// n2 takes the C, which then goes no further.
func TestAnInitiatorWhoseCIsLostNamesTheWinner(t *testing.T) {
	l := newLone(t, "ring", 0)
	l.start("")
	l.attempted(1, elect.Delivered)
	l.receive("E [n1, n2, n3]")
	l.attempted(1, elect.Delivered)
	l.fire("deadline")
	l.wantToNameTheWinner()
}

// n3 takes every id, but that does not show that it has counted them all.
func TestAllTheWayWaitsForTheWinnersWord(t *testing.T) {
	for _, confirms := range []bool{true, false} {
		l := newLone(t, "all-the-way", 1)
		l.start("")
		for _, fields := range []string{"id=n1 hops=1", "id=n3 hops=2", "id=n2 hops=3"} {
			l.attempted(2, elect.Delivered)
			l.receive("all-the-way ELECTION from=n1 " + fields)
		}
		if l.out.Done {
			t.Fatal("it did not wait")
		}
		if !confirms {
			l.fire(elect.Settled)
			l.fire("no confirmation")
			l.wantToNameTheWinner()
		} else if l.receive("all-the-way WON from=n3"); !l.out.Done {
			t.Error("it still waits")
		}
	}
}
