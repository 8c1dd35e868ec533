package elect

import (
	"slices"
	"time"

	"ringcat/internal/cluster"
)

// maxAttempts bounds a node's calls under way. Without it, each node of a large
// bully election would call all the others at once.
const maxAttempts = 8

// retry is the timer that ends a pause between attempts. Its N is the peer.
const retry Purpose = "retry"

// An outbox holds a Process's messages until they are delivered or given up. A
// peer has one attempt under way at most, which makes each channel FIFO.
type outbox struct {
	env      *Env
	self     cluster.ID
	settled  bool
	peers    map[cluster.ID]*peer
	ready    []cluster.ID // peers that wait for their turn to be called
	attempts int          // under way
	queued   int          // messages, over all peers
	gone     []cluster.ID // known peers that stopped listening
}

type peer struct {
	queue   []Send
	known   bool    // it has been reached or heard from, so it has started
	ready   bool    // it is in outbox.ready
	failure Outcome // of the last attempt, or Delivered if there is none to tell
	pause   time.Duration
	attempt *attempt // for queue[0], or nil
}

type attempt struct {
	final     bool // it began after settled, so the sender's patience ends with it
	known     bool // the peer was known when it began
	withdrawn bool // its message has been withdrawn since
}

// backlog is more messages than an election ever has waiting in one place.
func (e *Env) backlog() int { return 4*e.Size() + 1024 }

func (o *outbox) peer(id cluster.ID) *peer {
	if o.peers[id] == nil {
		o.peers[id] = &peer{}
	}
	return o.peers[id]
}

func (o *outbox) enqueue(sends []Send) {
	broadcast := len(sends) > maxAttempts
	if broadcast {
		// Each node starts with those after it in the file, so that the first
		// calls of a large election do not all go to the same few nodes.
		distance := func(s Send) int { return (int(s.To-o.self) + o.env.Size()) % o.env.Size() }
		slices.SortStableFunc(sends, func(a, b Send) int { return distance(a) - distance(b) })
	}
	waiting := len(o.ready)
	for _, s := range sends {
		p := o.peer(s.To)
		if len(p.queue) >= o.env.backlog() {
			continue
		}
		p.queue = append(p.queue, s)
		o.queued++
		if len(p.queue) == 1 {
			o.schedule(s.To)
		}
	}
	// An answer goes ahead of a broadcast that is waiting for room: in bully,
	// an OK is what stops its receiver's own broadcast.
	if !broadcast && waiting > maxAttempts && len(o.ready) > waiting {
		o.ready = slices.Concat(o.ready[waiting:], o.ready[:waiting])
	}
}

// heardFrom notes that a peer has started, so there is no need to sit out a pause.
func (o *outbox) heardFrom(id cluster.ID) {
	p := o.peer(id)
	if !p.known {
		p.known = true
		p.failure = Delivered
		o.schedule(id)
	}
}

// schedule puts a peer in line for an attempt, if it needs one.
func (o *outbox) schedule(id cluster.ID) {
	p := o.peer(id)
	if len(p.queue) > 0 && p.attempt == nil && !p.ready {
		p.ready = true
		o.ready = append(o.ready, id)
	}
}

func (o *outbox) beginAttempts(out *Effects) {
	for len(o.ready) > 0 && o.attempts < maxAttempts {
		p := o.peers[o.ready[0]]
		o.ready = o.ready[1:]
		p.ready = false
		if len(p.queue) == 0 {
			continue // its messages were withdrawn while it waited
		}
		s := p.queue[0]
		p.attempt = &attempt{final: o.settled || s.Once, known: p.known}
		o.attempts++
		out.Sends = append(out.Sends, s)
	}
}

// endAttempt either plans another attempt, or ends the send. It reports whether
// the machine must be told the result.
func (o *outbox) endAttempt(to cluster.ID, outcome Outcome, out *Effects) (s Send, result Outcome, resolved bool) {
	p := o.peer(to)
	a := p.attempt
	if a == nil {
		return s, result, false
	}
	p.attempt = nil
	o.attempts--
	if outcome == Delivered || outcome == Unconfirmed {
		p.known = true
	}

	s = p.queue[0]
	result, again := a.judge(s, outcome)
	if again && !a.withdrawn {
		p.failure = outcome
		p.pause = min(max(2*p.pause, o.env.Hop/128), o.env.Hop/2)
		out.Alarms = append(out.Alarms, Alarm{Timer{retry, int32(to)}, p.pause})
		return s, result, false
	}
	if result == Refused && !slices.Contains(o.gone, to) {
		o.gone = append(o.gone, to)
	}
	p.queue = p.queue[1:]
	p.failure = Delivered
	p.pause = 0
	o.queued--
	o.schedule(to)
	return s, result, !a.withdrawn
}

// judge says what an attempt's outcome means to a machine, and whether to try again.
func (a *attempt) judge(s Send, outcome Outcome) (result Outcome, again bool) {
	// A peer that has exited looks like one that has not started, unless it was
	// known to be there before this attempt began.
	mayHaveEnded := a.known && !s.Kind.RetryIfRefused && !s.AwaitRestart
	switch {
	case s.Kind.Arrived(outcome):
		return Delivered, false
	case outcome == Refused && mayHaveEnded:
		return Refused, false
	case outcome == Rejected && mayHaveEnded && !s.Once:
		return Unreachable, true // it is likely about to end, which the next attempt will show
	default:
		return Unreachable, !a.final
	}
}

// withdraw drops queued messages. One whose attempt is under way stays until that ends.
func (o *outbox) withdraw(needless func(Send) bool) {
	for _, p := range o.peers {
		underWay := 0
		if p.attempt != nil {
			underWay = 1
			p.attempt.withdrawn = p.attempt.withdrawn || needless(p.queue[0])
		}
		kept := underWay + len(slices.DeleteFunc(p.queue[underWay:], needless))
		o.queued -= len(p.queue) - kept
		p.queue = p.queue[:kept]
	}
}

// obstacle names the peers that messages are stuck at. Only those that no call
// has reached are said not to listen.
func (o *outbox) obstacle() (why Explanation, stuck bool) {
	failing := func(outcomes ...Outcome) []cluster.ID {
		return o.env.Where(func(id cluster.ID) bool {
			p := o.peers[id]
			return p != nil && len(p.queue) > 0 && slices.Contains(outcomes, p.failure)
		})
	}
	if deaf := failing(Refused, Unreachable); len(deaf) > 0 {
		return explain("%s to listen", deaf...), true
	}
	if unwilling := failing(Rejected, Unconfirmed); len(unwilling) > 0 {
		return explain("%s to take a line", unwilling...), true
	}
	untried := o.env.Where(func(id cluster.ID) bool {
		p := o.peers[id]
		return p != nil && p.attempt != nil && !p.known
	})
	return explain("%s to answer", untried...), len(untried) > 0
}
