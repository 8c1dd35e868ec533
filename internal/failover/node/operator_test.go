package node

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A question is a verb that the operator has typed.
type question struct {
	Request
	node   *Node
	at     time.Duration
	answer *Answer
}

func (m *machine) ask(request Request) *question {
	m.log("is asked %+v", request)
	q := &question{Request: request, node: m.node, at: m.now}
	id := uint64(len(m.questions))
	m.questions = append(m.questions, q)
	m.tell(m.node, func(n *Node) { n.Ask(m.clock(), id, request) })
	return q
}

// await types a verb, and gives the answer. A refusal is an error.
func (m *machine) await(request Request) (Status, error) {
	q := m.ask(request)
	if !m.runUntil(m.leases(4)+m.drainTime+2*changePatience, func() bool { return q.answer != nil || q.node != m.node }) || q.answer == nil {
		return Status{}, fmt.Errorf("%s gave no answer to %+v", m.name, request)
	}
	if q.answer.Refusal != "" {
		return Status{}, errors.New(q.answer.Refusal)
	}
	return q.answer.Status, nil
}

func (m *machine) apply() error {
	_, err := m.await(Request{Kind: AskApply, Nodes: m.file})
	return err
}

// writeNodes makes a nodes file that lists some machines, and copies it to them.
func (w *world) writeNodes(machines ...*machine) {
	w.nodes = nil
	for _, m := range machines {
		w.nodes = append(w.nodes, Member{Name: m.name, Address: m.name, Witness: m.witness})
	}
	for _, m := range machines {
		m.file = w.nodes
	}
}

// mayChange reports whether the operator may begin a change of members. The last
// must be complete, and every member must have had its part in the cluster.
func (w *world) mayChange() bool {
	return !w.changing && !slices.ContainsFunc(w.listed(), (*machine).lacksSeat)
}

func (m *machine) lacksSeat() bool { return m.disk == nil || !m.disk.isEstablished() }

// changeMembers removes up to two members, adds up to three, and draws new ranks.
func (w *world) changeMembers() {
	listed := w.listed()
	w.random.Shuffle(len(listed), func(i, j int) { listed[i], listed[j] = listed[j], listed[i] })
	listed = listed[w.random.IntN(min(3, len(listed))):]
	added := w.random.IntN(min(4, 7-len(listed)))
	for range added {
		m := w.addMachine()
		w.supervise(m)
		w.after(w.upTo(w.lease/8), m.boot)
		listed = slices.Insert(listed, w.random.IntN(len(listed)+1), m)
	}
	if !slices.ContainsFunc(listed, func(m *machine) bool { return !m.witness }) {
		listed = append(listed, w.addMachine())
		w.supervise(listed[len(listed)-1])
		w.after(0, listed[len(listed)-1].boot)
		added++
	}
	w.writeNodes(listed...)
	// New hosts that are a majority of their own file can know of the cluster only if it answers them once.
	for _, m := range listed {
		if m.disk == nil && added >= majorityOf(len(listed)) {
			m.disk = applicantState(1 + w.random.Uint64N(MaxSerial))
		}
	}
	w.keepApplying()
}

// mayWipe reports whether a node's state can be lost: the others are a majority, and have all met it.
func (w *world) mayWipe(victim *machine) bool {
	for _, m := range w.listed() {
		seat := m.disk.Applied.Roster.seat(victim.name)
		if m != victim && m.disk.acquaintance(seat).Serial != victim.disk.Serial {
			return false
		}
	}
	return victim.isListed() && len(w.nodes) >= 3
}

// keepApplying types ringlead apply on one host after another, until it succeeds.
func (w *world) keepApplying() {
	w.changing = true
	var q *question
	var m *machine
	var look func()
	look = func() {
		switch {
		case q != nil && q.answer != nil && q.answer.Refusal == "" && len(q.answer.Status.Down) == 0 && !slices.ContainsFunc(w.listed(), (*machine).lacksSeat):
			w.changing = false
			w.changes++
			w.disturbFor(0)
			return
		case q == nil || q.answer != nil || q.node == nil || q.node != m.node:
			m = w.anyOf(w.listed())
			q = m.ask(Request{Kind: AskApply, Nodes: m.file})
		}
		w.after(w.lease/8, look)
	}
	w.after(w.upTo(w.lease/8), look)
}

// supervise starts a machine's node again whenever it ends, as systemd would.
func (w *world) supervise(m *machine) {
	m.onDone = func() {
		delay := time.Millisecond + w.upTo(w.lease/2)
		m.disturbFor(delay)
		w.after(delay, m.boot)
	}
}
