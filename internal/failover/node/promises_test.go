package node

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

// slowestTakeover is in leases. It allows for the slowest clock, which waits 1.19.
const slowestTakeover = 1.25

func TestTheFirstStartIsOnTheBestNodeAndWaitsForNoLease(t *testing.T) {
	story(t, func(w *world) error {
		w.bootAll()
		return w.wantStart(w.ranked(0), 400*time.Millisecond)
	})
}

func TestTheMedianTakeoverIsWithinATenthOfALease(t *testing.T) {
	var times []float64
	story(t, func(w *world) error {
		w.drift = 0
		w.settle().crash()
		crashed := w.now
		err := w.wantStart(w.ranked(1), w.leases(1.5))
		times = append(times, float64(w.now-crashed)/float64(w.lease))
		return err
	})
	slices.Sort(times)
	median := times[len(times)/2]
	t.Logf("a takeover takes %.3f leases at the median, and %.3f at most", median, slices.Max(times))
	if median > 1.1 {
		t.Fail()
	}
}

func TestTheLargestClusterTakesOver(t *testing.T) {
	w := newWorld(1, MaxNodes, time.Second)
	w.settle().crash()
	if err := errors.Join(w.wantStart(w.ranked(1), w.leases(slowestTakeover)), w.broken); err != nil {
		t.Fatal(err)
	}
}

func TestTakeover(t *testing.T) {
	for _, name := range []string{"crash", "node killed", "node paused", "isolation", "cannot send", "cannot receive"} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) error {
				faults[name](w, w.settle())
				return w.wantStart(w.ranked(1), w.leases(slowestTakeover))
			})
		})
	}
}

func TestANewLeaderWaitsForTheHoldersLeaseAndNotItsOwn(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		holdersLease := w.lease
		w.lease /= 2
		w.restartAllBut(holder)
		w.runFor(holdersLease)
		w.isolate(holder, true, true)
		return w.wantStart(w.ranked(1), 2*holdersLease)
	})
}

// A follower saves a grant, but not the news that it was committed.
func TestANewLeaderWaitsForAGrantThatItHasYetToApply(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		w.isolate(holder, true, true)
		w.restartAllBut(holder)
		return w.wantStart(w.ranked(1), w.leases(1.5))
	})
}

func (w *world) restartAllBut(spared *machine) {
	for _, m := range w.machines {
		if m != spared {
			m.crash()
			m.boot()
		}
	}
}

func TestACleanHandoverWaitsOnlyForTheCommand(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		holder.leave()
		w.runUntil(w.lease, func() bool { return holder.command == nil })
		return w.wantStart(w.ranked(1), 50*time.Millisecond)
	})
}

func TestAShortOutageDisturbsNothing(t *testing.T) {
	for _, name := range []string{"node paused", "isolation", "cannot send", "cannot receive", "random one-way links", "loss"} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) error {
				mend := faults[name](w, w.settle())
				w.runFor(w.leases(0.499))
				mend()
				return w.wantNoMove()
			})
		})
	}
}

func TestFollowersComeAndGoWithoutAMove(t *testing.T) {
	for _, name := range []string{"crash", "node paused", "isolation", "cannot send", "cannot receive"} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) error {
				w.settle()
				mend := faults[name](w, w.ranked(1))
				w.runFor(w.upTo(w.leases(4)))
				mend()
				return w.wantNoMove()
			})
		})
	}
}

func TestAllFollowersRestartWithoutAMove(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		for _, m := range w.machines {
			if m != holder {
				m.crash()
				w.after(w.upTo(w.leases(0.49)), m.boot)
			}
		}
		return w.wantNoMove()
	})
}

func TestABetterNodeArrivesWithoutAMove(t *testing.T) {
	story(t, func(w *world) error {
		w.settle(w.ranked(0))
		w.ranked(0).boot()
		if err := w.wantNoMove(); err != nil {
			return err
		}
		w.holder().crash()
		return w.wantStart(w.ranked(0), w.leases(slowestTakeover))
	})
}

func TestAHolderThatIsDeposedKeepsItsCommand(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		// A follower comes back from an election that it lost, with a higher Raft term.
		follower := w.ranked(2)
		follower.crash()
		follower.disk.RaftTerm += 3
		follower.boot()
		if err := w.wantNoMove(); err != nil {
			return err
		}
		if holder.disk.RaftTerm <= 4 {
			return errors.New("the holder was never deposed")
		}
		return nil
	})
}

// A host would run --on-change with the role none, just when its replica is needed.
func TestNoFollowerMissesAMajorityDuringATakeover(t *testing.T) {
	for name, lose := range map[string]func(*machine){"crash": (*machine).crash, "planned stop": (*machine).leave} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) error {
				holder := w.settle()
				w.runFor(w.leases(2))
				lose(holder)
				missesMajority := func(m *machine) bool { return m.node.wait.Reason == NoMajority }
				if w.runUntil(w.leases(2), func() bool { return slices.ContainsFunc(w.allBut(holder), missesMajority) }) {
					return errors.New("a follower says that there is no majority")
				}
				return nil
			})
		})
	}
}

func TestAFollowerThatIsCutOffKnowsItWithinALease(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		w.isolate(w.ranked(1), true, true)
		w.runFor(w.leases(1.05))
		return w.ranked(1).wantWait(NoMajority)
	})
}

func TestAMajorityThatHasJustComeTogetherIsGivenTimeToElect(t *testing.T) {
	story(t, func(w *world) error {
		first := w.ranked(0)
		first.boot()
		w.runFor(w.leases(3))
		w.bootAll()
		complains := func() bool {
			wait, _ := first.node.Waiting()
			return wait.Reason == NoLeader || (wait.Reason == NoMajority && len(first.node.Up()) >= wait.Needed)
		}
		if w.runUntil(w.lease, complains) || !w.hasHolder() {
			return errors.New("the first node says that no election succeeds, or that it has no majority")
		}
		return nil
	})
}

func TestANodeWithoutAMajorityKnowsIt(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		w.isolate(holder, true, true)
		w.runFor(w.leases(1.5))
		for _, m := range w.machines {
			if wait, _ := m.node.Waiting(); (wait.Reason == NoMajority) != (m == holder) {
				return fmt.Errorf("%s waits for %+v", m.name, wait)
			}
		}
		return nil
	})
}

func TestTheStateDoesNotGrow(t *testing.T) {
	w := newWorld(1, 3, time.Second)
	w.settle()
	for range 300 {
		faults["guard ends"](w, w.holder())
		w.runFor(w.lease / 2)
	}
	for _, m := range w.machines {
		if m.disk.Index < 299 || len(m.disk.Log) > 2 {
			t.Errorf("after 300 starts, %s has saved %+v", m.name, m.disk)
		}
	}
}

// A save takes longer here than a node at first waits for an election.
func TestSlowDisksCannotPutOffATakeoverForEver(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		w.saveTime = w.leases(0.15)
		holder.crash()
		if !w.runUntil(w.leases(5), w.hasHolder) {
			return errors.New("no takeover")
		}
		return nil
	})
}

// The best node reaches only one other, which keeps finding it up and willing.
func TestANodeWithoutAMajorityCannotHoldUpTheOthers(t *testing.T) {
	story(t, func(w *world) error {
		if len(w.machines) < 5 {
			return nil
		}
		best := w.ranked(0)
		holder := w.settle(best)
		w.isolate(best, true, true)
		w.blocked[link{best, w.ranked(2)}] = false
		w.blocked[link{w.ranked(2), best}] = false
		best.boot()
		w.runFor(w.upTo(w.lease))
		holder.crash()
		if !w.runUntil(w.leases(1.5), w.hasHolder) {
			return errors.New("no takeover")
		}
		return nil
	})
}

// This is outside the first promise, and is what the fencing token is for.
func TestAHolderWhoseClockStoodStillStopsWhenItHearsOfItsSuccessor(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		reading := holder.clock()
		holder.skew = -0.999 / w.drift
		holder.origin += reading - holder.clock()
		mend := faults["isolation"](w, holder)
		w.runUntil(w.leases(1.5), func() bool { return w.broken != nil })
		if !errors.Is(w.broken, errOverlap) {
			return errors.New("a clock that stands still gave no overlap")
		}
		w.broken = nil
		frozen := holder.command
		mend()
		if !w.runUntil(w.leases(0.3), func() bool { return frozen.dying }) {
			return errors.New("the old command runs on")
		}
		return nil
	})
}

// After a crash of all, the nodes wait for the old holder before they elect.
// They must not give a lack of nodes as the reason.
func TestAMajorityThatWaitsOutALeaseIsNotCutOff(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		for _, m := range w.machines {
			m.crash()
		}
		w.bootAll()
		var longest time.Duration
		w.runUntil(w.leases(1.5), func() bool {
			for _, m := range w.machines {
				longest = max(longest, m.cutOffFor())
			}
			return w.hasHolder()
		})
		if !w.hasHolder() || longest > 300*time.Millisecond {
			return fmt.Errorf("a node was cut off for %v", longest)
		}
		return nil
	})
}

func (m *machine) cutOffFor() time.Duration {
	if m.node == nil {
		return 0
	}
	wait, _ := m.node.Waiting()
	if wait.Reason != NoMajority {
		return 0
	}
	return m.clock() - wait.Since
}
