// Package elect holds the election algorithms as pure state machines: an event
// goes in and effects come out, with no clock, socket or randomness inside.
// The network and the simulator drive the very same code.
//
// A running node is three layers. An algorithm's Machine is wrapped by a
// snapshot Mode, which says when to save, and that by a Node, which adds
// patience, retries and the deadline.
package elect

import (
	"fmt"
	"time"

	"ringcat/internal/election/ring"
)

// A Machine is one node's part in an algorithm. Each method is an event, and
// adds to effects that the caller has emptied.
type Machine interface {
	// Wake starts the node of its own accord. A message may have done so already.
	Wake(out *Effects)
	// Receive handles a message that has passed its Kind's Check.
	Receive(m Message, out *Effects)
	// Resolved gives the final outcome of a send, unless it was withdrawn.
	Resolved(s Send, o Outcome, out *Effects)
	// Timer fires an alarm, or Settled.
	Timer(t Timer, out *Effects)

	// State is the textbook's name for where the node stands.
	State() State
	// Awaits says what the node needs next.
	Awaits() Remark
}

// Env is what all the nodes of a run know beforehand.
type Env struct {
	ring.Circle
	ring.Timers
	NoVotes bool // run the textbook bully, which a partition can split
}

// Effects are what a step asks for. The caller saves before it sends.
type Effects struct {
	Sends    []Send
	Alarms   []Alarm
	Withdraw *Kind     // unsent messages of this kind are no longer needed
	Decision *Decision // set once
	Roll     *Roll     // set once, with the decision or after it
	Cut      bool      // set once, by the snapshot mode: this is the state to be saved
	Save     *Snapshot // set once, by the snapshot mode: save, then print
	Done     bool      // the node needs no more messages
	Failure  *Remark   // the node gives up
}

// Reset empties the effects and keeps their storage.
func (e *Effects) Reset() { *e = Effects{Sends: e.Sends[:0], Alarms: e.Alarms[:0]} }

// A Send is a message and its addressee.
type Send struct {
	Message
	To   ring.ID
	Once bool // one attempt, with no patience
}

// An Outcome is how an attempt, or a whole send, ended.
type Outcome uint8

// A machine hears of Refused only from a peer known to have listened earlier:
// it has ended, perhaps because it decided.
const (
	Delivered Outcome = iota
	Refused
	Unreachable
	Unconfirmed // the peer took the call, but gave no receipt; to a machine it is Unreachable
)

// An Alarm asks for a Timer after a delay. Alarms cannot be cancelled, so a
// machine ignores those that it no longer needs.
type Alarm struct {
	Timer
	After time.Duration
}

// A Timer names an alarm. N tells alarms of one purpose apart.
type Timer struct {
	Purpose Purpose
	N       int32
}

// A Purpose is what a timer is for.
type Purpose string

// Settled comes unasked to every machine, once whoever will start has started.
const Settled Purpose = "settled"

// A Decision is the result of an election, as one node sees it.
type Decision struct {
	Coordinator ring.ID
	Announcer   bool       // this node says "the new coordinator"
	E, C        *ring.List // the lines of the ring algorithm, else nil
}

// A Roll lists the nodes known to have taken no part. The coordinator's is complete.
type Roll struct{ Absent []ring.ID }

// A State is a name from the textbook.
type State string

// The states that several algorithms share.
const (
	Asleep    State = "asleep"
	Candidate State = "candidate"
	Defeated  State = "defeated"
	Leader    State = "leader"
	Follower  State = "follower"
)

// A Remark is a phrase for the user. If it has nodes, its %s stands for them.
type Remark struct {
	Phrase string
	Nodes  []ring.ID
}

func remark(phrase string, nodes ...ring.ID) Remark { return Remark{phrase, nodes} }

// Text fills in the names.
func (r Remark) Text(names *ring.Ring) string {
	const most = 8
	if len(r.Nodes) == 0 {
		return r.Phrase
	} else if len(r.Nodes) > most {
		return fmt.Sprintf(r.Phrase, fmt.Sprintf("%s and %d more", names.Names(r.Nodes[:most], ", "), len(r.Nodes)-most))
	}
	return fmt.Sprintf(r.Phrase, names.Names(r.Nodes, ", "))
}

// base is what every machine has.
type base struct {
	*Env
	state State
	self  ring.ID
}

func newBase(env *Env, self ring.ID) base { return base{env, Asleep, self} }

func (b *base) State() State          { return b.state }
func (b *base) Timer(Timer, *Effects) {}
func (b *base) decided() bool         { return b.state == Leader || b.state == Follower }

func (b *base) send(to ring.ID, m Message, out *Effects) {
	m.From = b.self
	out.Sends = append(out.Sends, Send{Message: m, To: to})
}

func (b *base) decide(coordinator ring.ID, out *Effects) {
	b.state = Follower
	if coordinator == b.self {
		b.state = Leader
	}
	out.Decision = &Decision{Coordinator: coordinator, Announcer: coordinator == b.self}
	out.Roll = &Roll{}
}

// A set holds IDs, a bit each.
type set struct {
	bits []uint64
	len  int
}

// add reports whether id is new.
func (s *set) add(id ring.ID) bool {
	word, bit := int(id/64), uint64(1)<<(id%64)
	if word >= len(s.bits) {
		s.bits = append(s.bits, make([]uint64, word+1-len(s.bits))...)
	}
	if s.bits[word]&bit != 0 {
		return false
	}
	s.bits[word] |= bit
	s.len++
	return true
}
