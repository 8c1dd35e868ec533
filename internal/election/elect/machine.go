// Package elect holds the election algorithms as pure state machines: an event
// goes in and effects come out, with no clock, socket or randomness inside.
// The network and the simulator drive the very same code.
//
// A running node is three layers. An algorithm's Machine is wrapped by a
// snapshot Mode, which says when to save, and that by a Process, which adds
// patience, retries and the deadline.
package elect

import (
	"fmt"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// A Machine is one node's part in an algorithm. Each method is an event, and
// adds to effects that the caller has emptied.
type Machine interface {
	// Restarted comes before Wake, if an earlier process of this node was stopped
	// before it finished. It gives the last Effects.Note of that process.
	Restarted(note Message, out *Effects)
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
	Awaits() Explanation
}

// Env is what all the nodes of a run know beforehand.
type Env struct {
	cluster.Topology
	ring.Timers
	NoVotes bool // run the textbook bully, which a partition can split
	// CoordinatorOnly means that only the winner acts on the result, so it must learn it.
	CoordinatorOnly bool
}

// Effects are what an event asks of the caller, who must store Note and Save
// before it sends anything.
type Effects struct {
	// Steps are the ring's lines that the node has just acted on. A script that
	// takes the steps itself must be given each of them, in order.
	Steps []Step
	// Note takes the place of the last one, until the node has finished. The
	// sender of this event's line gets its receipt only once it is stored.
	Note *Note
	// Reject means that the sender of this event's line must get no receipt. The
	// line may belong to the next run, whose node will listen here shortly.
	Reject bool

	Sends  []Send
	Alarms []Alarm
	// Withdraw tells the Process to drop the unsent messages of a kind.
	Withdraw *Kind

	// Each of these four is set once in a run.
	Decision   *Decision
	Attendance *Attendance // comes with the decision or after it
	Cut        bool        // the caller marks this moment in the trace: its state is the one saved
	Save       *Snapshot   // the caller saves it, and then names the coordinator

	Done    bool         // the node needs no more messages
	Failure *Explanation // the node gives up
	// Unconfirmed comes with a Failure, if its winner may not know of the decision.
	Unconfirmed *Decision
}

// A Note is the message that a node must still know of if it is restarted.
type Note struct {
	Message
	// Binds means that agreement rests on the note, so it must outlast a power cut.
	Binds bool
}

// Reset empties the effects and keeps their storage.
func (e *Effects) Reset() {
	*e = Effects{Steps: e.Steps[:0], Sends: e.Sends[:0], Alarms: e.Alarms[:0]}
}

// A Step is a line that a ring node has taken, and the line that it passes on.
type Step struct{ Received, Passed ring.Line }

// A Send is a message and its addressee.
type Send struct {
	Message
	To   cluster.ID
	Once bool // one attempt, with no patience
	// AwaitRestart keeps trying a peer that listened earlier and has stopped, as
	// Kind.RetryIfRefused does for every message of a kind.
	AwaitRestart bool
	// TellsResult marks a message without which its receiver may never decide.
	TellsResult bool
}

// An Outcome is how an attempt, or a whole send, ended.
type Outcome uint8

// A machine is told only the first three. It is told Refused only of a peer
// that listened earlier, and so has ended, perhaps because it decided.
const (
	Delivered   Outcome = iota
	Refused             // nothing listens there
	Unreachable         // the host gave no answer
	Unconfirmed         // the peer took the call, but gave no receipt in time
	Rejected            // the peer took the call, and turned the line down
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
	Coordinator cluster.ID
	Announcer   bool       // this node says "the new coordinator"
	E, C        *ring.List // the lines of the ring algorithm, else nil
	// Witnesses are the nodes that the winner sends WON to, if others can decide before it.
	Witnesses []cluster.ID
	// NeedsWon means that they cannot go by the winner's receipts.
	NeedsWon bool
}

// Attendance lists the nodes known to have taken no part. Only the
// coordinator's list is sure to be complete.
type Attendance struct{ Absent []cluster.ID }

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

// An Explanation is a phrase for the user. If it has nodes, its %s stands for them.
type Explanation struct {
	Phrase string
	Nodes  []cluster.ID
}

func explain(phrase string, nodes ...cluster.ID) Explanation { return Explanation{phrase, nodes} }

// Text fills in the names.
func (e Explanation) Text(names *cluster.Ring) string {
	if len(e.Nodes) == 0 {
		return e.Phrase
	}
	return fmt.Sprintf(e.Phrase, names.SomeNames(e.Nodes))
}

// base is what every machine has.
type base struct {
	*Env
	state State
	self  cluster.ID
}

func newBase(env *Env, self cluster.ID) base { return base{env, Asleep, self} }

func (b *base) State() State                { return b.state }
func (b *base) Restarted(Message, *Effects) {}
func (b *base) Timer(Timer, *Effects)       {}
func (b *base) decided() bool               { return b.state == Leader || b.state == Follower }

func (b *base) send(to cluster.ID, m Message, out *Effects) {
	m.From = b.self
	out.Sends = append(out.Sends, Send{Message: m, To: to})
}

func (b *base) decide(coordinator cluster.ID, out *Effects) {
	b.state = Follower
	if coordinator == b.self {
		b.state = Leader
	}
	out.Decision = &Decision{Coordinator: coordinator, Announcer: coordinator == b.self}
	out.Attendance = &Attendance{}
}
