package elect

import (
	"ringcat/internal/cluster"
)

// What the three algorithms on a ring of labels share. They assume that every
// node starts and that none fails, so a neighbour is never passed over.

var notify = &Kind{Word: "NOTIFY", Fields: []*Field{fieldID}, Check: fromNeighbour, SendAfterDecision: true}

type labelled struct{ base }

// pass sends a message on to the neighbour in its direction of travel.
func (l *labelled) pass(m Message, out *Effects) { l.send(m.Way.from(&l.Topology, l.self), m, out) }

// win makes this node the leader, once, and sends NOTIFY round the ring.
func (l *labelled) win(out *Effects) {
	if !l.decided() {
		l.decide(l.self, out)
		l.pass(Message{Kind: notify, ID: l.self}, out)
	}
}

// notified ends the node's part. The leader stays for its own NOTIFY, so that
// the last node has somebody to send it to.
func (l *labelled) notified(m Message, out *Effects) {
	if m.ID != l.self && !l.decided() {
		l.decide(m.ID, out)
		l.pass(m, out)
	}
	out.Done = l.decided()
}

func (l *labelled) Resolved(s Send, o Outcome, out *Effects) {
	if o == Unreachable {
		out.Failure = &Explanation{"cannot reach the neighbour %s, and this algorithm needs every node", []cluster.ID{s.To}}
	}
}

func (l *labelled) Awaits() Explanation { return explain("the neighbour %s", l.Previous(l.self)) }
