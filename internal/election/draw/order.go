package draw

import (
	"fmt"
	"slices"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/trace"
)

// Lines carry no sequence number, so which send caused a receive is worked out
// here. The lanes are replayed together, and a receive waits until a send of its
// line to that node has been replayed. Whatever the traces say, the result has
// no cycle.

// A route is one line to one node, from one sender or from any.
type route struct {
	from, to int
	line     string
}

// A mailbox holds the sends of a route.
type mailbox struct {
	coming int        // not yet replayed
	unread []*message // replayed and receipted; some may have been read by the other route
	latest *message   // receipted or not
}

// A turn is a step that is yet to be replayed.
type turn struct {
	*step
	index int        // in the run
	boxes []*mailbox // two for a send, one for a receive
}

// order fills in the lanes, steps and messages.
func (d *Diagram) order(run *trace.Run) {
	queues := d.script(run)
	offstage := 0 // the lane without a trace that last took a line
	for {
		next := ready(queues, run.Ordered)
		if next == nobody {
			next = unblock(queues, offstage)
		}
		if next == nobody {
			break
		}
		t := queues[next][0]
		queues[next] = queues[next][1:]
		d.steps = append(d.steps, t.step)
		switch m := t.message; t.what {
		case trace.Send:
			d.messages = append(d.messages, m)
			t.post()
			if m.fate == arrived && !d.lanes[m.to].traced {
				offstage = m.to
			}
		case trace.Receive:
			d.pair(t, run.Ordered)
		default:
		}
	}
	for _, m := range d.messages {
		if m.fate == arrived && m.received == nil && d.lanes[m.to].traced {
			m.fate = lost
		}
	}
}

// script sorts the events into a queue for each lane.
func (d *Diagram) script(run *trace.Run) [][]turn {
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
	queues, attempts := make([][]turn, len(d.lanes)), map[[2]int]*message{}
	for i, e := range run.Events {
		self, peer := lanes[e.Node], lanes[e.Peer]
		d.lanes[self].traced = true
		t := turn{step: &step{lane: self, what: e.What, time: e.Time}, index: i}
		switch e.What {
		case trace.Send:
			t.message = &message{from: self, to: peer, kind: clip(e.Kind, 20), line: e.Line, sent: t.step, count: 1}
			attempts[[2]int{self, peer}] = t.message
			t.boxes = []*mailbox{box(route{self, peer, e.Line}), box(route{nobody, peer, e.Line})}
			for _, b := range t.boxes {
				b.coming++
			}
		case trace.Failed:
			if m := attempts[[2]int{self, peer}]; m != nil {
				m.fate = failed
			}
			continue
		case trace.Receive:
			t.message = &message{from: peer, to: self, kind: clip(e.Kind, 20), line: e.Line, received: t.step, count: 1}
			t.boxes = []*mailbox{box(route{peer, self, e.Line})}
		case trace.Become:
			if slices.Contains([]elect.State{elect.Asleep, elect.Leader, elect.Follower}, elect.State(e.State)) {
				continue // every node starts asleep, and its decision shows the other two
			}
			t.text = clip(e.State, 20)
		case trace.Decide:
			d.lanes[peer].winner = true
			if t.text = "follows " + d.lanes[peer].name; peer == self {
				t.text = leader
			}
		case trace.Cut:
			t.text = "snapshot"
		case trace.Crash:
			t.text = "crashes"
		case trace.Restart:
			t.text = "restarts"
		case trace.GiveUp:
			t.text = "gives up"
		}
		queues[self] = append(queues[self], t)
	}
	return queues
}

const leader = string(elect.Leader)

// ready picks a lane whose next step has had its cause.
func ready(queues [][]turn, ordered bool) int {
	best := nobody
	for lane, queue := range queues {
		if len(queue) == 0 {
			continue
		}
		if t := queue[0]; t.what == trace.Receive {
			if b := t.boxes[0]; !b.hasUnread() && (b.latest == nil || b.coming > 0 && !ordered) {
				continue
			}
		}
		if !ordered {
			return lane
		} else if best == nobody || queue[0].index < queues[best][0].index {
			best = lane
		}
	}
	return best
}

// unblock picks a lane when every one waits at a receive. Best is one that an
// earlier attempt explains. Next is one whose line no trace sends: it came from
// a node without a trace, likeliest from just before it in the ring.
func unblock(queues [][]turn, offstage int) int {
	for _, fits := range []func(*mailbox) bool{
		func(b *mailbox) bool { return b.latest != nil },
		func(b *mailbox) bool { return b.coming == 0 },
		func(*mailbox) bool { return true },
	} {
		for i := range queues {
			if lane := (offstage + i) % len(queues); len(queues[lane]) > 0 && fits(queues[lane][0].boxes[0]) {
				return lane
			}
		}
	}
	return nobody
}

func (t turn) post() {
	for _, b := range t.boxes {
		b.coming, b.latest = b.coming-1, t.message
		if t.message.fate == arrived {
			b.unread = append(b.unread, t.message)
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

// pair joins a receive to its send. A real receipt means that the line is
// queued, so the oldest is read first. The simulator can lose a line after its
// receipt, and there the newest is the re-send that got through.
func (d *Diagram) pair(t turn, ordered bool) {
	b := t.boxes[0]
	cause := b.latest
	if b.hasUnread() {
		if cause = b.unread[0]; ordered {
			cause = b.unread[len(b.unread)-1]
		}
	}
	switch {
	case cause == nil:
		if b.coming > 0 && d.Notes == nil {
			d.Notes = []string{fmt.Sprintf("%s receives %q before it can have been sent: are the traces of one run?",
				d.lanes[t.lane].name, d.wording(t.message))}
		}
	case cause.received != nil:
		t.message.from, t.message.sent, t.message.fate = cause.from, cause.sent, duplicate
	default:
		t.message, cause.received, cause.fate = cause, t.step, arrived
		return
	}
	d.messages = append(d.messages, t.message)
}
