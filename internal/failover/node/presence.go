package node

import "slices"

// Followers do not talk to each other, so they take the leader's word on who is there.
// That word outlasts the leader, until they have had the time to ask each other.

// Up lists this node and the members that are in touch with it or its leader, the best first.
func (n *Node) Up() []string {
	return namesWhere(n.members, func(p *peer) bool {
		vouchedFor := !p.absent && p.vouched > p.failed && n.now-p.vouched < 2*n.electionTimeout()
		return p == n.self || n.isAvailable(p) || vouchedFor
	})
}

// allBut lists the members that are not in a list.
func (n *Node) allBut(names []string) []string {
	return namesWhere(n.members, func(p *peer) bool { return !slices.Contains(names, p.Name) })
}

// setAbsent reports a member's going or coming, if that is news.
func (n *Node) setAbsent(p *peer, absent bool) {
	if p.absent == absent || !n.isMember(p) {
		return
	}
	p.absent = absent
	switch {
	case !absent:
		n.note(PeerReturned, p.Name, "")
	case p.leaving:
		n.note(PeerLeft, p.Name, "")
	default:
		n.note(PeerLost, p.Name, "")
	}
}

// watchFollowers finds the members that have not answered this leader for too long.
func (n *Node) watchFollowers() {
	for _, p := range n.others {
		if !p.absent && n.reached(max(p.heard, p.seatedAt, n.leadership.since)+n.electionTimeout()) {
			n.setAbsent(p, true)
		}
	}
}

// notePresence learns from a member's line who is there.
func (n *Node) notePresence(sender *peer, line *Line) {
	leader := n.election.leader
	if line.Finished {
		return // it belongs to the last run, and was not expected to stay
	}
	if leader == nil || leader == sender || line.Leaving {
		n.setAbsent(sender, line.Leaving)
	}
	if leader != sender || !line.Leads {
		return
	}
	for _, p := range n.others {
		switch {
		case p == sender:
		case slices.Contains(line.Absent, p.Name):
			n.setAbsent(p, true)
		case !p.leaving:
			p.vouched = n.now
			n.setAbsent(p, false)
		}
	}
}
