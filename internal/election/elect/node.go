package elect

import (
	"slices"
	"time"

	"ringcat/internal/election/ring"
)

// A Node gives any machine its patience, retries and deadline. It is as pure
// as the machine: each Send that comes out is one attempt, to be answered with
// Attempted. A peer has one attempt under way at most, which makes channels FIFO.
//
// After Done or Failure the node has ended and takes no more events.
type Node struct {
	env     *Env
	machine Machine
	inner   Effects
	peers   map[ring.ID]*peer
	pending int       // messages queued, over all peers
	gone    []ring.ID // known peers that stopped listening

	settled, decided, saved, done bool
}

type peer struct {
	queue []Send
	known bool // reached or heard from, so it has started
	pause time.Duration

	// About the attempt for queue[0]:
	trying      bool // it is under way
	last        bool // it began after settled, so its failure is final
	knownBefore bool // the peer was known when it began
	dropped     bool // its message has been withdrawn since
}

const (
	deadline Purpose = "deadline"
	retry    Purpose = "retry" // N is the peer
)

// NewNode wraps a machine that a Mode has wrapped.
func NewNode(env *Env, machine Machine) *Node {
	return &Node{env: env, machine: machine, peers: map[ring.ID]*peer{}}
}

// backlog is more messages than an election ever has waiting in one place.
func (e *Env) backlog() int { return 4*e.Size() + 1024 }

// Start begins the node's clock. The machine sleeps until Wake or a message.
func (n *Node) Start(out *Effects) {
	out.Alarms = append(out.Alarms, Alarm{Timer{Purpose: Settled}, n.env.Wait}, Alarm{Timer{Purpose: deadline}, n.env.Deadline})
}

// Wake wakes the machine.
func (n *Node) Wake(out *Effects) {
	n.machine.Wake(&n.inner)
	n.apply(out)
}

// Receive hands the machine a message.
func (n *Node) Receive(m Message, out *Effects) {
	news := m.From != ring.Nobody && !n.peer(m.From).known
	if news {
		n.peer(m.From).known = true
	}
	n.machine.Receive(m, &n.inner)
	n.apply(out)
	if news {
		n.attempt(m.From, out) // it has started: no need to sit out a pause
	}
}

// Attempted reports how the attempt under way to a peer ended.
func (n *Node) Attempted(to ring.ID, o Outcome, out *Effects) {
	p := n.peer(to)
	if !p.trying {
		return
	}
	s := p.queue[0]
	p.trying, p.known = false, p.known || o == Delivered || o == Unconfirmed
	// A peer that has exited looks like one that has not started, unless we
	// knew it to be there before this attempt began.
	if o == Unconfirmed || o == Refused && (!p.knownBefore || s.Kind.Insistent) {
		o = Unreachable
	}
	if o == Unreachable && !p.last && !p.dropped {
		p.pause = min(max(2*p.pause, n.env.Hop/128), n.env.Hop/2)
		out.Alarms = append(out.Alarms, Alarm{Timer{retry, int32(to)}, p.pause})
		return
	}
	if o == Refused && !slices.Contains(n.gone, to) {
		n.gone = append(n.gone, to)
	}
	p.queue, p.pause = p.queue[1:], 0
	n.pending--
	if !p.dropped {
		n.machine.Resolved(s, o, &n.inner)
	}
	n.apply(out)
	n.attempt(to, out)
}

// Timer fires an alarm that the node asked for.
func (n *Node) Timer(t Timer, out *Effects) {
	switch t.Purpose {
	case retry:
		n.attempt(ring.ID(t.N), out)
	case deadline:
		why := n.machine.Awaits()
		if len(n.gone) > 0 {
			why = remark("%s, which stopped listening", n.gone...)
		}
		why.Phrase = "at the deadline, still waiting for " + why.Phrase
		n.fail(&why, out)
	default:
		n.settled = n.settled || t.Purpose == Settled
		n.machine.Timer(t, &n.inner)
		n.apply(out)
	}
}

// State is the machine's.
func (n *Node) State() State { return n.machine.State() }

// Awaits says what holds the node up.
func (n *Node) Awaits() Remark {
	if deaf := n.env.Where(func(id ring.ID) bool { return n.peers[id] != nil && n.peers[id].slow() }); len(deaf) > 0 {
		return remark("%s to listen", deaf...)
	}
	return n.machine.Awaits()
}

func (p *peer) slow() bool { return len(p.queue) > 0 && (p.pause > 0 || !p.known) }

// apply carries out what the machine asked for.
func (n *Node) apply(out *Effects) {
	in := &n.inner
	defer in.Reset()
	out.Alarms = append(out.Alarms, in.Alarms...)
	out.Decision, out.Roll, out.Cut, out.Save = in.Decision, in.Roll, in.Cut, in.Save
	n.decided, n.saved, n.done = n.decided || in.Decision != nil, n.saved || in.Save != nil, n.done || in.Done
	if in.Failure != nil {
		n.fail(in.Failure, out)
		return
	}
	needless := func(s Send) bool { return s.Kind == in.Withdraw || n.decided && !s.Kind.Lasting }
	if in.Withdraw != nil || in.Decision != nil {
		n.withdraw(needless)
	}
	for _, s := range in.Sends {
		if p := n.peer(s.To); !needless(s) && len(p.queue) < n.env.backlog() {
			p.queue = append(p.queue, s)
			if n.pending++; len(p.queue) == 1 {
				n.attempt(s.To, out)
			}
		}
	}
	out.Done = n.done && n.pending == 0
}

// fail ends the node. One that has saved has succeeded whatever follows.
func (n *Node) fail(why *Remark, out *Effects) {
	if out.Done = n.saved; !n.saved {
		out.Failure = why
	}
}

func (n *Node) withdraw(needless func(Send) bool) {
	for _, p := range n.peers {
		keep := 0
		if p.trying {
			keep, p.dropped = 1, p.dropped || needless(p.queue[0])
		}
		rest := slices.DeleteFunc(p.queue[keep:], needless)
		n.pending -= len(p.queue) - keep - len(rest)
		p.queue = p.queue[:keep+len(rest)]
	}
}

func (n *Node) attempt(to ring.ID, out *Effects) {
	if p := n.peer(to); !p.trying && len(p.queue) > 0 && out.Failure == nil {
		s := p.queue[0]
		p.trying, p.dropped, p.last, p.knownBefore = true, false, n.settled || s.Once, p.known
		out.Sends = append(out.Sends, s)
	}
}

func (n *Node) peer(id ring.ID) *peer {
	if n.peers[id] == nil {
		n.peers[id] = &peer{}
	}
	return n.peers[id]
}
