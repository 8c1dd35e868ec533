package node

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"testing"
	"time"
)

var (
	schedules = flag.Uint64("schedules", 1500, "how many random schedules to run")
	firstSeed = flag.Uint64("seed", 0, "the first schedule's seed; with -schedules 1 -v, it is traced")

	faultNames     = slices.Sorted(maps.Keys(faults))
	operationNames = slices.Sorted(maps.Keys(operations))
)

// runSchedule strikes a cluster with overlapping faults, in the middle of its
// operations. Once they are over, a command must be running within 1.5 leases, and
// must then be left in peace.
func runSchedule(seed uint64, prepare func(*world)) *world {
	sizes := []int{3, 3, 3, 5, 3, 3, 2, 4, 3, 3, 1}
	lengths := []time.Duration{time.Second, 2 * time.Second, 10 * time.Second}
	w := newWorld(seed, sizes[seed%uint64(len(sizes))], lengths[seed%uint64(len(lengths))])
	w.restart = w.chance(0.6)
	if w.chance(0.5) {
		w.drainTime = w.upTo(w.leases(1.5))
	}
	if len(w.machines) > 2 && w.chance(0.2) {
		w.anyOf(w.machines).witness = true
		w.writeNodes(w.machines...)
	}
	prepare(w)
	for _, m := range w.machines {
		w.after(w.upTo(w.lease/4), m.boot)
		w.supervise(m)
	}

	w.runFor(w.upTo(w.lease * 2 / 3))
	for range 1 + w.random.IntN(4) {
		if w.chance(0.6) {
			w.operate()
		}
		w.strike()
		w.runFor(w.upTo(w.lease / 2))
		w.anyOf(w.machines).ask(Request{Kind: AskStatus})
		w.runFor(w.upTo(w.lease / 2))
	}
	w.awaitChange()
	w.retireMinority()
	w.checkRecovery()
	return w
}

// victim is the holder, more often than not.
func (w *world) victim() *machine {
	if holder := w.holder(); holder != nil && w.chance(0.6) {
		return holder
	}
	return w.anyOf(w.machines)
}

// operate begins a random operation, and returns at some point in it.
func (w *world) operate() {
	m := w.victim()
	name := operationNames[w.random.IntN(len(operationNames))]
	m.log("has the operation: %s", name)
	operations[name](w, m)

	// Most of an operation's steps come in bursts, so a random time would seldom fall between two.
	if w.chance(0.3) {
		w.runFor(w.upTo(w.drainTime))
	}
	saves := w.countSaves() + w.random.IntN(2*len(w.machines))
	w.runUntil(w.drainTime+w.lease/4, func() bool { return w.countSaves() >= saves })
	w.runFor(w.upTo(2 * latency))
}

func (w *world) countSaves() (count int) {
	for _, m := range w.machines {
		count += m.saves
	}
	return count
}

func (w *world) strike() {
	m := w.victim()
	name := faultNames[w.random.IntN(len(faultNames))]
	m.log("has the fault: %s", name)
	mend := faults[name](w, m)
	length := w.upTo(w.leases(1.6))
	w.disturbFor(length)
	w.after(length, func() {
		m.log("is rid of the fault: %s", name)
		mend()
	})
}

func (w *world) awaitChange() {
	if !w.runUntil(w.leases(12)+2*changePatience, func() bool { return !w.changing }) {
		w.breaks(errors.New("the change of members never ends"))
	}
}

// retireMinority takes some nodes down for good, but leaves one that can run the command.
func (w *world) retireMinority() {
	listed := w.listed()
	spared := w.anyOf(listed)
	for range w.random.IntN((len(listed) + 1) / 2) {
		if m := w.anyOf(listed); m != spared && !spared.witness {
			m.crash()
			m.retired = true
		}
	}
}

func (w *world) checkRecovery() {
	for range 40 {
		calm := w.disturbed
		deadline := calm + w.leases(1.5) + w.restartPause()
		w.runFor(max(0, deadline-w.now))
		if w.disturbed > calm || w.isBusy() {
			w.runFor(w.lease / 4)
			continue
		}
		holder := w.holder()
		if holder == nil {
			w.breaks(fmt.Errorf("no command is running, and the faults ended at %v", calm))
			return
		}
		running := holder.command
		w.runFor(w.lease / 4)
		if w.holder() != holder || holder.command != running {
			w.breaks(fmt.Errorf("the command was disturbed, and the faults ended at %v", calm))
		}
		return
	}
	w.breaks(errors.New("the nodes never settle"))
}

func (w *world) restartPause() (pause time.Duration) {
	for _, m := range w.machines {
		if m.node != nil {
			pause = max(pause, m.node.state.LastRun.Rest)
		}
	}
	return pause
}

// isBusy reports whether a member is leaving, or has a move to see to.
func (w *world) isBusy() bool {
	isMove := func(r *request) bool { return r.Kind == AskMove }
	return slices.ContainsFunc(w.listed(), func(m *machine) bool {
		return m.node != nil && (m.node.Leaving() || slices.ContainsFunc(m.node.requests, isMove))
	})
}

func TestRandomSchedules(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is tiny, and the garbage is not
	var starts, drains, changes int
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		w := runSchedule(seed, func(w *world) {
			if *schedules == 1 {
				w.trace = t.Logf
			}
		})
		if w.broken != nil {
			t.Errorf("-seed %d -schedules 1: %v", seed, w.broken)
		}
		starts += len(w.starts)
		changes += w.changes
		for _, c := range w.starts {
			if c.draining {
				drains++
			}
		}
	}
	t.Logf("%d schedules had %d starts of the command, %d planned ends and %d changes of members", *schedules, starts, drains, changes)
}

// Each of these worlds breaks an assumption, so the checks must find a broken promise.
func TestTheChecksCanFail(t *testing.T) {
	fastClocks := func(w *world) { w.drift = 0.4 }
	lyingDisks := func(w *world) {
		w.diskLies = true
		w.statesLost = true
	}
	for want, prepare := range map[error]func(*world){errOverlap: fastClocks, errTooEarly: fastClocks, errUntrue: lyingDisks} {
		for seed := uint64(0); !errors.Is(runSchedule(seed, prepare).broken, want); seed++ {
			if seed == 2000 {
				t.Fatalf("no schedule found %q, so the check for that proves nothing", want)
			}
		}
	}
}

func TestASeedReplaysItsSchedule(t *testing.T) {
	for seed := range uint64(50) {
		first := fmt.Sprint(runSchedule(seed, func(*world) {}).starts)
		second := fmt.Sprint(runSchedule(seed, func(*world) {}).starts)
		if first != second {
			t.Fatalf("seed %d gave %v, and then %v", seed, first, second)
		}
	}
}
