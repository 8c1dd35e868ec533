package node

import (
	"slices"
	"strings"

	"ringcat/internal/failover/lease"
)

// A Request is what an operator asks of any member.
type Request struct {
	Kind  RequestKind `json:"kind"`
	To    string      `json:"to,omitempty"`    // for a move, or "" for the best other node
	Nodes []Member    `json:"nodes,omitempty"` // for apply, the best first
}

// A RequestKind is one of the operator's verbs.
type RequestKind int

// The kinds of request.
const (
	AskStatus RequestKind = iota
	AskMove
	AskApply
)

// An Answer ends a request.
type Answer struct {
	Refusal string `json:"refusal,omitempty"` // why the request failed, or "" if it is done
	Status  Status `json:"status,omitzero"`
}

// A Status says where the command runs.
type Status struct {
	// Confirmed means that a majority confirmed the holder after the request was
	// made. Otherwise Holder, Address and Term are empty.
	Confirmed bool     `json:"confirmed,omitempty"`
	Holder    string   `json:"holder,omitempty"`
	Address   string   `json:"address,omitempty"`
	Term      uint64   `json:"term,omitempty"`
	Up        []string `json:"up,omitempty"`
	Down      []string `json:"down,omitempty"`
}

// A Petition takes a request to the leader. It names the term to be moved and the
// roster to be changed, so that a late copy of it does nothing.
type Petition struct {
	Request
	Ticket uint64 `json:"ticket"`
	Term   uint64 `json:"term,omitempty"`
	Roster uint64 `json:"roster,omitempty"`
}

// A Reply brings back the leader's answer, or its word that it is at work.
type Reply struct {
	Ticket uint64  `json:"ticket"`
	Answer *Answer `json:"answer,omitempty"`
	Term   uint64  `json:"term,omitempty"`   // the term to be moved, which the petitioner may not have heard of
	Roster uint64  `json:"roster,omitempty"` // the version that the answer is about
}

func (p Petition) isMalformed() bool {
	badMember := func(m Member) bool { return m.Name == "" || !isPlain(m.Name, m.Address) }
	repeats := len(slices.Compact(sortedNames(p.Nodes))) < len(p.Nodes)
	return !isPlain(p.To) || len(p.Nodes) > MaxNodes || repeats || slices.ContainsFunc(p.Nodes, badMember)
}

func (r Reply) isMalformed() bool {
	if r.Answer == nil {
		return false
	}
	status := r.Answer.Status
	words := slices.Concat(strings.Split(r.Answer.Refusal, "\n"), status.Up, status.Down)
	return !isPlain(status.Holder, status.Address) || !isPlain(words...)
}

// A request is one of this host's own. It is repeated to each leader until one answers.
type request struct {
	Petition
	id       uint64
	lastWord lease.Time
	sentAt   lease.Time
	sentIn   situation
	polled   bool // this node has itself asked the members for a line
}

// A situation is all that makes a request worth repeating at once, when it changes.
type situation struct {
	leader       *peer
	term, roster uint64
}

const notAMember = "this node is not a member\n" + applyHint

// Ask makes a request. The host is given one Answer with the same id.
func (n *Node) Ask(now lease.Time, id uint64, asked Request) {
	if n.done {
		n.host.Answer(id, Answer{Refusal: "this node has ended"})
		return
	}
	n.handle(now, func() {
		r := &request{Petition: Petition{Request: asked, Ticket: 1 + n.Random.Uint64N(MaxSerial)}, id: id, lastWord: now}
		n.requests = append(n.requests, r)
		_, listsSelf := memberNamed(asked.Nodes, n.Self)
		switch {
		case n.state.ID == 0 && asked.Kind != AskStatus:
			n.giveUp(r, notAMember)
		case r.isMalformed():
			n.giveUp(r, "the request has too many nodes, or a name that cannot be used")
		case asked.Kind == AskApply && !listsSelf:
			n.giveUp(r, "the nodes file does not list this node\nhint: type it on a host that stays")
		}
	})
}

// Cancel withdraws a request. A step that has begun is still completed.
func (n *Node) Cancel(now lease.Time, id uint64) {
	n.handle(now, func() {
		n.requests = slices.DeleteFunc(n.requests, func(r *request) bool { return r.id == id })
	})
}

func (n *Node) pursueRequests() {
	for _, r := range slices.Clone(n.requests) {
		patience := changePatience
		if r.Kind == AskStatus {
			patience = statusPatience
			n.pollIfUnanswered(r)
		}
		if n.reached(r.lastWord + patience) {
			n.giveUp(r, "no majority answers\nhint: ringlead status says who is missing; it is safe to type this again")
		} else {
			n.petition(r)
		}
	}
}

// pollIfUnanswered finds out who is up, in case no leader is going to say.
func (n *Node) pollIfUnanswered(r *request) {
	if r.polled || !n.reached(r.lastWord+statusPatience/3) {
		return
	}
	r.polled = true
	for _, p := range n.others {
		p.probe = true
	}
}

// petition sends a request to the leader, if there is one and it is time to.
func (n *Node) petition(r *request) {
	now := situation{n.election.leader, n.newest.Term, n.state.Applied.Roster.Version}
	if n.leadership != nil {
		now.leader = n.self
	}
	if now.leader == nil || n.withdrawn || (now == r.sentIn && !n.reached(r.sentAt+askAgain)) {
		return
	}
	r.sentIn = now
	r.sentAt = n.now
	n.wakeAt(n.now + askAgain)
	r.Roster = now.roster
	if now.leader == n.self {
		n.takeErrand(n.self, r.Petition)
		return
	}
	others := slices.DeleteFunc(now.leader.petitions, func(p Petition) bool { return p.Ticket == r.Ticket })
	now.leader.petitions = slices.Concat(others, []Petition{r.Petition})
}

func (n *Node) takeReply(reply Reply) {
	place := slices.IndexFunc(n.requests, func(r *request) bool { return r.Ticket == reply.Ticket })
	if place < 0 {
		return
	}
	r := n.requests[place]
	r.lastWord = n.now
	switch {
	case reply.Answer != nil && r.Kind == AskApply && reply.Roster != n.state.Applied.Roster.Version:
		// The answer is late, and a repeat of the petition has changed the members since.
	case reply.Answer != nil:
		n.answer(r, *reply.Answer)
	case r.Term == 0 && reply.Term != 0:
		r.Term = reply.Term
		r.sentAt = longAgo
		n.wakeAt(n.now)
	}
}

func (n *Node) answer(r *request, answer Answer) {
	n.requests = slices.DeleteFunc(n.requests, func(other *request) bool { return other == r })
	if holder := n.find(answer.Status.Holder); holder != nil && holder.Address != "" {
		answer.Status.Address = holder.Address // as this host reaches it
	}
	n.host.Answer(r.id, answer)
}

// giveUp ends a request without a leader. A status then lists those who have answered this node.
func (n *Node) giveUp(r *request, refusal string) {
	if r.Kind != AskStatus {
		n.answer(r, Answer{Refusal: refusal})
		return
	}
	var answer Answer
	isApplicant := n.state.ID == 0
	if isApplicant {
		answer.Refusal = notAMember
	}
	answer.Status.Up = namesWhere(n.members, func(p *peer) bool {
		isLive := p.heard >= r.lastWord && !p.leaving
		// No line counts as a member's to a node that waits to be admitted.
		return p == n.self || isLive || (isApplicant && p.answered >= r.lastWord)
	})
	answer.Status.Down = n.allBut(answer.Status.Up)
	n.answer(r, answer)
}

func (n *Node) dropRequests() {
	for len(n.requests) > 0 {
		n.giveUp(n.requests[0], "this node has ended")
	}
}
