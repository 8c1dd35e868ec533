package elect

import (
	"ringcat/internal/cluster"
)

// Controlled distance (Hirschberg and Sinclair): in stage i a candidate probes
// 2^(i-1) nodes each way, and goes on only if both probes come back.

// Forth is the probe. One that its candidate sends opens a stage.
var Forth = &Kind{Word: "FORTH", Fields: []*Field{fieldID, fieldLeft, fieldWay}, Check: fromNeighbour}

var back = &Kind{Word: "BACK", Fields: []*Field{fieldID, fieldWay}, Check: fromNeighbour}

type controlled struct {
	labelled
	distance int32
	returned [2]bool // by Way, in this stage
}

func newControlled(env *Env, self cluster.ID) Machine {
	return &controlled{labelled: labelled{newBase(env, self)}}
}

func (c *controlled) Wake(out *Effects) {
	if c.state == Asleep {
		c.state = Candidate
		c.probe(1, out)
	}
}

func (c *controlled) probe(distance int32, out *Effects) {
	c.distance = distance
	c.returned = [2]bool{}
	c.pass(Message{Kind: Forth, ID: c.self, N: distance, Way: Forward}, out)
	c.pass(Message{Kind: Forth, ID: c.self, N: distance, Way: Backward}, out)
}

func (c *controlled) Receive(m Message, out *Effects) {
	switch {
	case m.Kind == notify:
		c.notified(m, out)
	case c.decided():
	case m.ID == c.self:
		c.own(m, out)
	case m.Kind == back:
		c.pass(m, out)
	case c.Beats(c.self, m.ID):
		c.Wake(out)
	case m.N > 1:
		c.state = Defeated
		m.N--
		c.pass(m, out)
	default:
		c.state = Defeated
		c.pass(Message{Kind: back, ID: m.ID, Way: m.Way.reverse()}, out)
	}
}

func (c *controlled) own(m Message, out *Effects) {
	if c.state != Candidate {
		return
	}
	if m.Kind == Forth {
		c.win(out)
		return
	}
	c.returned[m.Way] = true
	// A probe as long as the ring never turns back, so such BACKs are stale.
	if c.returned[Forward] && c.returned[Backward] && int(c.distance) < c.Size() {
		c.probe(2*c.distance, out)
	}
}

func (c *controlled) Awaits() Explanation {
	if c.Size() < 3 {
		return c.labelled.Awaits()
	}
	return explain("the neighbours %s", c.Previous(c.self), c.Next(c.self))
}
