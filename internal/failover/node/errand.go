package node

import (
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/failover/lease"
)

// An errand is a petition that the leader works on. It first asks every node
// concerned for a line, so that it acts on nothing that it merely remembers. Then
// it answers, or takes one step and leaves the petitioner to ask again.
type errand struct {
	Petition
	from   *peer
	since  lease.Time
	polled []*peer
}

const maxErrands = 256

func (n *Node) takeErrand(from *peer, petition Petition) {
	l := n.leadership
	if l == nil || len(l.errands) == maxErrands || !n.hasRoomFor(len(petition.Nodes)) {
		return
	}
	if petition.Kind == AskMove && petition.Term == 0 {
		n.reply(from, Reply{Ticket: petition.Ticket, Term: max(1, n.state.lastGrant().Term)})
		return
	}
	if petition.Kind != AskStatus {
		n.reply(from, Reply{Ticket: petition.Ticket})
	}
	for _, e := range l.errands {
		if e.Ticket == petition.Ticket {
			e.Roster = max(e.Roster, petition.Roster)
			return
		}
	}
	e := &errand{Petition: petition, from: from, since: n.now}
	for _, p := range n.others {
		if petition.Kind != AskStatus || !p.absent {
			e.polled = append(e.polled, p)
		}
	}
	for _, wanted := range petition.Nodes {
		p := n.meet(wanted.Name)
		if p != n.self && !n.isUp(p) {
			p.replyTo = wanted.Address
		}
		if !n.isMember(p) {
			e.polled = append(e.polled, p)
		}
	}
	for _, p := range e.polled {
		p.probe = true
	}
	l.errands = append(l.errands, e)
	if petition.Kind == AskStatus {
		n.sendRound()
	}
}

func (n *Node) reply(to *peer, reply Reply) {
	if to == n.self {
		n.takeReply(reply)
	} else if len(to.replies) < maxErrands {
		to.replies = append(to.replies, reply)
	}
}

func (n *Node) runErrands() {
	l := n.leadership
	l.errands = slices.DeleteFunc(l.errands, func(e *errand) bool {
		if !n.isReady(e) {
			return n.reached(e.since + changePatience)
		}
		var answer *Answer
		switch e.Kind {
		case AskMove:
			answer = n.move(e)
		case AskApply:
			answer = n.applyStep(e)
		default:
			answer = &Answer{Status: n.status(e)}
		}
		if answer != nil {
			n.reply(e.from, Reply{Ticket: e.Ticket, Answer: answer, Roster: e.Roster})
		}
		return true
	})
}

// isReady reports whether the leader knows all that an errand depends on.
func (n *Node) isReady(e *errand) bool {
	l := n.leadership
	if !n.caughtUp() || l.proposed || l.successor != nil || (n.holding != nil && !n.holding.started) {
		return false
	}
	timeout := n.probeTimeout()
	if e.Kind == AskStatus {
		timeout = n.roundTrip()
	}
	for _, p := range e.polled {
		// Only a change that depends on a node is worth the wait for one that has long been silent.
		matters := !p.absent || e.Kind == AskApply || p.Name == e.To
		// A new node is a rival until it has read the poll, and then speaks again.
		hasAnswered := p.failed >= e.since || (p.answered >= e.since && p.standing != rival)
		if matters && !hasAnswered && !n.reached(e.since+timeout) {
			return false
		}
	}
	return e.Kind != AskStatus || !n.isServing() || l.confirmed >= e.since
}

// isLive reports whether a member has answered an errand's poll, and means to stay.
func (n *Node) isLive(p *peer, e *errand) bool {
	if p == n.self {
		return !n.leaving
	}
	return n.isMember(p) && p.heard >= e.since && n.isAvailable(p)
}

func (n *Node) status(e *errand) Status {
	status := Status{Up: namesWhere(n.members, func(p *peer) bool { return p == n.self || n.isLive(p, e) })}
	status.Down = n.allBut(status.Up)
	if n.isServing() {
		status.Confirmed = true
		status.Holder = n.Self
		status.Address = n.self.Address
		status.Term = n.holding.Term
	}
	return status
}

func refusal(format string, args ...any) *Answer {
	return &Answer{Refusal: fmt.Sprintf(format, args...)}
}

// move begins a handover, or says how it has ended. It gives nil while one is under way.
func (n *Node) move(e *errand) *Answer {
	done := &Answer{Status: Status{Holder: n.Self}}
	if n.isServing() && e.To == n.Self {
		return done
	}
	if n.isServing() && n.holding.Term > e.Term {
		movedAway := n.handover.Term < e.Term || n.handover.To == n.Self
		if e.To == "" && movedAway {
			return done
		}
		return refusal("the command has been started on %s instead", n.Self)
	}
	if !n.isServing() && (n.holding != nil || (n.handover.Term >= e.Term && n.leadership.reason == NotWaiting)) {
		return nil
	}
	target, refused := n.moveTarget(e)
	if refused != nil {
		return refused
	}
	if !n.isServing() {
		return refusal("the command is not running at present")
	}
	n.handOver(target.Name)
	return nil
}

func (n *Node) moveTarget(e *errand) (*peer, *Answer) {
	if e.To == "" {
		for _, p := range n.runners() {
			if p != n.self && n.isLive(p, e) {
				return p, nil
			}
		}
		return nil, refusal("no other node that can run the command answers")
	}
	p := n.find(e.To)
	switch {
	case !n.isMember(p):
		return nil, refusal("%s is not a member\nhint: the members are %s", e.To, strings.Join(namesOf(n.Members()), " "))
	case p.isWitness():
		return nil, refusal("%s is a witness, and never runs the command", e.To)
	case !n.isLive(p, e):
		return nil, refusal("%s %s", e.To, n.whyNotLive(p, e))
	case !p.canRun():
		return nil, refusal("%s cannot start the command", e.To)
	}
	return p, nil
}

// whyNotLive completes a sentence that begins with a node's name.
func (n *Node) whyNotLive(p *peer, e *errand) string {
	switch {
	case p == n.self || (p.heard >= e.since && p.leaving):
		return "is leaving"
	case p.answered >= e.since && p.standing == applicant:
		return "waits to be admitted\n" + applyHint
	case p.answered >= e.since && p.standing != colleague && p.complaint != "":
		return "does not match: " + p.complaint
	case p.answered >= e.since && p.standing == outcast:
		return "still has the state of a former member\nhint: stop it, remove its state file and start it again"
	case p.delivery == Refused:
		return "has another key, --job or version"
	default:
		return "does not answer\nhint: start it first"
	}
}
