package elect

import (
	"errors"

	"ringcat/internal/cluster"
)

// All the way: every id goes right round the ring, so every node sees them all
// and nothing needs announcing.

// The successor still needs the last ids after this node has decided.
var allElection = &Kind{Word: "ELECTION", Fields: []*Field{fieldID, fieldHops}, Check: checkHops, SendAfterDecision: true}

// Awake is the state of a node that has not yet seen every id.
const Awake State = "awake"

type allTheWay struct {
	labelled
	seen set
	best cluster.ID
	size int // learnt from the hops of the node's own id; 0 until then
}

func newAllTheWay(env *Env, self cluster.ID) Machine {
	return &allTheWay{labelled: labelled{newBase(env, self)}, best: self}
}

func (a *allTheWay) Wake(out *Effects) {
	if a.state == Asleep {
		a.state = Awake
		a.seen.add(a.self)
		a.pass(Message{Kind: allElection, ID: a.self, N: 1}, out)
	}
}

func (a *allTheWay) Receive(m Message, out *Effects) {
	a.Wake(out)
	if m.ID == a.self {
		a.size = int(m.N)
	} else if a.seen.add(m.ID) {
		if a.Beats(m.ID, a.best) {
			a.best = m.ID
		}
		m.N++
		a.pass(m, out)
	}
	if a.state == Awake && a.seen.len == a.size {
		a.decide(a.best, out)
		if a.CoordinatorOnly { // any node may be the only one that decides
			out.Decision.Witnesses = a.Where(func(cluster.ID) bool { return true })
		}
		out.Decision.NeedsWon = true // a winner that was restarted takes ids, and still lacks others
		out.Done = true
	}
}

func checkHops(env *Env, self cluster.ID, m Message) error {
	distanceToSender := (int(m.From-m.ID) + env.Size()) % env.Size()
	if int(m.N) != distanceToSender+1 {
		return errors.New("its hops are not the distance from its id; do all nodes have the same nodes file?")
	}
	return fromNeighbour(env, self, m)
}
