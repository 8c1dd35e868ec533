package node

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
)

func (w *world) addMachines(count int) (added []*machine) {
	for range count {
		added = append(added, w.addMachine())
	}
	return added
}

// applyNodes gives some machines a file that lists them, starts those that are new, and types apply on one.
func (w *world) applyNodes(on *machine, machines ...*machine) error {
	w.writeNodes(machines...)
	for _, m := range machines {
		m.boot()
	}
	w.runFor(w.lease / 2)
	if err := on.apply(); err != nil {
		return err
	}
	w.runFor(w.lease / 2)
	for _, m := range machines {
		if got := m.disk.Applied.Roster.members(); !slices.Equal(got, w.nodes) {
			return fmt.Errorf("%s has the members %v", m.name, got)
		}
	}
	return nil
}

func TestNewHostsWithALongerFileWaitToBeAdmitted(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		added := w.addMachines(len(w.machines) + 1)
		w.writeNodes(w.machines...)
		w.bootAll()
		err := w.wantNoMove()
		// What they have learned outlasts a partition and a restart.
		for _, old := range w.machines[:len(added)-1] {
			for _, m := range added {
				w.blocked[link{old, m}] = true
				w.blocked[link{m, old}] = true
			}
		}
		for _, m := range added {
			m.crash()
			m.boot()
		}
		err = errors.Join(err, w.wantNoMove())
		for _, m := range added {
			err = errors.Join(err, m.wantWait(NotAdmitted))
		}
		clear(w.blocked)
		return errors.Join(err, w.applyNodes(holder, w.machines...), w.wantNoMove())
	})
}

func TestOneNodeThatRefusesHoldsAFirstStartBack(t *testing.T) {
	for seed := range *stories {
		w := newWorld(seed, 1, time.Second)
		old := w.settle()
		old.key = "old"
		added := w.addMachines(2)
		w.writeNodes(w.machines...)
		w.bootAll()
		err := errors.Join(w.wantNoMove(), added[0].wantWait(FirstStartHeld))
		for _, m := range added {
			w.blocked[link{m, old}] = true
		}
		w.runFor(w.leases(0.4))
		clear(w.blocked)
		err = errors.Join(err, w.wantStarts(1), w.wantNoMove())
		old.leave()
		if err = errors.Join(err, w.wantStart(added[0], w.leases(2)), w.broken); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// The nodes of two versions cannot talk, and an upgraded one keeps its state.
func TestARollingUpgradeMovesTheCommandOnce(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		for _, m := range slices.Backward(w.machines) {
			m.leave()
			w.runUntil(w.leases(2), func() bool { return m.node == nil })
			m.key = "new"
			m.boot()
			w.runFor(w.upTo(w.leases(2)))
		}
		w.runFor(w.leases(2))
		return w.wantStarts(2)
	})
}

func TestAClusterGrowsFromOneNodeAndShrinksToAnother(t *testing.T) {
	for seed := range *stories {
		w := newWorld(seed, 1, time.Second)
		first := w.settle()
		last := w.addMachines(4)[3]
		err := errors.Join(w.applyNodes(first, w.machines...), w.wantNoMove(), w.applyNodes(last, last))
		if err = errors.Join(err, w.wantStarts(2), w.wantNoneCutShort(), w.broken); err != nil || w.holder() != last {
			t.Fatalf("seed %d: %v; starts: %v", seed, err, w.starts)
		}
	}
}

func TestADeadHostIsReplacedAndCannotDisturbTheRestWhenItReturns(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		dead := w.ranked(1)
		dead.crash()
		w.addMachine()
		err := w.applyNodes(w.ranked(2), w.allBut(dead)...)
		dead.disk.RaftTerm += 10
		dead.boot()
		err = errors.Join(err, w.wantNoMove())
		w.runFor(2 * leaveTimeout)
		if dead.node != nil || dead.err != ErrRemoved {
			return fmt.Errorf("the removed node has not ended for that: %w", dead.err)
		}
		return err
	})
}

// Of five members, the two new ones and one that was cut off are a majority, and
// none of them has heard a round. They must wait for the lease all the same.
func TestTwoChangesInARowPassTheLastRoundOn(t *testing.T) {
	for seed := range *stories {
		w := newWorld(seed, 3, 10*time.Second)
		holder := w.settle()
		cutOff := w.ranked(2)
		w.addMachines(2)
		w.writeNodes(w.machines...)
		w.bootAll()
		w.runFor(w.lease / 2)
		w.censor = func(line *Line) {
			if line.To == cutOff.name {
				line.Messages = nil
			}
		}
		w.runFor(w.leases(2))
		w.censor = func(line *Line) {
			line.Messages = slices.DeleteFunc(line.Messages, func(m *pb.Message) bool {
				return line.To == cutOff.name || m.GetType() == pb.MsgHeartbeat
			})
		}
		err := holder.apply()
		w.runFor(10 * latency)
		w.censor = nil
		w.isolate(holder, true, true)
		w.ranked(1).crash()
		if err = errors.Join(err, w.wantStart(cutOff, w.leases(slowestTakeover)), w.broken); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestAFounderThatNeverStartedCanBeAdmittedAfterAChange(t *testing.T) {
	story(t, func(w *world) error {
		absent := w.ranked(1)
		holder := w.settle(absent)
		w.addMachine()
		return errors.Join(w.applyNodes(holder, w.machines...), w.wantNoMove())
	})
}

func TestRemovingTheHolderMovesTheCommandFirst(t *testing.T) {
	story(t, func(w *world) error {
		w.drainTime = w.leases(2)
		holder := w.settle()
		w.addMachine()
		err := w.applyNodes(w.ranked(2), w.allBut(holder)...)
		if w.holder() != w.ranked(1) {
			return fmt.Errorf("the command is not on the best node that stays: %w", err)
		}
		return errors.Join(err, w.wantStarts(2), w.wantNoneCutShort())
	})
}

func TestAWipedNodeWaitsAndIsAdmittedUnderANewID(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		wiped := w.ranked(1)
		wiped.crash()
		wiped.disk = nil
		wiped.boot()
		err := errors.Join(w.wantNoMove(), wiped.wantWait(NotAdmitted))
		if !wiped.hasNoted(NotAMember, wiped.name) || !holder.hasNoted(PeerWaits, wiped.name) {
			return errors.New("nobody says what to type")
		}
		err = errors.Join(err, w.applyNodes(holder, w.machines...), w.wantNoMove())
		if wiped.disk.ID != ID(len(w.machines)+1) {
			return fmt.Errorf("it has the ID %d", wiped.disk.ID)
		}
		holder.crash()
		return errors.Join(err, w.wantStart(wiped, w.leases(slowestTakeover)))
	})
}

func TestAWitnessIsPromotedOnlyOnceItHasTheCommand(t *testing.T) {
	story(t, func(w *world) error {
		witness := w.ranked(1)
		witness.witness = true
		w.writeNodes(w.machines...)
		holder := w.settle()
		witness.witness = false
		w.writeNodes(w.machines...)
		refused := holder.wantRefusal(Request{Kind: AskApply, Nodes: w.nodes}, "is running as a witness")
		witness.crash()
		witness.boot()
		w.runFor(w.lease)
		applied := holder.apply()
		_, moved := holder.await(Request{Kind: AskMove, To: witness.name})
		return errors.Join(refused, applied, moved)
	})
}

func TestABadChangeIsRefusedAndChangesNothing(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		dead := w.ranked(1)
		dead.crash()
		apply := func(machines ...*machine) Request {
			w.writeNodes(machines...)
			return Request{Kind: AskApply, Nodes: w.nodes}
		}
		err := errors.Join(
			holder.wantRefusal(apply(holder, dead), "would leave no majority"),
			holder.wantRefusal(apply(holder, w.ranked(2), w.addMachine()), "does not answer"),
			holder.wantRefusal(apply(w.ranked(2)), "does not list this node"),
			w.wantNoMove(),
		)
		if holder.disk.Applied.Roster.Version != 0 {
			return errors.New("the members have changed")
		}
		return err
	})
}

func TestALateAnswerAboutOlderMembersDoesNotEndApply(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		asker := w.ranked(1)
		w.addMachine()
		err := w.applyNodes(asker, w.machines...)
		w.censor = func(line *Line) {
			for i := range line.Replies {
				line.Replies[i].Roster = 0
			}
		}
		q := asker.ask(Request{Kind: AskApply, Nodes: w.nodes})
		w.runFor(time.Second)
		if q.answer != nil {
			return errors.New("an answer about the first roster was taken")
		}
		w.censor = nil
		if !w.runUntil(time.Second, func() bool { return q.answer != nil }) {
			return errors.New("the true answer was not taken")
		}
		return err
	})
}

func TestTheTermGrowsThroughAFreshStart(t *testing.T) {
	story(t, func(w *world) error {
		for range 3 {
			w.settle().exitCommand(0)
			w.runFor(w.lease + lateStart)
			for _, m := range w.machines {
				m.disk = nil
			}
		}
		return w.wantStarts(3) // each start is checked for its term
	})
}

func TestTheTermGrowsWhenEveryStateFileIsRestored(t *testing.T) {
	story(t, func(w *world) error {
		backups := map[*machine]*State{}
		for range 3 {
			w.settle().exitCommand(0)
			w.runFor(w.lease + lateStart)
			for _, m := range w.machines {
				if backups[m] == nil {
					backups[m] = m.disk
				}
				m.disk = backups[m]
			}
		}
		return w.wantStarts(3)
	})
}

func TestANodeLeftOutOfAFreshStartDisturbsNobody(t *testing.T) {
	story(t, func(w *world) error {
		old := w.settle()
		for _, m := range w.machines {
			m.crash()
			if m != old {
				m.disk = nil
			}
		}
		w.runFor(w.lease)
		w.starts = nil
		w.settle(old)
		old.boot()
		return w.wantNoMove()
	})
}

func TestAnOldCopyOfTheStateIsRefused(t *testing.T) {
	story(t, func(w *world) error {
		w.statesLost = true
		holder := w.settle()
		restored := w.ranked(2)
		backup := restored.disk
		if _, err := holder.await(Request{Kind: AskMove}); err != nil {
			return err
		}
		w.runFor(w.lease)
		restored.crash()
		restored.disk = backup
		restored.boot()
		w.runFor(w.leases(3))
		if restored.node != nil || restored.err != ErrInconsistent {
			return fmt.Errorf("the node did not end for its old state: %w", restored.err)
		}
		return errors.Join(w.wantStarts(2), w.wantNoneCutShort())
	})
}
