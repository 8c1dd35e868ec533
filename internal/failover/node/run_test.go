package node

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

func TestNightAfterNight(t *testing.T) {
	story(t, func(w *world) error {
		for night := range 8 {
			// Each night one node is down, or misses the end, or has the job die with it.
			unlucky := w.anyOf(w.machines)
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
		w.drift = 0 // or failures that are close in time may be put in another order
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

// cronTick starts the nodes in a random order, each a gap after the last, and lets a short job end.
func (w *world) cronTick(gap time.Duration, absent *machine) {
	for place, number := range w.random.Perm(len(w.machines)) {
		if m := w.machines[number]; m != absent {
			w.after(time.Duration(place)*gap, m.boot)
		}
	}
	end := w.now + 3*time.Minute
	for w.runUntil(end-w.now, w.hasHolder) {
		w.runFor(100 * time.Millisecond)
		w.holder().exitCommand(0)
	}
}

func TestNodesLeftOverFromOneTickDoNotRunTheNextTwice(t *testing.T) {
	story(t, func(w *world) error {
		w.lease = 10 * time.Second
		for tick := 1; tick <= 3; tick++ {
			w.cronTick(5*time.Second, nil)
			if err := w.wantStarts(tick); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestAHostThatMissedANightCountsForTheNext(t *testing.T) {
	story(t, func(w *world) error {
		missed := w.anyOf(w.machines)
		w.cronTick(0, missed)
		// Only a bare majority is up, with that host among it.
		missed.boot()
		w.runFor(w.upTo(10 * time.Second))
		for _, m := range w.allBut(missed)[:len(w.machines)/2] {
			m.boot()
		}
		if !w.runUntil(2*time.Second, w.hasHolder) {
			return errors.New("the second night did not start")
		}
		return nil
	})
}

func TestWithEveryALateMajorityRunsNothing(t *testing.T) {
	story(t, func(w *world) error {
		w.every = time.Hour
		w.lease = time.Minute
		w.settle(w.ranked(1)).exitCommand(7)
		w.runFor(20 * time.Minute)
		w.bootAll()
		w.runFor(5 * time.Second)
		for _, m := range w.allBut(w.ranked(1)) {
			if m.node != nil || m.status != 7 || !m.hasNoted(AlreadyRan, w.ranked(0).name) {
				return fmt.Errorf("%s: status %d, and it noted %v", m.name, m.status, m.noted)
			}
		}
		if err := w.wantStarts(1); err != nil {
			return err
		}
		w.runFor(40 * time.Minute)
		w.cronTick(time.Second, nil)
		return w.wantStarts(2)
	})
}

func TestWithEveryAHostThatMissedTheRunLearnsOfIt(t *testing.T) {
	story(t, func(w *world) error {
		w.every = time.Hour
		late := w.ranked(1)
		w.settle(late).exitCommand(7)
		w.runFor(10 * time.Minute)
		late.boot()
		w.runFor(time.Second)
		w.ranked(2).boot()
		w.runFor(5 * time.Second)
		if late.node != nil || late.status != 7 {
			return fmt.Errorf("the late host has status %d", late.status)
		}
		return w.wantStarts(1)
	})
}

func TestAnotherCommandIsNotEndedByThisOne(t *testing.T) {
	story(t, func(w *world) error {
		other := w.ranked(0)
		other.words = "upload"
		holder := w.settle()
		if holder != w.ranked(1) || !other.hasNoted(Mismatch, holder.name) || !holder.hasNoted(Mismatch, other.name) {
			return errors.New("the mismatch was not kept out, and reported on both sides")
		}
		holder.exitCommand(0)
		w.runFor(w.leases(2) + lateStart)
		if other.node == nil {
			return fmt.Errorf("a command that never ran has status %d", other.status)
		}
		return w.wantStarts(1)
	})
}

func TestAHostThatCannotStartTheCommandStaysOut(t *testing.T) {
	story(t, func(w *world) error {
		w.ranked(0).unable = true
		w.ranked(1).unable = true
		if w.settle() != w.ranked(2) {
			return errors.New("the command does not run on the best host that can start it")
		}
		if lost := w.ranked(2).node.holding.Lost; lost != "" {
			return errors.New("it is taken for a second start, after " + lost)
		}
		w.holder().exitCommand(0)
		return w.wantAllEnd(0)
	})
}

func TestAJobThatNoHostCanStartFailsEverywhere(t *testing.T) {
	story(t, func(w *world) error {
		for _, m := range w.machines {
			m.unable = true
		}
		w.settle()
		w.runFor(w.lease + lateStart)
		for _, m := range w.machines {
			if m.node != nil || m.status != 127 {
				return fmt.Errorf("%s has status %d", m.name, m.status)
			}
		}
		return nil
	})
}

func TestASecondStartNamesTheHolderThatWasLost(t *testing.T) {
	for name, lose := range map[string]func(*machine){"crash": (*machine).crash, "planned stop": (*machine).leave} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) error {
				first := w.settle()
				lose(first)
				w.runFor(w.leases(1.5))
				for _, m := range w.allBut(first) {
					if len(m.announced) != 2 || m.announced[0].Lost != "" || m.announced[1].Lost != first.name {
						return fmt.Errorf("%s announced %+v", m.name, m.announced)
					}
				}
				return nil
			})
		})
	}
}
