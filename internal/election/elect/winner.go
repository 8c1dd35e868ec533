package elect

import "slices"

// With Env.CoordinatorOnly the winner alone runs the command, so a run must not
// succeed unless the winner knows. In most algorithms it is the first to know.
// In the ring and all-the-way it is not, and there it says WON to the nodes that
// might otherwise doubt it. A node that is left in doubt fails.

var won = &Kind{Word: "WON", SendAfterDecision: true}

const noConfirmation Purpose = "no confirmation"

// A node that has finished stays for a slow winner until the wait is over, as it
// would for a late one, and then for this many hops.
const confirmationHops = 10

// A confirmation is what a Process has seen of whether the winner knows.
type confirmation struct {
	missed    set // nodes that gave no receipt for the result
	confirmed set // nodes that have shown that they won
	awaited   bool
	timed     bool // the alarm for giving up is set
}

// see looks for proof in a message. Only a winner starts a snapshot.
func (c *confirmation) see(m Message) {
	switch m.Kind {
	case won, saveOrder:
		c.confirmed.add(m.From)
	case Marker:
		c.confirmed.add(m.ID)
	}
}

// confirm is the winner's part.
func (p *Process) confirm(in *Effects) {
	if !p.env.CoordinatorOnly || in.Decision == nil || in.Decision.Coordinator != p.self {
		return
	}
	for _, id := range slices.Compact(in.Decision.Witnesses) {
		if id != p.self {
			in.Sends = append(in.Sends, Send{Message: Message{Kind: won, From: p.self}, To: id, Once: true})
		}
	}
}

// doubtsWinner reports whether the winner may not know. If the node has been
// cut short, the winner's line may be stuck anywhere, so a witness needs a WON.
func (p *Process) doubtsWinner(cutShort bool) bool {
	if !p.env.CoordinatorOnly || p.decision == nil {
		return false
	}
	winner := p.decision.Coordinator
	if winner == p.self || p.confirmed.has(winner) {
		return false
	}
	needsWon := cutShort || p.decision.NeedsWon
	return p.missed.has(winner) || needsWon && slices.Contains(p.decision.Witnesses, p.self)
}

// isWinnerBack reports whether the winner that this node stays for has been
// restarted, and asks for the result. Only that message still reaches a machine
// that is done, where repeatFor answers it.
func (p *Process) isWinnerBack(m Message) bool {
	return m.Kind == repeatRequest && p.doubtsWinner(false) && m.From == p.decision.Coordinator
}

func (p *Process) awaitConfirmation(out *Effects) {
	p.awaited = true
	if p.settled && !p.timed {
		p.timed = true
		out.Alarms = append(out.Alarms, Alarm{Timer{Purpose: noConfirmation}, confirmationHops * p.env.Hop})
	}
}

func (p *Process) failForWinner(out *Effects) {
	why := explain("%s won, but has not confirmed that it knows, so the command may have run nowhere", p.decision.Coordinator)
	out.Failure = &why
	out.Unconfirmed = p.decision
}
