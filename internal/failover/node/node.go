// Package node decides which host runs the command. It is a state machine: the
// caller supplies the time and the events, and a Host carries out the effects.
//
// Raft elects a leader and keeps a log of grants and rosters. A grant lets its
// leader start the command once, under a term that is greater than any before.
// Package lease says when a grant may be made and how long the command may then
// run. A roster says who the members are.
package node

import (
	"errors"
	"fmt"
	"math"

	"go.etcd.io/raft/v3"

	"ringcat/internal/failover/lease"
)

// Never and longAgo are later and earlier than every reading of a clock.
const (
	Never   lease.Time = math.MaxInt64
	longAgo lease.Time = math.MinInt64 / 2
)

// A Node is one member of the cluster. After each event the caller must check
// Done, and arrange to call Tick at the time that Next gives.
type Node struct {
	Config
	host  Host
	state *State
	raft  *raft.RawNode // nil while the node waits to be admitted

	self    *peer
	members []*peer // the best first, with this node
	others  []*peer // the members but this node
	peers   []*peer // every other node that this one talks to, member or not
	ranking uint64  // a digest of the order of the members

	now, started lease.Time
	next         lease.Time // when Tick is due
	saveBy       lease.Time // when the state must be saved, or Never if it has been

	memory lease.Memory

	election   election
	leadership *leadership // nil unless this node is Raft's leader
	holding    *holding    // nil unless this node has a grant that is still in use
	requests   []*request  // this host's own, until they are answered
	wait       Wait
	leaderDue  lease.Time // until then, a lack of a leader keeps the wait's last reason

	lastTerm  uint64     // the greatest term that any node is known to have used
	newest    Grant      // the newest grant that is known to be in force
	announced uint64     // the term of the last announcement
	handover  Handover   // the last one that was planned
	runEnded  lease.Time // when the state's LastRun ended

	ending
}

// New starts a node from its saved state. The caller's first call must be Tick.
func New(config Config, state *State, host Host, now lease.Time) *Node {
	n := &Node{
		Config:   config,
		host:     host,
		state:    state,
		self:     newPeer(config.Self),
		now:      now,
		started:  now,
		next:     now,
		saveBy:   Never,
		lastTerm: max(config.LastTerm, state.lastGrant().Term),
		ending:   ending{leaveBy: Never, removedAt: Never},
	}
	n.memory.Saw(now)
	n.readNodes()
	if state.ID != 0 {
		n.restartRaft()
		n.planFirstCampaign()
	}
	n.recallRun()
	n.tellEveryone()
	return n
}

// Next is when Tick must be called, if no other event comes first.
func (n *Node) Next() lease.Time { return n.next }

// Tick lets the node act on the passing of time.
func (n *Node) Tick(now lease.Time) { n.handle(now, func() {}) }

// handle applies one event, and then does whatever has become due.
func (n *Node) handle(now lease.Time, event func()) {
	if n.done {
		return
	}
	n.now = now
	n.next = Never
	n.recoverPanic(func() {
		event()
		n.watchPermit()
		n.watchRemoval()
		n.pursueRequests()
		n.runRaft()
	})
	n.considerEnding()
	if n.done {
		return
	}
	if n.reached(n.saveBy) {
		n.save()
	}
	n.passOnPermit()
	n.sendLines()
	n.announce()
	n.updateWait()
}

// ErrInconsistent means that this node has been told something that cannot be
// true if it has kept its state.
var ErrInconsistent = errors.New("this node's state does not fit the other nodes'")

// recoverPanic turns the library's way of refusing impossible input into a
// failure, so that the node still stops its command and says why.
func (n *Node) recoverPanic(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			n.fail(fmt.Errorf("%w: %v", ErrInconsistent, cause))
		}
	}()
	work()
}

// reached reports whether a time has come. If not, it asks for a Tick then.
func (n *Node) reached(t lease.Time) bool {
	if n.now >= t {
		return true
	}
	n.wakeAt(t)
	return false
}

func (n *Node) wakeAt(t lease.Time) { n.next = min(n.next, t) }

// mustSave marks a change that has to be on disk before anything depends on it.
func (n *Node) mustSave() { n.saveBy = longAgo }

// saveSoon marks a change that can wait to share a write with the next one.
func (n *Node) saveSoon() { n.saveBy = min(n.saveBy, n.now+savePause) }

// save makes the state durable, if it has changed.
func (n *Node) save() {
	if n.saveBy == Never {
		return
	}
	n.saveBy = Never
	n.state.Saves++
	if err := n.host.Save(n.state); err != nil {
		n.state.Saves--
		n.fail(err)
	}
}

func (n *Node) announce() {
	if n.newest.Term > n.announced {
		n.announced = n.newest.Term
		n.host.Announce(n.newest)
	}
}

// learnOf records a grant that is, or has just been, in force. The log alone
// cannot show that, because it also holds the grants of earlier runs.
func (n *Node) learnOf(grant Grant) {
	if grant.Term > n.newest.Term {
		n.newest = grant
		n.election.resultWait = 0
	}
}
