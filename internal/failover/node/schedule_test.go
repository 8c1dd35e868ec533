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
	schedules = flag.Uint64("schedules", 3000, "how many random schedules to run")
	firstSeed = flag.Uint64("seed", 0, "the first schedule's seed; with -schedules 1 -v, it is traced")
)

// A fault begins when it is called, and returns what ends it.
type fault func(w *world, victim *machine) (mend func())

var faults = map[string]fault{
	"crash": func(_ *world, m *machine) func() {
		m.crash()
		return m.boot
	},
	"crash of all": func(w *world, _ *machine) func() {
		for _, m := range w.machines {
			m.crash()
			w.after(w.upTo(w.lease/2), m.boot)
		}
		return func() {}
	},
	"crash in a save": func(_ *world, m *machine) func() {
		m.dieInSave = true
		return func() { m.dieInSave = false }
	},
	"node killed": func(_ *world, m *machine) func() {
		m.killNode()
		return m.boot
	},
	"node paused": func(_ *world, m *machine) func() {
		m.paused = m.node != nil
		return m.resume
	},
	"node leaves": func(_ *world, m *machine) func() {
		m.leave()
		return func() {}
	},
	"guard ends": func(_ *world, m *machine) func() {
		m.terminate(m.command)
		return func() {}
	},
	"command exits": func(w *world, m *machine) func() {
		m.exitCommand(w.random.IntN(2))
		return func() {}
	},
	"disk full": func(_ *world, m *machine) func() {
		m.diskFull = true
		return func() { m.diskFull = false }
	},
	"slow disks": func(w *world, _ *machine) func() {
		w.saveTime = w.upTo(w.lease / 4)
		return func() { w.saveTime = 0 }
	},
	"isolation":      isolation(true, true),
	"cannot send":    isolation(true, false),
	"cannot receive": isolation(false, true),
	"random one-way links": func(w *world, _ *machine) func() {
		for _, row := range w.blocked {
			for to := range row {
				row[to] = w.chance(0.4)
			}
		}
		return func() {
			for _, row := range w.blocked {
				clear(row)
			}
		}
	},
	"loss": func(w *world, _ *machine) func() {
		w.loss = 0.7 * w.random.Float64()
		return func() { w.loss = 0 }
	},
	"delay and duplication": func(w *world, _ *machine) func() {
		w.delay = w.upTo(w.leases(1.5))
		w.duplication = 0.3
		return func() { w.delay, w.duplication = 0, 0 }
	},
	"restart with a shorter lease": func(w *world, m *machine) func() {
		m.killNode()
		return func() {
			usual := w.lease
			w.lease = max(time.Second, usual/2)
			m.boot()
			w.lease = usual
			// Nodes with different leases are promised safety only, so it goes back.
			n := m.node
			w.disturbed = max(w.disturbed, w.now+usual)
			w.after(usual, func() {
				if m.node == n {
					m.crash()
					m.boot()
				}
			})
		}
	},
}

func isolation(outgoing, incoming bool) fault {
	return func(w *world, m *machine) func() {
		w.isolate(m.id, outgoing, incoming)
		return func() { w.isolate(m.id, false, false) }
	}
}

// runSchedule strikes a cluster with overlapping faults. Once they are over, a
// command must be running within 1.5 leases, and must then be left in peace.
func runSchedule(seed uint64, prepare func(*world)) *world {
	sizes := []int{3, 3, 3, 5, 3, 3, 2, 4, 3, 5, 1}
	lengths := []time.Duration{time.Second, 2 * time.Second, 10 * time.Second}
	w := newWorld(seed, sizes[seed%uint64(len(sizes))], lengths[seed%uint64(len(lengths))])
	w.restart = w.chance(0.5)
	prepare(w)
	for _, m := range w.machines {
		w.after(w.upTo(w.lease/4), m.boot)
		m.onDone = func() {
			delay := time.Millisecond + w.upTo(w.lease/2)
			w.disturbed = max(w.disturbed, w.now+delay)
			w.after(delay, m.boot)
		}
	}

	w.runFor(w.upTo(w.lease / 2))
	for range 1 + w.random.IntN(5) {
		w.strike()
		w.runFor(w.upTo(w.lease))
	}
	// A minority may stay down for good.
	for _, id := range w.random.Perm(len(w.machines))[:w.random.IntN((len(w.machines)+1)/2)] {
		w.machines[id].crash()
		w.machines[id].retired = true
	}
	w.checkRecovery()
	return w
}

// strike begins a random fault, more often than not on the holder.
func (w *world) strike() {
	victim := w.holder()
	if victim == nil || w.chance(0.4) {
		victim = w.machines[w.random.IntN(len(w.machines))]
	}
	name := faultNames[w.random.IntN(len(faultNames))]
	w.log("fault: "+name, victim.id)
	mend := faults[name](w, victim)
	length := w.upTo(w.leases(1.6))
	w.disturbed = max(w.disturbed, w.now+length)
	w.after(length, func() {
		w.log("mended: "+name, victim.id)
		mend()
	})
}

var faultNames = slices.Sorted(maps.Keys(faults))

func (w *world) checkRecovery() {
	for range 20 {
		calm := w.disturbed
		w.runFor(max(0, calm+w.leases(1.5)-w.now))
		if w.disturbed > calm || w.anyLeaving() {
			w.runFor(w.lease / 8)
			continue
		}
		holder := w.holder()
		if holder == nil {
			w.breaks(fmt.Errorf("no command is running, and the faults ended at %v", calm))
			return
		}
		running := holder.command
		w.runFor(w.lease / 4)
		if holder.command != running || running.dying {
			w.breaks(fmt.Errorf("the command was disturbed, and the faults ended at %v", calm))
		}
		return
	}
	w.breaks(errors.New("the nodes never settle"))
}

func (w *world) anyLeaving() bool {
	return slices.ContainsFunc(w.machines, func(m *machine) bool { return m.node != nil && m.node.Leaving() })
}

func TestRandomSchedules(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // the heap is tiny, and the garbage is not
	starts := 0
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
	}
	t.Logf("%d schedules, with %d starts of the command", *schedules, starts)
}

func TestWithoutTheWaitTheSchedulesFindAnOverlap(t *testing.T) {
	for seed := range uint64(300) {
		w := runSchedule(seed, func(w *world) { w.noWait = true })
		if errors.Is(w.broken, errOverlap) {
			t.Logf("seed %d: %v", seed, w.broken)
			return
		}
	}
	t.Error("no schedule found an overlap, so the check for one proves nothing")
}

func TestASeedReplaysItsSchedule(t *testing.T) {
	for seed := range uint64(50) {
		first := runSchedule(seed, func(*world) {})
		second := runSchedule(seed, func(*world) {})
		if !slices.Equal(first.starts, second.starts) {
			t.Fatalf("seed %d gave %v, and then %v", seed, first.starts, second.starts)
		}
	}
}
