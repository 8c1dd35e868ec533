package draw

import (
	"fmt"
	"math/bits"
	"strconv"

	"ringcat/internal/study/trace"
)

// annotate adds the steps that a lecture points at, but that no trace records.
func (d *Diagram) annotate() {
	switch d.header.Algorithm {
	case allTheWay:
		d.countSeen()
	case asFar:
		d.markDrops(kindElection)
	case controlledDistance:
		d.markStages()
		d.markDrops(kindForth)
	}
}

// annotation makes a step on the same lane, and at the same time, as s.
func (s *step) annotation(what trace.What, how manner, number int) *step {
	return &step{lane: s.lane, what: what, manner: how, number: number, time: s.time, moment: s.moment}
}

// isOwn reports whether a message speaks for the node of this lane.
func (d *Diagram) isOwn(m *message, lane int) bool { return m.field("id") == d.header.Nodes[lane] }

// countSeen shows all-the-way's counter: how many ids a node has seen, its own
// among them. The hops of its own id tell the node how many there are in all.
func (d *Diagram) countSeen() {
	type counter struct {
		others map[string]bool
		size   string
	}
	counters := make([]counter, len(d.lanes))
	var steps []*step
	for _, s := range d.steps {
		steps = append(steps, s)
		c, m := &counters[s.lane], s.message
		if c.others == nil || s.what == trace.Restart {
			*c = counter{others: map[string]bool{}}
		}
		if s.what != trace.Receive || m.kind != kindElection {
			continue
		}
		id := m.field("id")
		switch {
		case id == "" || c.others[id]:
			continue
		case !d.isOwn(m, s.lane):
			c.others[id] = true
		case c.size == "":
			c.size = clip(m.field("hops"), longestWord)
		default:
			continue
		}
		seen := 1 + len(c.others)
		text := fmt.Sprint("seen ", seen)
		if c.size != "" {
			text += " of " + c.size
		}
		steps = append(steps, s.annotation(countsID, manner{text, "+", look{"note", "ids seen"}}, seen))
	}
	d.steps = steps
}

// markStages finds the stages of controlled distance. A candidate begins stage i
// by sending its own FORTH with left=2^(i-1), and every later FORTH or BACK with
// its id belongs to that stage until it begins the next.
func (d *Diagram) markStages() {
	stages := map[string]int{} // the latest, by id
	shown := make([]int, len(d.lanes))
	var steps []*step
	for _, s := range d.steps {
		m := s.message
		if s.what == trace.Restart {
			shown[s.lane] = 0
		}
		if s.what == trace.Send && m.kind == kindForth && d.isOwn(m, s.lane) {
			stage := stageOf(m.field("left"))
			stages[m.field("id")] = stage
			if stage > shown[s.lane] {
				shown[s.lane] = stage
				steps = append(steps, s.annotation(beginsStage, manner{stageName(stage), "+", look{"note", "stage begun"}}, stage))
			}
		}
		if s.what == trace.Send && (m.kind == kindForth || m.kind == kindBack) {
			m.stage = stages[m.field("id")]
		}
		steps = append(steps, s)
	}
	d.steps = steps
}

// stageOf gives the stage whose probes go this far, or 0 if there is none.
func stageOf(distance string) int {
	n, err := strconv.ParseUint(distance, 10, 16)
	if err != nil || bits.OnesCount64(n) != 1 {
		return 0
	}
	return bits.Len64(n)
}

func stageName(stage int) string { return fmt.Sprintf("stage %d, distance %d", stage, 1<<(stage-1)) }

// markDrops finds where another node's id arrived in a message of this kind, and
// was neither passed on nor sent back.
func (d *Diagram) markDrops(kind string) {
	for _, life := range d.lives() {
		if !d.mayHaveUnsent(life) {
			d.markDropsIn(life, kind)
		}
	}
	var steps []*step
	for _, s := range d.steps {
		steps = append(steps, s)
		if s.what == trace.Receive && s.message.dropped {
			steps = append(steps, s.annotation(dropsID, manner{text: "drops " + d.id(s.message), glyph: "/"}, 0))
		}
	}
	d.steps = steps
}

// lives lists the steps of each process. A node that restarts has several.
func (d *Diagram) lives() [][]*step {
	var ended [][]*step
	current := make([][]*step, len(d.lanes))
	for _, s := range d.steps {
		if s.what == trace.Restart {
			ended = append(ended, current[s.lane])
			current[s.lane] = nil
		}
		current[s.lane] = append(current[s.lane], s)
	}
	return append(ended, current...)
}

// mayHaveUnsent reports whether a process may have ended with lines still queued.
// An id that such a process did not pass on was not necessarily dropped.
func (d *Diagram) mayHaveUnsent(life []*step) bool {
	lastAttempts := map[int]*message{} // by receiver
	lastBusy := 0.0
	for _, s := range life {
		switch s.what {
		case trace.Decide:
			return false
		case trace.Send:
			lastAttempts[s.message.to] = s.message
			lastBusy = s.moment
		case trace.Receive:
			lastBusy = s.moment
		case trace.Crash:
			if s.moment-lastBusy <= d.clock.flight {
				return true
			}
		default:
		}
	}
	for _, m := range lastAttempts {
		if m.fate == failed {
			return true
		}
	}
	return false
}

func (d *Diagram) markDropsIn(life []*step, kind string) {
	type probe struct {
		id        string
		direction int
	}
	held := map[probe][]*message{} // received and not yet answered, oldest first
	for _, s := range life {
		m := s.message
		if m == nil || m.kind != kind && m.kind != kindBack {
			continue
		}
		p := probe{m.field("id"), m.direction()}
		if m.kind == kindBack {
			p.direction = -p.direction
		}
		switch {
		case p.id == "" || d.isOwn(m, s.lane) || m.fate == duplicate:
		case s.what == trace.Receive && m.kind == kind:
			held[p] = append(held[p], m)
		case s.what == trace.Send && len(held[p]) > 0:
			held[p] = held[p][1:]
		}
	}
	for _, messages := range held {
		for _, m := range messages {
			m.dropped = true
		}
	}
}
