package node

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestEveryNodeConfirmsTheHolderAndNamesWhoIsDown(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		dead := w.ranked(1)
		dead.crash()
		for _, m := range w.allBut(dead) {
			status, err := m.await(Request{Kind: AskStatus})
			isRight := status.Confirmed && status.Holder == holder.name && status.Term == holder.command.term
			if err != nil || !isRight || !slices.Equal(status.Down, []string{dead.name}) {
				return fmt.Errorf("%s says %+v, %v", m.name, status, err)
			}
		}
		return nil
	})
}

// Its permit is still good, but a majority cannot confirm that.
func TestAHolderThatIsCutOffDoesNotSayThatItLeads(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		w.isolate(holder, true, true)
		status, err := holder.await(Request{Kind: AskStatus})
		if status.Confirmed || status.Holder != "" {
			return fmt.Errorf("it says %+v", status)
		}
		return err
	})
}

// Deliveries to a node that is stopped succeed, so only its silence shows that it is down.
func TestAStatusWithoutALeaderListsOnlyThoseWhoAnswerNow(t *testing.T) {
	story(t, func(w *world) error {
		holder := w.settle()
		holder.paused = true
		status, err := w.ranked(1).await(Request{Kind: AskStatus})
		if !slices.Equal(status.Down, []string{holder.name}) {
			return fmt.Errorf("it says %+v", status)
		}
		return err
	})
}

func TestEveryNodeNotesThatAPeerIsLostAndReturns(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		away := w.ranked(1)
		away.crash()
		w.runFor(w.leases(1.3))
		away.boot()
		w.runFor(w.leases(0.5))
		for _, m := range w.allBut(away) {
			if !slices.Equal(m.noted, []Event{{Kind: PeerLost, Peer: away.name}, {Kind: PeerReturned, Peer: away.name}}) {
				return fmt.Errorf("%s noted %v", m.name, m.noted)
			}
		}
		return nil
	})
}

func TestAMoveReturnsOnceTheCommandRunsThere(t *testing.T) {
	story(t, func(w *world) error {
		w.drainTime = w.upTo(w.leases(3))
		w.settle()
		for _, to := range []*machine{w.ranked(2), w.ranked(2), w.ranked(0), w.ranked(2)} {
			if _, err := w.anyOf(w.machines).await(Request{Kind: AskMove, To: to.name}); err != nil || w.holder() != to {
				return fmt.Errorf("the command did not move to %s: %w", to.name, err)
			}
		}
		if _, err := w.anyOf(w.machines).await(Request{Kind: AskMove}); err != nil || w.holder() != w.ranked(0) {
			return fmt.Errorf("the command did not move to the best other node: %w", err)
		}
		return errors.Join(w.wantStarts(5), w.wantNoneCutShort())
	})
}

func (w *world) wantNoneCutShort() error {
	if slices.ContainsFunc(w.starts, func(c *command) bool { return c.dying }) {
		return errors.New("a command lost its lease")
	}
	return nil
}

func TestABadMoveIsRefusedAndChangesNothing(t *testing.T) {
	story(t, func(w *world) error {
		witness, dead := w.ranked(1), w.ranked(2)
		witness.witness = true
		w.writeNodes(w.machines...)
		w.settle()
		dead.crash()
		return errors.Join(
			witness.wantRefusal(Request{Kind: AskMove, To: "nobody"}, "nobody is not a member"),
			witness.wantRefusal(Request{Kind: AskMove, To: witness.name}, "is a witness"),
			witness.wantRefusal(Request{Kind: AskMove, To: dead.name}, "does not answer"),
			w.wantNoMove(),
		)
	})
}

func TestAPlannedStopKeepsTheLeaseUntilTheCommandHasEnded(t *testing.T) {
	story(t, func(w *world) error {
		w.drainTime = w.leases(8)
		w.settle().leave()
		return errors.Join(w.wantStart(w.ranked(1), w.leases(8.2)), w.wantNoneCutShort())
	})
}

func TestSoDoesAPlannedStopOfAllHostsAtOnce(t *testing.T) {
	story(t, func(w *world) error {
		w.drainTime = w.leases(8)
		w.settle()
		operations["planned stop of all"](w, nil)
		w.runFor(w.leases(8.2) + 2*leaveTimeout)
		if slices.ContainsFunc(w.machines, func(m *machine) bool { return m.node != nil }) {
			return errors.New("a node has not left")
		}
		return errors.Join(w.wantStarts(1), w.wantNoneCutShort())
	})
}

func TestNodesThatStayedForTheHolderLeaveOnceItsCommandHasEnded(t *testing.T) {
	story(t, func(w *world) error {
		w.drainTime = w.leases(2)
		holder := w.settle()
		for _, m := range w.machines {
			m.leave()
		}
		w.runUntil(w.leases(3)+leaveTimeout, func() bool { return holder.node == nil })
		w.runFor(w.leases(0.2))
		if slices.ContainsFunc(w.machines, func(m *machine) bool { return m.node != nil }) {
			return errors.New("a node waits for a holder that has gone")
		}
		return nil
	})
}

func TestALostMajorityCutsAPlannedStopShort(t *testing.T) {
	story(t, func(w *world) error {
		w.drainTime = w.leases(8)
		holder := w.settle()
		holder.leave()
		w.runFor(w.upTo(w.leases(2)))
		w.isolate(holder, true, true)
		return w.wantStart(w.ranked(1), w.leases(slowestTakeover))
	})
}

func TestAFailureSendsTheCommandToTheBestNodeThatHasNotFailedLately(t *testing.T) {
	story(t, func(w *world) error {
		w.restart = true
		w.lease = 20 * time.Second
		w.ranked(2).witness = true
		w.writeNodes(w.machines...)
		holder := w.settle(w.ranked(0))
		w.ranked(0).boot()
		w.runFor(w.lease)
		holder.failCheck()
		if err := w.wantStart(w.ranked(0), time.Second); err != nil {
			return err
		}
		w.runFor(lately * 11 / 10)
		w.holder().exitCommand(1)
		return w.wantStart(w.ranked(1), time.Second)
	})
}

// The gap in service is two saves, one after the other, and five lines.
func TestAHandoverCostsEachNodeTwoSaves(t *testing.T) {
	story(t, func(w *world) error {
		w.settle()
		w.saveTime = 10 * time.Millisecond
		before := w.countSaves()
		w.ranked(0).ask(Request{Kind: AskMove})
		err := w.wantStart(w.ranked(1), w.lease)
		gap := w.now - w.starts[0].goneAt
		if saves := w.countSaves() - before; saves > 2*len(w.machines) || gap > 2*w.saveTime+8*latency {
			return fmt.Errorf("it took %d saves and %v", saves, gap)
		}
		return err
	})
}

func TestAnIdleClusterSavesNothingAndSendsOneLineARoundEachWay(t *testing.T) {
	story(t, func(w *world) error {
		w.drift = 0
		w.settle()
		follower := w.ranked(1)
		saves, lines := w.countSaves(), follower.lines
		w.runFor(w.leases(30))
		if w.countSaves() > saves || follower.lines-lines > 30*16/3+1 {
			return fmt.Errorf("30 leases took %d saves, and %d lines from a follower", w.countSaves()-saves, follower.lines-lines)
		}
		return nil
	})
}
