package elect

import (
	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// How the ring goes on when a node crashes or hangs. A run that ends before
// anybody is settled uses none of this.

var (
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
}

func (c *collector) receiveRepair(m Message, out *Effects) {
	delete(c.unanswered, m.From) // it has called, so it does not hang
	switch m.Kind {
	case ping:
		c.sendOnce(m.From, pong, out)
	case repeatRequest:
		c.repeatFor(m.From, out)
	case over:
		if c.reannounces() {
			c.beginNextRun(out)
		}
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
