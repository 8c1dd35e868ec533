package elect

import (
	"ringcat/internal/cluster"
)

// As far as it can (Chang and Roberts): an id travels until it meets a node
// that knows a better one. Only the best comes home.

var asFarElection = &Kind{Word: "ELECTION", Fields: []*Field{fieldID}, Check: fromNeighbour}

type asFar struct {
	labelled
	best cluster.ID
}

func newAsFar(env *Env, self cluster.ID) Machine {
	return &asFar{labelled: labelled{newBase(env, self)}, best: self}
}

func (a *asFar) Wake(out *Effects) {
	if a.state == Asleep {
		a.state = Candidate
		a.pass(Message{Kind: asFarElection, ID: a.self}, out)
	}
}

func (a *asFar) Receive(m Message, out *Effects) {
	switch {
	case m.Kind == notify:
		a.notified(m, out)
	case a.decided():
	case m.ID == a.self:
		if a.state == Candidate {
			a.win(out)
		}
	case a.Beats(m.ID, a.best):
		a.state = Defeated
		a.best = m.ID
		a.pass(m, out)
	default:
		a.Wake(out)
	}
}
