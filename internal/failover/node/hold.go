package node

import (
	"cmp"
	"encoding/binary"

	"ringcat/internal/failover/lease"
)

// A holding lasts from a grant until every process of its command has gone.
type holding struct {
	Grant
	// permit is from the last confirmed round. Before the first, it only says
	// when to give the grant up.
	permit    lease.Permit
	renewed   bool // the host has yet to be given this permit
	running   bool // the host has been told to start the command
	started   bool // and has done so
	startedAt lease.Time

	draining  bool // the command has been asked to end, and keeps its lease until it has
	stopping  bool // the lease has been given up
	unhealthy bool // it is being ended because its check failed
}

// isServing reports whether the command runs here, and is meant to go on.
func (n *Node) isServing() bool {
	h := n.holding
	return h != nil && h.started && !h.draining && !h.stopping
}

// hold takes up a grant. The majority that has committed it has also confirmed
// that this node led when it proposed it, so that was the first round.
func (n *Node) hold(grant Grant, proposedAt lease.Time) {
	n.holding = &holding{Grant: grant, permit: lease.Confirmed(proposedAt, n.Lease), renewed: true, startedAt: n.now}
	if n.now-proposedAt > n.heartbeatInterval() {
		// Too little is left of that permit, so the start waits for the next.
		n.holding.permit = lease.Confirmed(n.now, n.Lease)
		n.holding.renewed = false
	}
	switch status := n.nobodyCanStart(); {
	case status != 0:
		n.exit(status, true)
	case n.leaving || !n.self.canRun():
		n.handOver("") // that has come about since it proposed the grant
	default:
		n.learnOf(grant)
	}
}

// sendRound asks a majority to confirm that this node still leads.
//
// The leadership may be a later one than made the grant. That is safe if the
// grant is still the last: no other node has run the command since, and this
// one proposes no grant while it holds.
func (n *Node) sendRound() {
	h := n.holding
	if h == nil || h.stopping || n.leadership == nil {
		return
	}
	if !n.caughtUp() || n.state.Applied.Grant.Term != h.Term {
		return
	}
	n.memory.Saw(n.now) // the leader is one of its own majority
	n.raft.ReadIndex(binary.BigEndian.AppendUint64(nil, uint64(n.now)))
}

// confirm takes in a round that a majority has confirmed. A round from before
// the grant proves nothing about it, and gives a shorter permit than it has.
func (n *Node) confirm(round []byte) {
	sent := lease.Time(binary.BigEndian.Uint64(round))
	permit := lease.Confirmed(sent, n.Lease)
	h := n.holding
	if h == nil || h.stopping || permit.TerminateAt < h.permit.TerminateAt {
		return
	}
	h.permit = permit
	h.renewed = true
	if n.leadership != nil {
		n.leadership.confirmed = sent
	}
}

// passOnPermit starts the command, or lets it run for longer.
func (n *Node) passOnPermit() {
	h := n.holding
	if h == nil || h.stopping || !h.renewed {
		return
	}
	h.renewed = false
	if h.running {
		n.host.Renew(h.permit)
		return
	}
	h.running = true
	h.startedAt = n.now
	n.host.Start(h.Term, h.permit)
}

// watchPermit gives up a grant whose permit has run out. The host stops the
// command by then in any case; this lets the others elect a leader meanwhile.
func (n *Node) watchPermit() {
	h := n.holding
	if h == nil || h.stopping {
		return
	}
	// A holder can be replaced in spite of its permit if its clock has stood still.
	replaced := n.newest.Term > h.Term
	if !replaced && !n.reached(h.permit.TerminateAt) {
		return
	}
	n.letGo()
	if n.leadership != nil {
		n.resign()
	}
}

// letGo gives up the lease, if this node has one, and so must end the command quickly.
func (n *Node) letGo() {
	switch h := n.holding; {
	case h == nil || h.stopping:
	case !h.running:
		n.release()
	default:
		h.stopping = true
		n.host.Stop()
	}
}

// drain asks the command to end, if it runs here, and gives it time to.
func (n *Node) drain() {
	switch h := n.holding; {
	case h == nil || h.stopping || h.draining:
	case !h.running:
		n.release()
	default:
		h.draining = true
		n.host.Drain()
		n.tellEveryone()
	}
}

// handOver plans the end of the last grant, and says who should have the next.
func (n *Node) handOver(to string) {
	n.handover = Handover{Term: n.state.lastGrant().Term, To: to}
	if n.holding != nil {
		n.handover.Term = n.holding.Term
	}
	n.drain()
}

// release tells the others that the command is dead, which spares them the wait.
func (n *Node) release() {
	n.noteStopped(n.holding.Term)
	n.holding = nil
	n.tellEveryone()
}

func (n *Node) noteStopped(term uint64) {
	if term > n.state.Stopped {
		n.state.Stopped = term
		n.saveSoon()
		n.election.notBefore = n.now
		n.hastenCampaign()
	}
}

// Started reports that the command's process exists.
func (n *Node) Started(now lease.Time) {
	n.handle(now, func() {
		if n.holding != nil {
			n.holding.started = true
		}
	})
}

// CannotStart reports that this host cannot run the command, with sh's status for
// that. It may come before any Start. The node keeps its vote.
func (n *Node) CannotStart(now lease.Time, status int) {
	n.handle(now, func() {
		h := n.holding
		if h != nil && n.Restart {
			n.exit(status, false) // the fault may be mended before its next turn
			return
		}
		n.self.unable = cmp.Or(status, 1)
		n.tellEveryone()
		if h != nil {
			n.handover = Handover{Term: h.Term}
			n.release()
		}
	})
}

// CheckFailed reports that the command is not healthy. It is ended, and has failed.
func (n *Node) CheckFailed(now lease.Time) {
	n.handle(now, func() {
		if h := n.holding; h != nil && h.running && !h.draining && !h.stopping {
			h.unhealthy = true
			n.drain()
		}
	})
}

// Stopped reports that the command was stopped, and all its processes have gone.
func (n *Node) Stopped(now lease.Time) {
	n.handle(now, func() {
		if n.holding.unhealthy {
			n.exit(1, !n.Restart)
		} else {
			n.release()
		}
	})
}

// Exited reports that the command exited by itself, and all its processes have gone.
func (n *Node) Exited(now lease.Time, status int) {
	n.handle(now, func() { n.exit(status, !n.Restart) })
}

// Holder gives the grant under which the command runs now, as far as this node knows.
func (n *Node) Holder() (Grant, bool) {
	if h := n.holding; h != nil && h.running && !h.stopping {
		return h.Grant, true
	}
	if n.holdingPeer() == nil || n.Leaving() {
		return Grant{}, false
	}
	return n.newest, true
}

// holdingPeer is the other node that has lately said that it runs the command, or nil.
func (n *Node) holdingPeer() *peer {
	for _, p := range n.peers {
		if p.holds > n.state.Stopped && p.holds == n.newest.Term && n.heardLately(p) {
			return p
		}
	}
	return nil
}
