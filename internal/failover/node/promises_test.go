package node

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"
)

var stories = flag.Uint64("stories", 42, "under how many seeds each story is told")

// story runs one story on clusters of several sizes, under many seeds.
func story(t *testing.T, tell func(w *world) error) {
	t.Helper()
	sizes := []int{3, 5, 3, 4, 3, 5, 7}
	lengths := []time.Duration{time.Second, 2 * time.Second, 10 * time.Second}
	for seed := range *stories {
		w := newWorld(seed, sizes[seed%7], lengths[seed%3])
		if err := errors.Join(tell(w), w.broken); err != nil {
			t.Fatalf("seed %d, %d nodes, lease %v: %v\nstarts: %v", seed, len(w.machines), w.lease, err, w.starts)
		}
	}
}

// ranked is the machine with a place in the ranking, where 0 is the best.
func (w *world) ranked(place int) *machine { return w.machines[w.ranking[place]] }

// bootAll starts the nodes that are not absent, all within 100 ms.
func (w *world) bootAll(absent ...*machine) {
	for _, m := range w.machines {
		if !slices.Contains(absent, m) {
			w.after(w.upTo(100*time.Millisecond), m.boot)
		}
	}
}

// settle starts the cluster, and stops at a random moment between two rounds.
func (w *world) settle(absent ...*machine) *machine {
	w.bootAll(absent...)
	w.runFor(w.leases(1) + w.upTo(w.lease))
	return w.holder()
}

// wantStart wants the next start of the command to be on a machine, within a limit.
func (w *world) wantStart(m *machine, limit time.Duration) error {
	before := len(w.starts)
	if !w.runUntil(limit, func() bool { return len(w.starts) > before }) {
		return fmt.Errorf("no start within %v", limit)
	}
	if got := w.starts[before].host; got != m.id {
		return fmt.Errorf("started on node %d, not node %d, of the ranking %v", got, m.id, w.ranking)
	}
	return nil
}

func (w *world) wantNoMove() error {
	w.runFor(w.leases(3))
	if len(w.starts) != 1 || !w.hasHolder() {
		return errors.New("the command was disturbed")
	}
	return nil
}

func TestTheFirstStartIsOnTheBestNodeAndWaitsForNoLease(t *testing.T) {
	story(t, func(w *world) error {
		w.bootAll()
		return w.wantStart(w.ranked(0), 400*time.Millisecond)
	})
}

func TestTheLargestClusterTakesOver(t *testing.T) {
	w := newWorld(1, MaxNodes, time.Second)
	w.settle().crash()
	if err := errors.Join(w.wantStart(w.ranked(1), w.leases(1.2)), w.broken); err != nil {
		t.Fatal(err)
	}
}

func TestTakeover(t *testing.T) {
	for _, name := range []string{"crash", "node killed", "node paused", "isolation", "cannot send", "cannot receive"} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) error {
				faults[name](w, w.settle())
				return w.wantStart(w.ranked(1), w.leases(1.15))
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
		w.isolate(holder.id, true, true)
		return w.wantStart(w.ranked(1), 2*holdersLease)
	})
}

// A follower saves a grant, but not the news that it was committed.
func TestANewLeaderWaitsForAGrantThatItHasYetToApply(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		w.isolate(holder.id, true, true)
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
		return w.wantStart(w.ranked(0), w.leases(1.15))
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

// wantAllEnd wants every node that is running to end with a status.
func (w *world) wantAllEnd(status int) error {
	running := slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return m.node == nil })
	w.runFor(w.leases(1.1) + lateStart)
	last := w.starts[len(w.starts)-1].term
	for _, m := range running {
		if m.node != nil || m.status != status || m.err != nil {
			return fmt.Errorf("node %d: still running %t, status %d, error %v", m.id, m.node != nil, m.status, m.err)
		}
		if !slices.Contains(m.announced, last) {
			return fmt.Errorf("node %d announced %v, and not term %d", m.id, m.announced, last)
		}
	}
	return nil
}

func TestNightAfterNight(t *testing.T) {
	story(t, func(w *world) error {
		for night := range 8 {
			// Each night one node is down, or misses the end, or has the job die with it.
			unlucky := w.machines[w.random.IntN(len(w.machines))]
			before := len(w.starts)
			downAllNight := w.chance(0.3)
			if downAllNight {
				w.bootAll(unlucky)
			} else {
				w.bootAll()
			}
			if !w.runUntil(w.lease/2+400*time.Millisecond, w.hasHolder) {
				return fmt.Errorf("night %d did not start promptly", night)
			}
			w.runFor(100*time.Millisecond + w.upTo(w.lease))
			wanted := 1
			if unlucky == w.holder() {
				wanted = 2
			}
			unlucky.crash()
			if !w.runUntil(w.leases(1.5), w.hasHolder) {
				return fmt.Errorf("night %d had no takeover", night)
			}
			w.holder().exitCommand(night)
			if err := w.wantAllEnd(night); err != nil {
				return fmt.Errorf("night %d: %w", night, err)
			}
			if len(w.starts)-before != wanted {
				return fmt.Errorf("night %d had %d starts, not %d", night, len(w.starts)-before, wanted)
			}
		}
		return nil
	})
}

func TestANodeThatStartsJustAfterTheEndHearsOfIt(t *testing.T) {
	story(t, func(w *world) error {
		w.settle(w.ranked(2)).exitCommand(7)
		w.runFor(w.upTo(lateStart - 200*time.Millisecond))
		w.ranked(2).boot()
		return w.wantAllEnd(7)
	})
}

func TestAShortOutageAtTheEndDoesNotRunTheJobAgain(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		mend := faults["isolation"](w, holder)
		holder.exitCommand(3)
		w.after(w.leases(0.49), mend)
		return w.wantAllEnd(3)
	})
}

func TestANewRunIsNotEndedByTheLast(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		for _, m := range w.machines {
			m.onDone = func() { w.after(w.upTo(50*time.Millisecond), m.boot) }
		}
		w.holder().exitCommand(0)
		w.runFor(w.lease + 2*lateStart)
		if len(w.starts) != 2 || !w.hasHolder() {
			return errors.New("the second run is not going")
		}
		return nil
	})
}

func TestRestart(t *testing.T) {
	story(t, func(w *world) error {
		w.restart = true
		w.settle().exitCommand(0)
		if err := w.wantStart(w.ranked(0), 2*firstPause); err != nil {
			return fmt.Errorf("after a success: %w", err)
		}
		pause := firstPause
		for failures := 1; failures < 12; failures++ {
			pause = min(2*pause, longestPause)
			w.holder().exitCommand(1)
			failedAt := w.now
			if err := w.wantStart(w.ranked(failures%len(w.machines)), pause*11/10+100*time.Millisecond); err != nil {
				return fmt.Errorf("after failure %d: %w", failures, err)
			}
			if w.now-failedAt < pause*9/10 {
				return fmt.Errorf("failure %d was followed by a pause of only %v", failures, w.now-failedAt)
			}
		}
		w.runFor(longestPause * 11 / 10)
		w.holder().exitCommand(0)
		if !w.runUntil(2*firstPause, w.hasHolder) {
			return errors.New("a long run did not shorten the pause")
		}
		return nil
	})
}

func TestANodeWithoutAMajorityKnowsIt(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		w.isolate(holder.id, true, true)
		w.runFor(w.leases(1.5))
		for _, m := range w.machines {
			if _, cutOff := m.node.CutOff(); cutOff != (m == holder) {
				return fmt.Errorf("node %d says that it is cut off: %t", m.id, cutOff)
			}
		}
		return nil
	})
}

func TestALostStateIsRefusedAndDisturbsNobody(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		w.statesLost = true
		forgetful := w.ranked(1)
		forgetful.crash()
		forgetful.disk = *NewState(len(w.machines), forgetful.id, 99)
		forgetful.boot()
		err := w.wantNoMove()
		if forgetful.node != nil || forgetful.err != ErrStateLost {
			return fmt.Errorf("the node did not end for its lost state: %v", forgetful.err)
		}
		return err
	})
}

func TestANodeLeftOutOfAFreshStartDisturbsNobody(t *testing.T) {
	story(t, func(w *world) error {
		old := w.settle()
		w.statesLost = true
		for _, m := range w.machines {
			m.crash()
			if m != old {
				m.disk = *NewState(len(w.machines), m.id, 100+uint64(m.id))
			}
		}
		// Removing every state file forgets the terms and the lease.
		w.starts = nil
		w.permitted = 0
		w.settle(old)
		old.boot()
		return w.wantNoMove()
	})
}

func TestAnOldCopyOfTheStateIsRefused(t *testing.T) {
	story(t, func(w *world) error {
		w.statesLost = true
		restored := w.ranked(2)
		backup := *restored.disk.clone()
		w.settle()
		restored.crash()
		restored.disk = backup
		restored.boot()
		err := w.wantNoMove()
		if restored.node != nil || restored.err != ErrInconsistent {
			return fmt.Errorf("the node did not end for its old state: %v", restored.err)
		}
		return err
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
		if m.disk.Applied.Grant.Term < 299 || len(m.disk.Log) > 2 {
			t.Errorf("after 300 starts, node %d has saved %+v", m.id, m.disk)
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
		w.isolate(best.id, true, true)
		link := w.ranked(2).id
		w.blocked[best.id][link] = false
		w.blocked[link][best.id] = false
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
		holder.rate = 0.001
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
// That wait must not count against --deadline.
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
	since, cutOff := m.node.CutOff()
	if !cutOff {
		return 0
	}
	return m.clock() - since
}
