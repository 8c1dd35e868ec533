package draw

import (
	"fmt"

	"ringcat/internal/study/trace"
)

// Unless a trace numbers its messages, which send caused a receive is worked out
// here. The lanes are replayed together, and a receive waits until a send of its
// line to that node has been replayed. Whatever the traces say, the result has
// no cycle.

// A route is one line to one node, from one sender or from any.
type route struct {
	from, to int
	line     string
	id       int
}

// A mailbox holds the sends of a route.
type mailbox struct {
	coming int        // how many are yet to be replayed
	unread []*message // replayed, with a receipt; some may have been read by the other route
	latest *message   // the last to be replayed, with or without a receipt
}

// A pending step is one that is yet to be replayed.
type pending struct {
	*step
	index int        // of its event in the run
	boxes []*mailbox // two for a send, one for a receive
}

// order fills in the lanes, steps and messages.
func (d *Diagram) order(run *trace.Run) {
	queues := d.queues(run)
	lastUntraced := 0 // the lane without a trace that last took a line
	for {
		lane := ready(queues, d.ordered)
		if lane == nobody {
			lane = unblock(queues, lastUntraced)
		}
		if lane == nobody {
			break
		}
		next := queues[lane][0]
		queues[lane] = queues[lane][1:]
		d.steps = append(d.steps, next.step)
		switch next.what {
		case trace.Send:
			m := next.message
			d.messages = append(d.messages, m)
			next.post()
			if m.fate == arrived && !d.lanes[m.to].traced {
				lastUntraced = m.to
			}
		case trace.Receive:
			d.pair(next)
		default:
		}
	}
	d.markUnmatched()
}

// markUnmatched gives a fate to the sends that no receive was paired with.
func (d *Diagram) markUnmatched() {
	for _, m := range d.messages {
		switch {
		case m.fate != arrived || m.received != nil:
		case d.watched:
			m.fate = unread
		case d.lanes[m.to].traced:
			m.fate = lost
		}
	}
}

// queues makes the lanes, and sorts the events into a queue for each.
func (d *Diagram) queues(run *trace.Run) [][]pending {
	lanes := map[string]int{"": nobody}
	for i, name := range run.Nodes {
		lanes[name] = i
		d.lanes = append(d.lanes, lane{name: d.short[name]})
	}
	boxes := map[route]*mailbox{}
	box := func(r route) *mailbox {
		if boxes[r] == nil {
			boxes[r] = &mailbox{}
		}
		return boxes[r]
	}
	queues := make([][]pending, len(d.lanes))
	attempts := map[channel]*message{} // the latest on each channel
	for i, e := range run.Events {
		if e.What == trace.Partition || e.What == trace.Heal {
			s := d.networkStep(e, lanes)
			queues[s.lane] = append(queues[s.lane], pending{step: s, index: i})
			continue
		}
		self, peer := lanes[e.Node], lanes[e.Peer]
		d.lanes[self].traced = true
		p := pending{step: &step{lane: self, what: e.What, time: e.Time, manner: d.mannerOf(e)}, index: i}
		switch e.What {
		case trace.Send:
			if peer == nobody {
				peer = self // a multicast to a group without members
			}
			p.message = newMessage(self, peer, e)
			p.message.sent = p.step
			attempts[channel{self, peer}] = p.message
			p.boxes = []*mailbox{box(route{self, peer, e.Line, e.ID}), box(route{nobody, peer, e.Line, e.ID})}
			for _, b := range p.boxes {
				b.coming++
			}
		case trace.Failed:
			attempt := attempts[channel{self, peer}]
			if attempt != nil {
				attempt.fate = failed
			}
			continue
		case trace.Receive:
			p.message = newMessage(peer, self, e)
			p.message.received = p.step
			p.boxes = []*mailbox{box(route{peer, self, e.Line, e.ID})}
		case trace.Become:
			if e.State == stateAsleep || e.State == stateLeader || e.State == stateFollower {
				continue // every node starts asleep, and its decision shows the other two
			}
		case trace.Print:
			p.line = e.Line
		case trace.Decide:
			d.lanes[peer].winner = true
		default:
		}
		queues[self] = append(queues[self], p)
	}
	return queues
}

func newMessage(from, to int, e trace.Event) *message {
	m := &message{from: from, to: to, line: e.Line, id: e.ID, group: e.Group, malformed: e.Malformed, count: 1}
	m.kind, m.hasFields = kindOf(e)
	m.isCall = e.Line == "" && e.Protocol != "udp"
	if e.What == trace.Send && (e.Fate == trace.Lost || e.Fate == trace.Unread) {
		m.fate = fate(e.Fate)
	}
	return m
}

// ready picks a lane whose next step has had its cause. In an ordered run, it
// picks the one whose step comes first in the trace.
func ready(queues [][]pending, ordered bool) int {
	best := nobody
	for lane, queue := range queues {
		if len(queue) == 0 || queue[0].awaitsSend(ordered) {
			continue
		}
		if !ordered {
			return lane
		}
		if best == nobody || queue[0].index < queues[best][0].index {
			best = lane
		}
	}
	return best
}

// awaitsSend reports whether this is a receive whose send may be yet to come.
func (p pending) awaitsSend(ordered bool) bool {
	if p.what != trace.Receive || p.boxes[0].hasUnread() {
		return false
	}
	box := p.boxes[0]
	return box.latest == nil || box.coming > 0 && !ordered
}

// unblock picks a lane when every one waits at a receive. Best is one that an
// earlier attempt explains. Next is one whose line no trace sends: it came from
// a node without a trace, likeliest from just before it in the ring.
func unblock(queues [][]pending, lastUntraced int) int {
	for _, fits := range []func(*mailbox) bool{
		func(b *mailbox) bool { return b.latest != nil },
		func(b *mailbox) bool { return b.coming == 0 },
		func(*mailbox) bool { return true },
	} {
		for i := range queues {
			lane := (lastUntraced + i) % len(queues)
			if len(queues[lane]) > 0 && fits(queues[lane][0].boxes[0]) {
				return lane
			}
		}
	}
	return nobody
}

// post puts a send in its mailboxes.
func (p pending) post() {
	for _, b := range p.boxes {
		b.coming--
		b.latest = p.message
		if p.message.fate == arrived {
			b.unread = append(b.unread, p.message)
		}
	}
}

// hasUnread also leaves an unread message at each end of the list.
func (b *mailbox) hasUnread() bool {
	for len(b.unread) > 0 && b.unread[0].received != nil {
		b.unread = b.unread[1:]
	}
	for len(b.unread) > 0 && b.unread[len(b.unread)-1].received != nil {
		b.unread = b.unread[:len(b.unread)-1]
	}
	return len(b.unread) > 0
}

// cause is the send that a receive most likely belongs to, or nil. A real
// receipt means that the line is queued, so the oldest is read first. In an
// ordered run a line can be lost after its receipt, and there the newest is the
// re-send that got through.
func (b *mailbox) cause(ordered bool) *message {
	switch {
	case !b.hasUnread():
		return b.latest
	case ordered:
		return b.unread[len(b.unread)-1]
	}
	return b.unread[0]
}

// pair joins a receive to its send, or else makes it a message of its own.
func (d *Diagram) pair(receive pending) {
	m, box := receive.message, receive.boxes[0]
	cause := box.cause(d.ordered)
	switch {
	case cause == nil:
		if box.coming > 0 && d.Notes == nil {
			d.Notes = []string{fmt.Sprintf("%s receives %q before it can have been sent: are the traces of one run?",
				d.lanes[m.to].name, d.wording(m))}
		}
		d.messages = append(d.messages, m)
	case cause.received != nil:
		m.from = cause.from
		m.sent = cause.sent
		m.fate = duplicate
		d.messages = append(d.messages, m)
	default:
		cause.received = receive.step
		cause.fate = arrived
		cause.malformed = cause.malformed || m.malformed
		receive.message = cause
	}
}
