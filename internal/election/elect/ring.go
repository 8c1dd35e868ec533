package elect

import "ringcat/internal/election/ring"

// The list-collecting ring, step for step as homework4.sh takes it. The rules
// about lists are in package ring.

// The ring's lines are insistent because a plain nc is deaf between two listens.
var (
	KindE = &Kind{Word: "E", Fields: []*Field{fieldList}, Insistent: true}
	KindC = &Kind{Word: "C", Fields: []*Field{fieldList}, Insistent: true, Lasting: true}
)

// The states of the ring.
const (
	Joined    State = "joined"
	Initiator State = "initiator"
)

const repeat Purpose = "repeat"

type collector struct {
	base
	stage    ring.Stage
	received *ring.List // the E that goes into the snapshot
	last     ring.Line  // what a repeat sends
	sending  bool
	settled  bool
	finished bool  // needs no more lines
	round    int32 // counts sends, to recognise a stale repeat
}

func newCollector(env *Env, self ring.ID) Machine {
	return &collector{base: newBase(env, self), stage: ring.AwaitE, last: ring.Summons()}
}

// Line is an E or C message as package ring sees it.
func (m Message) Line() ring.Line {
	return ring.Line{Letter: ring.Letter(m.Kind.Word[0]), List: m.List}
}

func lineMessage(line ring.Line, from ring.ID) Message {
	if line.Letter == ring.C {
		return Message{Kind: KindC, List: line.List, From: from}
	}
	return Message{Kind: KindE, List: line.List, From: from}
}

func (c *collector) Wake(out *Effects) {
	if c.self == 0 {
		c.Receive(lineMessage(ring.Summons(), c.self), out)
	}
}

func (c *collector) Receive(m Message, out *Effects) {
	switch {
	case !c.stage.Wants(m.Line(), c.self):
	case c.finished:
		// A repeated C passes over a node that has exited, so one that stays
		// for its snapshot must not swallow it.
		if c.decided() && !c.sending && m.List.Initiator() != c.self {
			c.forward(c.last, out)
		}
	case c.stage == ring.AwaitE: // join exactly one E
		c.state, c.stage, c.received = Joined, ring.AwaitC, m.List
		if m.List.Len() == 0 {
			c.state, c.stage = Initiator, ring.AwaitReturn
		}
		c.forward(ring.Line{Letter: ring.E, List: c.Join(m.List, c.self)}, out)
	case c.stage == ring.AwaitReturn: // close, once
		if err := c.CheckQuorum(m.List.Len()); err != nil {
			c.finished, out.Failure = true, &Remark{Phrase: err.Error()}
			return
		}
		c.stage, c.received = ring.AwaitC, m.List
		c.announce(m.List, out)
	case c.decided(): // the initiator's C has been round
		c.finished, out.Done, out.Withdraw = true, true, KindC
	default:
		c.finished = true
		c.announce(m.List, out)
	}
}

func (c *collector) announce(list *ring.List, out *Effects) {
	initiator := c.state == Initiator
	c.decide(list.Winner(), out)
	out.Decision.Announcer, out.Decision.E, out.Decision.C = initiator, c.received, list
	out.Roll.Absent = c.Absent(list)
	c.forward(ring.Line{Letter: ring.C, List: list}, out)
}

func (c *collector) forward(line ring.Line, out *Effects) {
	c.last, c.sending = line, true
	c.round++
	c.offer(c.TargetAfter(line, c.self, ring.Nobody), out)
}

func (c *collector) offer(to ring.ID, out *Effects) {
	out.Sends = append(out.Sends, Send{Message: lineMessage(c.last, c.self), To: to, Once: !c.last.Patient()})
}

func (c *collector) Resolved(s Send, o Outcome, out *Effects) {
	if s.Line() != c.last {
		return
	}
	if o != Delivered {
		if next := c.TargetAfter(c.last, c.self, s.To); next != ring.Nobody {
			c.offer(next, out)
			return
		}
	}
	c.sending = false
	if c.finished {
		out.Done = true
	} else if c.settled {
		out.Alarms = append(out.Alarms, Alarm{Timer{repeat, c.round}, c.Repeat()})
	}
}

func (c *collector) Timer(t Timer, out *Effects) {
	c.settled = c.settled || t.Purpose == Settled
	if !c.finished && !c.sending && (t.Purpose == Settled || t.N == c.round) {
		c.forward(c.last, out)
	}
}

func (c *collector) Awaits() Remark {
	return remark(c.stage.Awaited()+" from %s", c.Previous(c.self))
}
