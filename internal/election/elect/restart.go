package elect

import (
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// How a ring node goes on after a restart. No run has two coordinators because a
// node joins one initiator, and an initiator closes one list. The node's note
// keeps both true from one process to the next:
//
//	E []           it was an initiator, and had not closed, so it is free
//	E [a, ...]     it had joined a, and is bound to a
//	C [a, ...]     it had heard a's result too, and is still bound to a
//	C [itself, ...] it had closed this list, and closes no other

var (
	// A restarted node asks for the line that it was passing on.
	repeatRequest = &Kind{Word: "REPEAT", RetryIfRefused: true}
	// A node answers a C of a run that it has finished, and left for the next one.
	over = &Kind{Word: "OVER"}
)

// Restarted passes on no old line but the initiator's own C, since the nodes of
// an old line may all be gone. Whatever a REPEAT brings comes from a live node.
func (c *collector) Restarted(note Message, out *Effects) {
	c.earlier = note.Line()
	c.initiator = c.earlier.Initiator()
	ids := c.earlier.IDs()
	switch {
	case c.initiator == cluster.Nobody:
	case c.earlier.Letter == ring.E:
		c.sendOnce(ids[len(ids)-1], repeatRequest, out)
	case c.initiator != c.self:
		// The nodes between the two have exited. The initiator stays until its C returns.
		c.send(c.initiator, Message{Kind: repeatRequest}, out)
	default:
		c.state = Initiator
		c.stage = ring.AwaitC
		c.forward(c.earlier, out)
	}
}

// reannounces reports whether the node is an initiator that closed before a
// restart. It decides only when its C returns, since it may yet hear OVER.
func (c *collector) reannounces() bool { return c.state == Initiator && c.stage == ring.AwaitC }

func (c *collector) receiveWhenReannouncing(line ring.Line, out *Effects) {
	if line.Letter == ring.E {
		out.Reject = true // it may be of the next run, which this node may yet join
		return
	}
	if slices.Equal(line.IDs(), c.earlier.IDs()) {
		c.adopt(ring.StartRequest(), out)
		c.received = line.List
		c.announce(ring.Line{Letter: ring.E, List: line.List}, out)
		c.finish(out)
	}
}

// beginNextRun drops a C that has reached a node which finished with it. That
// node has been started again, so this is the next run.
func (c *collector) beginNextRun(out *Effects) {
	c.state = Asleep
	c.stage = ring.AwaitE
	c.initiator = cluster.Nobody
	c.earlier = ring.Line{}
	c.last = ring.StartRequest()
	c.sending = false
	clear(c.unanswered)
	out.Withdraw = KindC
	out.Note = &Note{Message: lineMessage(c.last, c.self)}
	c.Wake(out)
	if c.settled && !c.sending {
		c.forward(c.last, out)
	}
}

// mayJoin holds a restarted node to its initiator. It may also follow that
// initiator into another's E: a node that has joined one never closes its own.
func (c *collector) mayJoin(line ring.Line) bool {
	return c.initiator == cluster.Nobody || line.Has(c.initiator)
}

// resumeFor lets a restarted node take a line that shows that the election has
// gone on past its E. A node that was not restarted must ignore such a line,
// which may belong to the last run.
func (c *collector) resumeFor(line ring.Line, out *Effects) {
	if c.earlier.List == nil || c.stage != ring.AwaitE || !line.Has(c.self) {
		return
	}
	ownE := line.Letter == ring.E && c.earlier.Len() == 0 && line.Initiator() == c.self
	if ownE || line.Letter == ring.C {
		c.adopt(ring.Line{Letter: ring.E, List: c.namesBefore(line.List)}, out)
	}
}

// repeatFor answers a REPEAT.
func (c *collector) repeatFor(asker cluster.ID, out *Effects) {
	mustKnow := c.CoordinatorOnly && c.finished && asker == c.last.Winner()
	switch {
	case c.stage == ring.AwaitE || c.finished && !mustKnow:
	case c.last.Letter == ring.C:
		if c.last.Has(asker) {
			out.Sends = append(out.Sends, Send{Message: lineMessage(c.last, c.self), To: asker, Once: true})
		}
	case c.sending:
		c.requested = true // the old process may have taken the attempt under way
	default:
		c.forward(c.last, out)
	}
}

// namesBefore is the E that a node of a list had received.
func (c *collector) namesBefore(list *ring.List) *ring.List {
	ids := list.IDs()
	return ring.ListOf(&c.Topology, ids[:slices.Index(ids, c.self)])
}
