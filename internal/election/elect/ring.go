package elect

import (
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// The list-collecting ring, step for step as homework4.sh takes it. The rules
// about lists are in package ring, and those for faults in repair.go.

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
	stage    ring.Stage
	received *ring.List // the E that goes into the snapshot
	last     ring.Line  // the line sent last, which is the one to repeat
	sending  bool       // no target has taken that line yet
	finished bool       // the node needs no more lines
	repair
}

func newCollector(env *Env, self cluster.ID) Machine {
	return &collector{base: newBase(env, self), stage: ring.AwaitE, last: ring.StartRequest()}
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
	if c.finished {
		c.receiveWhenFinished(line, out)
		return
	}
	c.resumeFor(line, out)
	if !c.stage.Wants(line, c.self) {
		return
	}
	switch {
	case c.stage == ring.AwaitE:
		joined := line
		out.Joined = &joined
		c.join(line, out)
	case c.stage == ring.AwaitReturn:
		c.close(line, out)
	case c.decided(): // the initiator's C has been round
		c.finished = true
		out.Withdraw = KindC
		out.Done = true
	default:
		c.announce(line, out)
		c.finished = true
		out.Done = true
	}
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
	c.announce(line, out)
}

// announce decides on the winner of a full list, and sends that list on as a C.
func (c *collector) announce(line ring.Line, out *Effects) {
	initiator := c.state == Initiator
	c.decide(line.Winner(), out)
	out.Decision.Announcer = initiator
	out.Decision.E = c.received
	out.Decision.C = line.List
	out.Attendance.Absent = ring.Absent(&c.Topology, line.List)

	result := ring.Line{Letter: ring.C, List: line.List}
	out.Steps = append(out.Steps, Step{Received: line, Passed: result})
	c.forward(result, out)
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
	out.Sends = append(out.Sends, Send{Message: lineMessage(c.last, c.self), To: to, Once: !c.last.Patient()})
}

func (c *collector) Resolved(s Send, o Outcome, out *Effects) {
	if !s.IsLine() || s.Line() != c.last {
		return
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
	return explain(c.stage.Awaited()+" from %s", c.Previous(c.self))
}

// namesBefore is the E that a node of a list had received.
func (c *collector) namesBefore(list *ring.List) *ring.List {
	ids := list.IDs()
	return ring.ListOf(&c.Topology, ids[:slices.Index(ids, c.self)])
}
