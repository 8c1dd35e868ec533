package node

import (
	"cmp"
	"slices"
)

// A Handover says that a term's command was stopped on purpose.
type Handover struct {
	Term uint64 `json:"term"`
	To   string `json:"to,omitempty"` // the node that should run it next, if any
}

// choose gives the most preferred node that is up and willing, or nil if there is
// none. It has not decided while a better one may still answer.
func (n *Node) choose() (choice *peer, decided bool) {
	var offered *peer
	for _, p := range n.preference() {
		switch {
		case p == n.self && !n.leaving:
			return p, true
		case p == n.self:
		case n.hasHadOffer(p):
			if n.isAvailable(p) && (offered == nil || p.offeredAt < offered.offeredAt) {
				offered = p
			}
		case n.isAvailable(p):
			return p, true
		case !n.isUp(p) && n.mayStillAnswer(p):
			return nil, false
		}
	}
	if n.leaving {
		return nil, true
	}
	if n.nobodyCanStart() != 0 {
		return n.self, true // under a grant, which ends the job at once
	}
	if offered != nil && !n.reached(offered.offeredAt+n.offerTimeout()) {
		return nil, false
	}
	return offered, true // this node cannot run the command, so it has to try again
}

// hasHadOffer reports whether a peer was lately offered this vacancy. One offer is
// enough: a node that can reach no majority would take each, and lose each election.
func (n *Node) hasHadOffer(p *peer) bool {
	return p.offeredAfter == n.newest.Term && n.now < p.offeredAt+3*n.Lease
}

// mayStillAnswer reports whether a peer that is not known to be up is worth waiting for.
func (n *Node) mayStillAnswer(p *peer) bool {
	if n.leaving {
		return false
	}
	if !n.reached(n.started + n.startSkew()) {
		return true
	}
	last := n.state.lastGrant()
	silentHolder := p.Name == last.Holder && last.Term > n.state.Stopped
	if silentHolder || p.failed >= n.leadership.since {
		return false
	}
	return !n.reached(n.leadership.since + n.roundTrip())
}

func (p *peer) isWitness() bool { return p.Witness || p.hasNoCommand }

func (p *peer) canRun() bool { return !p.isWitness() && p.unable == 0 }

func (n *Node) failedLately(p *peer) bool { return n.now-p.commandFailed < lately }

// runners lists the members that can run the command. Those where it has not failed
// lately come first, by rank, and then the others, by how long ago it did.
func (n *Node) runners() []*peer {
	runners := slices.DeleteFunc(slices.Clone(n.members), func(p *peer) bool { return !p.canRun() })
	longEnoughAgo := n.now - lately
	slices.SortStableFunc(runners, func(a, b *peer) int {
		return cmp.Compare(max(a.commandFailed, longEnoughAgo), max(b.commandFailed, longEnoughAgo))
	})
	return runners
}

// preference lists the runners, after the one that has a claim to the vacancy.
func (n *Node) preference() []*peer {
	last := n.state.lastGrant()
	run := n.state.LastRun
	holder := n.find(last.Holder)
	runners := n.runners()
	var first *peer
	switch {
	case holder != nil && last.Term > n.state.Stopped && holder.holds == last.Term && n.isMember(holder):
		// The holder has lost the leadership, but its command can still be saved.
		return slices.Insert(runners, 0, holder)
	case n.handover.Term == last.Term:
		first = n.find(n.handover.To)
	case run.Term == last.Term && run.Status == 0 && !run.Final:
		first = holder
	}
	if !slices.Contains(runners, first) {
		return runners
	}
	return slices.Insert(runners, 0, first)
}

// nobodyCanStart gives a status if every member that has the command has failed
// to start it, and otherwise 0.
func (n *Node) nobodyCanStart() (status int) {
	for _, p := range n.members {
		if p.isWitness() {
			continue
		}
		if p.unable == 0 || (p != n.self && !n.isUp(p)) {
			return 0
		}
		status = p.unable
	}
	return status
}
