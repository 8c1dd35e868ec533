package elect

import (
	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// How the ring goes on when a node crashes, hangs or is started again. A run
// that ends before anybody is settled, and has no restart, uses none of this.

var (
	// A restarted node asks the sender of the E that it had joined to repeat it.
	repeatRequest = &Kind{Word: "REPEAT"}
	// A target that takes repeats to no effect is asked to show that it can call out.
	ping = &Kind{Word: "PING"}
	// An initiator answers even once it has decided. If it were passed over, its
	// caller would become a second initiator, and would no longer take the C.
	pong = &Kind{Word: "PONG", SendAfterDecision: true}
)

const repeat Purpose = "repeat"

// A target gets a PING with each delivery after its first, and is passed over
// once it has taken this many without a PONG. That leaves it four hops to answer.
const mostUnanswered = 3

type repair struct {
	settled    bool
	round      int32              // counts sends, to recognise a stale repeat timer
	requested  bool               // a REPEAT came while the line was still being sent
	unanswered map[cluster.ID]int // how often each target has taken the last line
	earlier    *ring.List         // the E that this node joined before a restart, or nil
}

// Restarted does not pass on the old E, whose nodes may all be gone by now. It
// asks for a fresh one: whatever arrives then comes from a node that is alive.
func (c *collector) Restarted(joined ring.Line, out *Effects) {
	c.earlier = joined.List
	if ids := joined.IDs(); len(ids) > 0 {
		c.sendOnce(ids[len(ids)-1], repeatRequest, out)
	}
}

// resumeFor lets a restarted node take a line that shows that the election has
// gone on past its E. A node that was not restarted must ignore such a line,
// which may belong to the last run.
func (c *collector) resumeFor(line ring.Line, out *Effects) {
	if c.earlier == nil || c.stage != ring.AwaitE || !line.Has(c.self) {
		return
	}
	ownE := line.Letter == ring.E && c.earlier.Len() == 0 && line.Initiator() == c.self
	sameInitiatorsC := line.Letter == ring.C && line.Initiator() == c.earlier.Initiator()
	if ownE || sameInitiatorsC {
		c.adopt(ring.Line{Letter: ring.E, List: c.namesBefore(line.List)}, out)
	}
}

func (c *collector) receiveRepair(m Message, out *Effects) {
	delete(c.unanswered, m.From) // it has called, so it does not hang
	switch m.Kind {
	case ping:
		c.sendOnce(m.From, pong, out)
	case repeatRequest:
		if c.stage == ring.AwaitE || c.last.Letter != ring.E || c.finished {
			return
		}
		if c.sending {
			c.requested = true // the old process may have taken the attempt under way
			return
		}
		c.forward(c.last, out)
	}
}

// checkOn counts a delivery. A repeated C needs no PING, since a sound node has
// decided on the first, and loses nothing by being passed over.
func (c *collector) checkOn(target cluster.ID, out *Effects) {
	if !c.settled || c.isLastTarget(target) {
		return
	}
	if c.unanswered == nil {
		c.unanswered = map[cluster.ID]int{}
	}
	c.unanswered[target]++
	if c.unanswered[target] > 1 && c.last.Letter == ring.E {
		c.sendOnce(target, ping, out)
	}
}

// targetAfter is the next target of the last line that is not known to hang.
func (c *collector) targetAfter(previous cluster.ID) cluster.ID {
	target := ring.TargetAfter(&c.Topology, c.last, c.self, previous)
	for c.unanswered[target] >= mostUnanswered {
		target = ring.TargetAfter(&c.Topology, c.last, c.self, target)
	}
	return target
}

func (c *collector) isLastTarget(target cluster.ID) bool {
	return ring.TargetAfter(&c.Topology, c.last, c.self, target) == cluster.Nobody
}

// planRepeat follows the end of a send.
func (c *collector) planRepeat(out *Effects) {
	requested := c.requested
	c.requested = false
	switch {
	case c.finished:
	case requested && c.last.Letter == ring.E:
		c.forward(c.last, out)
	case c.settled:
		out.Alarms = append(out.Alarms, Alarm{Timer{repeat, c.round}, c.Repeat()})
	}
}

// Timer repeats the last line, which recovers it if its receiver crashed before
// forwarding it. A node that has not joined repeats the start request.
func (c *collector) Timer(t Timer, out *Effects) {
	if t.Purpose == Settled {
		c.settled = true
	}
	due := t.Purpose == Settled || t.N == c.round
	if due && !c.finished && !c.sending {
		c.forward(c.last, out)
	}
}

func (c *collector) sendOnce(to cluster.ID, kind *Kind, out *Effects) {
	out.Sends = append(out.Sends, Send{Message: Message{Kind: kind, From: c.self}, To: to, Once: true})
}
