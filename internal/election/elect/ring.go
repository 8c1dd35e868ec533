package elect

import (
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// The list-collecting ring, step for step as homework4.sh takes it. The rules
// about lists are in package ring, and those for faults in repair.go and restart.go.

// A peer may be a plain nc, which is deaf between two listens and may never close.
var (
	KindE = &Kind{Word: "E", Fields: []*Field{fieldList}, RetryIfRefused: true, ReceiptOptional: true}
	KindC = &Kind{Word: "C", Fields: []*Field{fieldList}, RetryIfRefused: true, ReceiptOptional: true, SendAfterDecision: true}
)

// The states of the ring.
const (
	Joined    State = "joined"
	Initiator State = "initiator"
)

type collector struct {
	base
	stage     ring.Stage
	initiator cluster.ID // of the E that the node has joined, in this process or an earlier one
	earlier   ring.Line  // the note of an earlier process, if it has a List
	received  *ring.List // the E that goes into the snapshot
	last      ring.Line  // the line sent last, which is the one to repeat
	sending   bool       // no target has taken that line yet
	finished  bool       // the node needs no more lines
	relaying  bool       // the C that it sends is a repeat, which the winner may have had
	repair
}

func newCollector(env *Env, self cluster.ID) Machine {
	return &collector{base: newBase(env, self), stage: ring.AwaitE, initiator: cluster.Nobody, last: ring.StartRequest()}
}

// Line is an E or C message as package ring sees it.
func (m Message) Line() ring.Line {
	return ring.Line{Letter: ring.Letter(m.Kind.Word[0]), List: m.List}
}

// IsLine reports whether a message is an E or a C.
func (m Message) IsLine() bool { return m.Kind == KindE || m.Kind == KindC }

func lineMessage(line ring.Line, from cluster.ID) Message {
	if line.Letter == ring.C {
		return Message{Kind: KindC, List: line.List, From: from}
	}
	return Message{Kind: KindE, List: line.List, From: from}
}

// Wake makes the first node of the file the initiator.
func (c *collector) Wake(out *Effects) {
	if c.self == 0 && c.stage == ring.AwaitE {
		c.join(ring.StartRequest(), out)
	}
}

func (c *collector) Receive(m Message, out *Effects) {
	if !m.IsLine() {
		c.receiveRepair(m, out)
		return
	}
	line := m.Line()
	switch {
	case c.finished:
		c.receiveWhenFinished(line, out)
	case c.reannounces():
		c.receiveWhenReannouncing(line, out)
	case line.Letter == ring.C && line.Initiator() != c.initiator:
		// The C is of the last run. Its initiator may have been restarted.
		if line.Has(c.self) && line.Initiator() != c.self {
			c.sendOnce(line.Initiator(), over, out)
		}
	default:
		c.resumeFor(line, out)
		if c.stage.Wants(line, c.self) {
			c.take(line, out)
		}
	}
}

// take acts on the line that the node is waiting for.
func (c *collector) take(line ring.Line, out *Effects) {
	switch {
	case c.stage == ring.AwaitE && !c.mayJoin(line):
		out.Reject = true // so that its sender can pass this node over
	case c.stage == ring.AwaitE:
		out.Note = &Note{Message: lineMessage(line, c.self), Binds: line.Len() > 0}
		c.join(line, out)
	case c.stage == ring.AwaitReturn:
		c.close(line, out)
	case c.decided(): // the initiator's C has been round
		c.finish(out)
	default:
		out.Note = &Note{Message: lineMessage(line, c.self)}
		c.forward(c.announce(line, out), out)
		c.finished = true
		out.Done = true
	}
}

// finish ends the initiator's part.
func (c *collector) finish(out *Effects) {
	c.finished = true
	out.Withdraw = KindC
	out.Done = true
}

// join happens once: the node adds its name to an E line, and passes that on.
func (c *collector) join(line ring.Line, out *Effects) {
	c.forward(c.adopt(line, out), out)
}

// adopt commits the node to an E line, and returns it with the node's name added.
func (c *collector) adopt(line ring.Line, out *Effects) ring.Line {
	c.received = line.List
	c.state = Joined
	c.stage = ring.AwaitC
	if line.Len() == 0 {
		c.state = Initiator
		c.stage = ring.AwaitReturn
	}
	joined := ring.Line{Letter: ring.E, List: ring.Join(&c.Topology, line.List, c.self)}
	c.initiator = joined.Initiator()
	out.Steps = append(out.Steps, Step{Received: line, Passed: joined})
	return joined
}

// close happens once, when the initiator's E has returned.
func (c *collector) close(line ring.Line, out *Effects) {
	if err := c.CheckQuorum(line.Len()); err != nil {
		c.finished = true
		out.Failure = &Explanation{Phrase: err.Error()}
		return
	}
	c.received = line.List
	c.stage = ring.AwaitC
	result := c.announce(line, out)
	out.Note = &Note{Message: lineMessage(result, c.self), Binds: true}
	c.forward(result, out)
}

// announce decides on the winner of a full list, and returns that list as a C.
func (c *collector) announce(line ring.Line, out *Effects) ring.Line {
	initiator := c.state == Initiator
	c.decide(line.Winner(), out)
	out.Decision.Announcer = initiator
	out.Decision.E = c.received
	out.Decision.C = line.List
	if c.CoordinatorOnly {
		out.Decision.Witnesses = witnesses(line.List)
	}
	out.Attendance.Absent = ring.Absent(&c.Topology, line.List)

	result := ring.Line{Letter: ring.C, List: line.List}
	out.Steps = append(out.Steps, Step{Received: line, Passed: result})
	return result
}

// witnesses are the initiator, which may repeat the C, and the node before the winner.
func witnesses(list *ring.List) []cluster.ID {
	ids := list.IDs()
	place := slices.Index(ids, list.Winner())
	return []cluster.ID{ids[0], ids[max(0, place-1)]}
}

// receiveWhenFinished is for a node that stays only to send or to save.
func (c *collector) receiveWhenFinished(line ring.Line, out *Effects) {
	if line.Letter == ring.E {
		out.Reject = true
		return
	}
	// A repeated C passes over a node that has exited, so one that stays for its
	// snapshot must pass it on too.
	if c.decided() && !c.sending && line.Has(c.self) && line.Initiator() != c.self {
		c.relaying = true
		c.forward(c.last, out)
	}
}

// forward offers a line to one target after another, until one takes it.
func (c *collector) forward(line ring.Line, out *Effects) {
	if line != c.last {
		clear(c.unanswered)
	}
	c.last = line
	c.sending = true
	c.round++
	c.offer(c.targetAfter(cluster.Nobody), out)
}

func (c *collector) offer(to cluster.ID, out *Effects) {
	out.Sends = append(out.Sends, Send{
		Message:     lineMessage(c.last, c.self),
		To:          to,
		Once:        !c.last.Patient(),
		TellsResult: c.last.Letter == ring.C && !c.relaying,
	})
}

func (c *collector) Resolved(s Send, o Outcome, out *Effects) {
	if !s.IsLine() || s.Line() != c.last {
		return
	}
	if s.Once && c.last.Patient() {
		return // it answered a REPEAT
	}
	if o == Delivered {
		c.checkOn(s.To, out)
	} else if next := c.targetAfter(s.To); next != cluster.Nobody {
		c.offer(next, out)
		return
	}
	c.sending = false
	c.planRepeat(out)
}

func (c *collector) Awaits() Explanation {
	if c.stage == ring.AwaitE && c.initiator != cluster.Nobody {
		return explain("a line of %s, whose election this node had joined", c.initiator)
	}
	return explain(c.stage.Awaited()+" from %s", c.Previous(c.self))
}
