package draw

import (
	"fmt"
	"math/bits"
	"strconv"

	"ringcat/internal/study/trace"
)

// annotate adds the steps that a lecture points at, but that no trace records.
func (d *Diagram) annotate() {
	for _, life := range d.lives() {
		switch d.header.Algorithm {
		case allTheWay:
			d.countSeen(life)
		case asFar:
			d.markDrops(life, kindElection)
		case controlledDistance:
			d.markStages(life)
			d.markDrops(life, kindForth)
		}
	}
	var steps []*step
	for _, s := range d.steps {
		switch {
		case s.annotation == nil:
			steps = append(steps, s)
		case s.what == trace.Send:
			steps = append(steps, s.annotation, s)
		default:
			steps = append(steps, s, s.annotation)
		}
	}
	d.steps = steps
}

// annotate gives a send or a receive a further step, on its lane and at its time.
func (s *step) annotate(what trace.What, how manner, number int) {
	s.annotation = &step{lane: s.lane, what: what, manner: how, number: number, time: s.time, moment: s.moment}
}

// isOwn reports whether a message speaks for the node of this lane.
func (d *Diagram) isOwn(m *message, lane int) bool { return m.field("id") == d.header.Nodes[lane] }

// countSeen shows all-the-way's counter: how many ids a node has seen, its own
// among them. The hops of its own id tell the node how many there are in all.
func (d *Diagram) countSeen(life []*step) {
	arrived := map[string]bool{}
	seen, total := 1, ""
	for _, s := range life {
		m := s.message
		if s.what != trace.Receive || m.kind != kindElection || m.field("id") == "" || arrived[m.field("id")] {
			continue
		}
		arrived[m.field("id")] = true
		if d.isOwn(m, s.lane) {
			total = " of " + clip(m.field("hops"), longestWord)
		} else {
			seen++
		}
		s.annotate(countsID, manner{fmt.Sprintf("seen %d%s", seen, total), "+", look{"note", "ids seen"}}, seen)
	}
}

// markStages finds the stages of controlled distance. A candidate begins stage i
// by sending its own FORTH with left=2^(i-1).
func (d *Diagram) markStages(life []*step) {
	reached := 0
	for _, s := range life {
		stage := d.stageOf(s)
		if stage > reached {
			reached = stage
			s.annotate(beginsStage, manner{stageName(stage), "+", look{"note", "stage begun"}}, stage)
		}
	}
}

// stageOf gives the stage in which a candidate sends a probe. It is 0 for any other step.
func (d *Diagram) stageOf(s *step) int {
	if s.what != trace.Send || s.message.kind != kindForth || !d.isOwn(s.message, s.lane) {
		return 0
	}
	distance, err := strconv.ParseUint(s.message.field("left"), 10, 16)
	if err != nil || bits.OnesCount64(distance) != 1 {
		return 0
	}
	return bits.Len64(distance)
}

func stageName(stage int) string { return fmt.Sprintf("stage %d, distance %d", stage, 1<<(stage-1)) }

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

// markDrops finds where another node's id arrived in a message of this kind, and
// was neither passed on nor sent back.
func (d *Diagram) markDrops(life []*step, kind string) {
	if d.mayHaveUnsent(life) {
		return
	}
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
			m.received.annotate(dropsID, manner{text: "drops " + d.id(m), glyph: "/"}, 0)
		}
	}
}
