package node

import "time"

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
		for _, from := range w.machines {
			for _, to := range w.machines {
				w.blocked[link{from, to}] = w.chance(0.4)
			}
		}
		return func() { clear(w.blocked) }
	},
	"partition": func(w *world, victim *machine) func() {
		withVictim := map[*machine]bool{}
		for _, m := range w.machines {
			withVictim[m] = m == victim || w.chance(0.35)
		}
		for _, from := range w.machines {
			for _, to := range w.machines {
				w.blocked[link{from, to}] = withVictim[from] != withVictim[to]
			}
		}
		return func() { clear(w.blocked) }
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
			w.disturbFor(usual)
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
		w.isolate(m, outgoing, incoming)
		return func() { w.isolate(m, false, false) }
	}
}

// An operation is something that is meant to happen. It may be struck by a fault at any point.
type operation func(w *world, m *machine)

var operations = map[string]operation{
	"planned stop": func(_ *world, m *machine) { m.leave() },
	"planned stop of all": func(w *world, _ *machine) {
		for _, m := range w.machines {
			w.after(w.upTo(w.lease/16), m.leave)
		}
	},
	"check fails": func(_ *world, m *machine) { m.failCheck() },
	"move":        func(w *world, _ *machine) { w.anyOf(w.machines).ask(Request{Kind: AskMove}) },
	"move to a name": func(w *world, _ *machine) {
		w.anyOf(w.machines).ask(Request{Kind: AskMove, To: w.anyOf(w.machines).name})
	},
	"change of members": func(w *world, _ *machine) {
		if w.mayChange() {
			w.changeMembers()
		}
	},
	"wiped disk": func(w *world, m *machine) {
		if w.mayChange() && w.mayWipe(m) {
			m.crash()
			m.disk = nil
			m.onDone()
			w.keepApplying()
		}
	},
}
