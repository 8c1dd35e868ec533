package node

import (
	"encoding/binary"
	"time"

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
	stopping  bool
	startedAt lease.Time
}

func (n *Node) hold(grant Grant) {
	n.holding = &holding{Grant: grant, permit: lease.Confirmed(n.now, n.Lease)}
	if n.leaving {
		n.release() // it was told to leave after it had proposed the grant
		return
	}
	n.learnOf(n.Self, grant.Term)
}

// sendRound asks a majority to confirm that this node still leads.
//
// The leadership may be a later one than made the grant. That is safe if the
// grant is still the last: no other node has run the command since, and this
// one proposes nothing while it holds.
func (n *Node) sendRound() {
	h := n.holding
	if h == nil || h.stopping || n.leadership == nil {
		return
	}
	if !n.caughtUp() || n.state.Applied.Grant.Term != h.Term {
		return
	}
	n.witness.Saw(n.now) // the leader is one of its own majority
	n.raft.ReadIndex(binary.BigEndian.AppendUint64(nil, uint64(n.now)))
}

// confirm takes in a round that a majority has confirmed. A round from before
// the grant proves nothing about it, and gives a shorter permit than it has.
func (n *Node) confirm(round []byte) {
	sent := lease.Time(binary.BigEndian.Uint64(round))
	permit := lease.Confirmed(sent, n.Lease)
	if h := n.holding; h != nil && !h.stopping && permit.TerminateAt >= h.permit.TerminateAt {
		h.permit = permit
		h.renewed = true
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

// letGo begins to give up the grant, if this node has one.
func (n *Node) letGo() {
	h := n.holding
	if h == nil || h.stopping {
		return
	}
	if !h.running {
		n.release()
		return
	}
	h.stopping = true
	n.host.Stop()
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
		n.unsaved = true
		n.election.notBefore = n.now
		n.hastenCampaign()
	}
}

// Stopped reports that the command was stopped, and all its processes have gone.
func (n *Node) Stopped(now lease.Time) { n.handle(now, n.release) }

// Exited reports that the command exited by itself, and all its processes have gone.
func (n *Node) Exited(now lease.Time, status int) {
	n.handle(now, func() {
		h := n.holding
		report := Exit{Term: h.Term, Holder: n.Self, Status: status}
		if n.Restart {
			report.Pause = nextPause(h.Pause, now-h.startedAt)
		}
		n.release()
		n.noteExit(report)
	})
}

func nextPause(last, ranFor time.Duration) time.Duration {
	if ranFor >= longestPause {
		return firstPause
	}
	return min(max(2*last, firstPause), longestPause)
}
