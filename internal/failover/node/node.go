// Package node decides which host runs the command. It is a state machine: the
// caller supplies the time and the events, and a Host carries out the effects.
//
// Raft elects a leader and keeps a log of grants. A grant lets its leader start
// the command once, under a term that is greater than any before. Package lease
// says when a grant may be made and how long the command may then run.
package node

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"go.etcd.io/raft/v3"

	"ringcat/internal/failover/lease"
)

// MaxNodes is the largest cluster.
const MaxNodes = 31

// An ID is a node's place in the sorted list of names, from 0. So the order of
// the nodes file and its priorities can change without harm to the state.
type ID int

// Nobody stands where there is no node.
const Nobody ID = -1

// Never and longAgo are later and earlier than every reading of a clock.
const (
	Never   lease.Time = math.MaxInt64
	longAgo lease.Time = math.MinInt64 / 2
)

// Config is what a node must know before it starts.
type Config struct {
	Self    ID
	Ranking []ID // every node, the best first
	Lease   time.Duration
	Restart bool       // start the command again when it exits
	Random  *rand.Rand // spreads out the retries of an election

	// LastTerm is a term that is known to have been used, or 0. It keeps the
	// terms growing after the state files have been removed.
	LastTerm uint64
}

// A Host carries out a node's effects. No method may call the node back.
type Host interface {
	// Save returns once the state would survive a power cut.
	Save(*State) error
	// Send tries once to deliver a line. The host must then call Delivered,
	// and until it does the node sends nothing more to that peer.
	Send(to ID, line *Line)
	// Announce reports that a node has been granted a term.
	Announce(holder ID, term uint64)
	// Start runs the command for as long as the permit allows. When all of its
	// processes have gone, the host must call Stopped or Exited.
	Start(term uint64, permit lease.Permit)
	// Renew replaces the permit. It cannot save a command that has had TERM.
	Renew(lease.Permit)
	// Stop ends the command now.
	Stop()
}

// A Node is one member of the cluster. After each event the caller must check
// Done, and arrange to call Tick at the time that Next gives.
type Node struct {
	Config
	host  Host
	state *State
	raft  *raft.RawNode
	peers []peer // by ID, this node included

	now, started lease.Time
	next         lease.Time // when Tick is due
	unsaved      bool       // the state has a change that must be saved before the next line

	witness lease.Witness
	// expiry is Witness.Expiry, except in the test that removes the wait.
	expiry func(*lease.Witness, time.Duration) lease.Time

	election   election
	leadership *leadership // nil unless this node is Raft's leader
	holding    *holding    // nil unless this node has a grant that is still in use

	lastTerm       uint64     // the greatest term that any node is known to have used
	stoppedAtStart uint64     // exits up to this term belong to earlier runs
	exit           *timedExit // the latest time that the command exited by itself
	newest         Grant      // the newest grant that is known to be in force
	announced      uint64     // the term of the last announcement

	leaving   bool
	leaveBy   lease.Time
	withdrawn bool // the node takes no more part in Raft
	done      bool
	failure   error
}

// New starts a node from its saved state. The caller's first call must be Tick.
func New(config Config, state *State, host Host, now lease.Time) *Node {
	n := &Node{
		Config:         config,
		host:           host,
		state:          state,
		peers:          make([]peer, len(config.Ranking)),
		now:            now,
		started:        now,
		next:           now,
		expiry:         (*lease.Witness).Expiry,
		lastTerm:       max(config.LastTerm, state.lastGrant().Term),
		stoppedAtStart: state.Stopped,
		leaveBy:        Never,
	}
	n.witness.Saw(now)
	for id := range n.peers {
		n.peers[id] = peer{heard: longAgo, failed: longAgo, offeredAt: longAgo}
	}
	n.restartRaft()
	n.planFirstCampaign()
	n.tellEveryone()
	return n
}

// Next is when Tick must be called, if no other event comes first.
func (n *Node) Next() lease.Time { return n.next }

// Done reports whether the node has ended. Result then says how.
func (n *Node) Done() bool { return n.done }

// ErrLeft is the result of a node that was asked to leave.
var ErrLeft = errors.New("this node has left")

// Result is the command's exit status, or the reason that the node has none.
func (n *Node) Result() (status int, err error) {
	if n.finished() {
		return n.exit.Status, n.failure
	}
	if n.failure != nil {
		return 0, n.failure
	}
	return 0, ErrLeft
}

// Tick lets the node act on the passing of time.
func (n *Node) Tick(now lease.Time) { n.handle(now, func() {}) }

// Leave takes this node out, and lets the others carry on without a wait.
func (n *Node) Leave(now lease.Time) { n.handle(now, n.leave) }

// Leaving reports whether the node is on its way out, for any reason.
func (n *Node) Leaving() bool { return n.leaving || n.withdrawn }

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
		n.runRaft()
	})
	n.considerEnding()
	if n.done {
		return
	}
	n.save()
	n.sendLines()
	n.announce()
	n.passOnPermit()
}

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

// save makes the state durable, if it has changed.
func (n *Node) save() {
	if !n.unsaved {
		return
	}
	n.unsaved = false
	if err := n.host.Save(n.state); err != nil {
		n.fail(err)
	}
}

func (n *Node) announce() {
	if n.newest.Term > n.announced {
		n.announced = n.newest.Term
		n.host.Announce(n.newest.Holder, n.newest.Term)
	}
}

// learnOf records a grant that is, or has just been, in force. The log alone
// cannot show that, because it also holds the grants of earlier runs.
func (n *Node) learnOf(holder ID, term uint64) {
	if term > n.newest.Term {
		n.newest = Grant{Term: term, Holder: holder}
		n.election.resultWait = 0
	}
}
