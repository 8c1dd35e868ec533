package elect

import (
	"errors"
	"slices"
	"time"

	"ringcat/internal/cluster"
)

// One-shot bully: ask every superior, and claim if none answers. The claim
// goes to a vote, so that the minority side of a partition announces nothing.

var (
	bullyElection    = &Kind{Word: "ELECTION", Check: fromInferior}
	bullyOK          = &Kind{Word: "OK", Check: fromSuperior}
	bullyClaim       = &Kind{Word: "CLAIM", Check: fromSuperior}
	bullyVote        = &Kind{Word: "VOTE", Check: fromInferior}
	bullyCoordinator = &Kind{Word: "COORDINATOR", Check: fromSuperior, SendAfterDecision: true}
)

// The states of bully.
const (
	Electing State = "electing"
	Waiting  State = "waiting"
	Claiming State = "claiming"
)

const noAnswer Purpose = "no answer"

type bully struct {
	base
	asking     int  // ELECTIONs not yet resolved
	taken      bool // a superior took one
	settled    bool
	askedAgain bool
	votedFor   cluster.ID // one node, ever; a claimant votes for itself
	answered   set
	votes      set
	voters     int          // nodes whose vote may still come, this one included
	announcing int          // COORDINATORs not yet resolved
	missed     []cluster.ID // inferiors that the COORDINATOR could not reach
	stopped    []cluster.ID // inferiors that listened earlier, and refused the COORDINATOR
}

func newBully(env *Env, self cluster.ID) Machine {
	return &bully{base: newBase(env, self), votedFor: cluster.Nobody}
}

// Restarted keeps the node's vote. Its note is the CLAIM that got that vote.
func (b *bully) Restarted(note Message, _ *Effects) { b.votedFor = note.From }

func (b *bully) noteVote(out *Effects) {
	out.Note = &Note{Message: Message{Kind: bullyClaim, From: b.votedFor}, Binds: true}
}

func (b *bully) Wake(out *Effects) {
	if b.state != Asleep {
		return
	}
	b.state = Electing
	b.ask(out)
	if b.asking == 0 {
		b.claim(out)
	}
}

func (b *bully) ask(out *Effects) {
	b.taken = false
	b.asking = b.tell(b.superiors(b.self), bullyElection, out)
}

func (b *bully) Receive(m Message, out *Effects) {
	switch m.Kind {
	case bullyElection:
		b.Wake(out)
		if b.answered.add(m.From) { // answering retries too would add to the load that caused them
			b.send(m.From, Message{Kind: bullyOK}, out)
		}
	case bullyOK:
		b.yield(out)
	case bullyClaim:
		b.yield(out)
		// A claimant that has been restarted has lost its votes, and gets them again.
		if b.votedFor == cluster.Nobody || b.votedFor == m.From {
			b.votedFor = m.From
			b.noteVote(out)
			b.send(m.From, Message{Kind: bullyVote}, out)
		}
	case bullyVote:
		b.count(m.From, out)
	case bullyCoordinator:
		if !b.decided() {
			b.decide(m.From, out)
			out.Attendance.Absent = b.superiors(m.From)
			out.Done = true
		}
	}
}

func (b *bully) yield(out *Effects) {
	if b.state == Asleep || b.state == Electing {
		b.state = Waiting
		out.Withdraw = bullyElection
	}
}

func (b *bully) Resolved(s Send, o Outcome, out *Effects) {
	switch {
	case s.Kind == bullyElection:
		b.asking--
		b.taken = b.taken || o == Delivered
		b.consider(out)
	case s.Kind == bullyClaim && o != Delivered && b.state == Claiming:
		b.voters--
		b.viable(out)
	case s.Kind == bullyCoordinator:
		if o == Refused {
			b.stopped = append(b.stopped, s.To)
		} else if o != Delivered {
			b.missed = append(b.missed, s.To)
		}
		b.announcing--
		b.finish(out)
	}
}

func (b *bully) Timer(t Timer, out *Effects) {
	if t.Purpose == Settled {
		b.settled = true
		b.consider(out)
	} else if b.state == Electing {
		b.claim(out)
	}
}

// consider claims once no superior can still turn up.
func (b *bully) consider(out *Effects) {
	switch {
	case b.state != Electing || !b.settled || b.asking > 0:
	case b.taken && !b.askedAgain:
		// The superior that took the ELECTION may have been restarted before it
		// answered. A claim now would split the vote with it.
		b.askedAgain = true
		b.ask(out)
	case b.taken:
		out.Alarms = append(out.Alarms, Alarm{Timer{Purpose: noAnswer}, time.Duration(2*b.Size()+2) * b.Hop})
	default:
		b.claim(out)
	}
}

func (b *bully) claim(out *Effects) {
	if b.votedFor != cluster.Nobody && b.votedFor != b.self {
		b.state = Waiting // it voted before a restart
		return
	}
	inferiors := b.inferiors()
	b.state = Claiming
	b.votedFor = b.self
	b.voters = 1 + len(inferiors)
	if b.NoVotes {
		b.win(out)
	} else if b.viable(out) {
		b.tell(inferiors, bullyClaim, out)
		b.count(b.self, out)
	}
}

// viable reports whether a majority can still vote, and gives up if not.
func (b *bully) viable(out *Effects) bool {
	err := b.CheckQuorum(b.voters)
	if err != nil {
		out.Failure = &Explanation{Phrase: "at best " + err.Error()}
	}
	return err == nil
}

func (b *bully) count(voter cluster.ID, out *Effects) {
	if b.state == Claiming && b.votes.add(voter) && b.votes.len >= b.Quorum {
		b.win(out)
	}
}

func (b *bully) win(out *Effects) {
	b.noteVote(out) // until now nothing has rested on its own vote
	b.decide(b.self, out)
	out.Attendance = nil // who took part is known only once all have been told
	b.announcing = b.tell(b.inferiors(), bullyCoordinator, out)
	b.finish(out)
}

func (b *bully) finish(out *Effects) {
	if b.announcing > 0 {
		return
	}
	if len(b.stopped) >= b.Quorum {
		b.announceToStopped(out)
		return
	}
	absent := slices.Concat(b.superiors(b.self), b.missed, b.stopped)
	slices.Sort(absent)
	out.Attendance = &Attendance{absent}
	out.Done = true
}

// announceToStopped keeps the winner waiting for nodes that were killed before
// they heard the result. If they were restarted after it had gone, most of the
// nodes would fail. Fewer are not worth the wait.
func (b *bully) announceToStopped(out *Effects) {
	for _, id := range b.stopped {
		announcement := Message{Kind: bullyCoordinator, From: b.self}
		out.Sends = append(out.Sends, Send{Message: announcement, To: id, AwaitRestart: true})
	}
	b.announcing = len(b.stopped)
	b.stopped = nil
}

func (b *bully) tell(nodes []cluster.ID, kind *Kind, out *Effects) int {
	for _, id := range nodes {
		b.send(id, Message{Kind: kind}, out)
	}
	return len(nodes)
}

func (b *bully) superiors(of cluster.ID) []cluster.ID {
	return b.Where(func(id cluster.ID) bool { return b.Beats(id, of) })
}

func (b *bully) inferiors() []cluster.ID {
	return b.Where(func(id cluster.ID) bool { return b.Beats(b.self, id) })
}

func (b *bully) Awaits() Explanation {
	switch {
	case b.state == Claiming:
		return explain("the votes of a majority")
	case b.state == Electing:
		return explain("an OK from %s", b.superiors(b.self)...)
	case b.votedFor != cluster.Nobody && b.votedFor != b.self:
		return explain("the result from %s, who has this node's vote", b.votedFor)
	}
	return explain("the winner, who needs the votes of a majority")
}

var errRank = errors.New("its sender ranks the nodes the other way round: likely a mismatch of --elect")

func fromInferior(env *Env, self cluster.ID, m Message) error {
	if !env.Beats(self, m.From) {
		return errRank
	}
	return nil
}

func fromSuperior(env *Env, self cluster.ID, m Message) error {
	return fromInferior(env, m.From, Message{From: self})
}
