package sim

import (
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/trace"
)

// network is the world that ringctl node lives in: a node listens only from its
// start to its end, and each send is an attempt that gets a receipt or fails.
type network struct {
	*world
	hosts []host
}

// A host is what outlasts a node's restart.
type host struct {
	process  *elect.Process // nil until started
	note     *elect.Message // what a process leaves for the next, until it finishes
	noteEnds Time           // the deadline of the process that left it
	started  Time
	steps    int // of all its processes
}

func runNetwork(w *world) {
	n := &network{w, make([]host, w.size())}
	for _, id := range w.Absent {
		w.end(id, Absent)
	}
	for _, crash := range w.Crashes {
		if crash.Step == 0 {
			w.after(crash.At, func() { n.crash(crash.Node) })
		}
	}
	starts := make([]Time, w.size())
	for _, late := range w.Late {
		starts[late.Node] = late.At
	}
	for id, at := range starts {
		w.after(at, func() { n.startFirst(cluster.ID(id)) })
	}
	for _, hang := range w.Hangs {
		w.after(hang.At, func() { n.hang(hang.Node) })
	}
	for _, restart := range w.Restarts {
		w.after(restart.At, func() { n.restart(restart.Node) })
	}
	var e event
	for w.next(&e) {
		e.action()
	}
}

func (n *network) listens(id cluster.ID) bool {
	return n.hosts[id].process != nil && n.Fates[id].End == Waiting
}

// runs reports whether a process is still the live one of its node.
func (n *network) runs(id cluster.ID, process *elect.Process) bool {
	return n.listens(id) && n.hosts[id].process == process
}

func (n *network) awaitsFirstStart(id cluster.ID) bool {
	return n.hosts[id].process == nil && n.Fates[id].End == Waiting
}

func (n *network) startFirst(id cluster.ID) {
	if n.awaitsFirstStart(id) {
		n.start(id)
	}
}

func (n *network) start(id cluster.ID) {
	h := &n.hosts[id]
	h.process = elect.NewProcess(n.Algorithm, n.Mode, n.env, id)
	h.started = n.now
	h.process.Start(h.note, &n.out)
	n.step(id)
}

func (n *network) crash(id cluster.ID) {
	switch n.Fates[id].End {
	case Waiting:
		n.stop(id, Crashed)
	case Hung:
		n.Fates[id].End = Crashed // it takes no more calls
	default: // it has ended already, or never starts
	}
}

// hang is a crash after which the host still takes calls.
func (n *network) hang(id cluster.ID) {
	if n.listens(id) {
		n.stop(id, Hung)
	}
}

func (n *network) stop(id cluster.ID, how End) {
	n.end(id, how)
	event := Event{Node: id, What: trace.Crash, Peer: cluster.Nobody}
	if how == Hung {
		event.State = trace.Hung
	}
	n.tell(event)
}

// restart kills a node if it still runs, and starts it again.
func (n *network) restart(id cluster.ID) {
	moment := Moment{Node: id, At: n.now}
	if reason := n.whyNoRestart(id); reason != "" {
		n.Skipped = append(n.Skipped, SkippedRestart{moment, reason})
		return
	}
	n.crash(id)
	n.Fates[id].End = Waiting
	n.Restarted = append(n.Restarted, moment)
	if n.Fates[id].Coordinator != cluster.Nobody {
		n.restartedLate = true
	}
	n.tell(Event{Node: id, What: trace.Restart, Peer: cluster.Nobody})
	if n.states != nil {
		n.states[id] = elect.Asleep
	}
	n.start(id)
}

// whyNoRestart is empty if the node can be restarted. To start one that has
// finished or given up, or whose note has expired, would be to begin the next run.
func (n *network) whyNoRestart(id cluster.ID) string {
	fate := n.Fates[id]
	switch {
	case fate.End == Finished:
		return "it had finished"
	case n.hosts[id].note != nil && n.now > n.hosts[id].noteEnds:
		return "its deadline had passed"
	case fate.End == GaveUp:
		return "it had given up"
	case fate.End == Absent || n.awaitsFirstStart(id):
		return "it had not started"
	default:
		return ""
	}
}

// step applies the effects of an event that counts towards a crash.
func (n *network) step(id cluster.ID) {
	n.hosts[id].steps++
	crashNow := Crash{Moment: Moment{Node: id}, Step: n.hosts[id].steps}
	if !slices.Contains(n.Crashes, crashNow) {
		n.apply(id)
		return
	}
	n.out.Sends = nil
	n.out.Done = false
	n.apply(id)
	n.crash(id)
}

func (n *network) apply(id cluster.ID) {
	process := n.hosts[id].process
	n.record(id, process)
	if note := n.out.Note; note != nil {
		h := &n.hosts[id]
		h.note = &note.Message
		h.noteEnds = h.started + n.env.Deadline
	}
	for _, s := range n.out.Sends {
		n.countAttempt()
		delay := pick(n.span, n.random)
		n.after(delay, func() { n.reach(process, s, n.env.Hop-delay) })
	}
	for _, alarm := range n.out.Alarms {
		n.after(alarm.After, func() {
			if n.runs(id, process) {
				process.Timer(alarm.Timer, &n.out)
				n.apply(id)
			}
		})
	}
	n.out.Reset()
}

// reach ends the outward trip of an attempt, which times out after timeLeft.
// The answer takes time too, so the line's effects can overtake its receipt.
func (n *network) reach(sender *elect.Process, s elect.Send, timeLeft Time) {
	outcome, answered := n.call(s)
	if answered {
		timeLeft = pick(Span{To: timeLeft}, n.random)
	}
	n.after(timeLeft, func() { n.answer(sender, s, outcome) })
}

// call offers a message to its receiver. If the call is not answered, the sender
// learns its outcome only when it times out.
func (n *network) call(s elect.Send) (outcome elect.Outcome, answered bool) {
	switch {
	case n.cutOff(s.From, s.To):
		return elect.Unreachable, false
	case n.Fates[s.To].End == Hung:
		if s.Kind.Arrived(elect.Unconfirmed) {
			n.count(&s.Message)
			n.lostLineToHang = true
		}
		return elect.Unconfirmed, false
	case !n.listens(s.To):
		return elect.Refused, true
	case n.chance(n.Loss):
		n.count(&s.Message)
		return elect.Delivered, true
	}
	if !n.deliver(s) {
		return elect.Rejected, true
	}
	n.count(&s.Message)
	if n.chance(n.Duplicate) {
		n.deliverAgain(s)
	}
	if n.chance(n.LostReceipts) {
		return elect.Unreachable, false // all that the sender sees is a time-out
	}
	return elect.Delivered, true
}

func (n *network) deliverAgain(s elect.Send) {
	delay := pick(Span{To: 4 * n.env.Hop}, n.random)
	n.after(delay, func() { n.deliver(s) })
}

// deliver reports whether the receiver took the message.
func (n *network) deliver(s elect.Send) bool {
	if !n.listens(s.To) {
		return false
	}
	m := s.Message
	if m.IsLine() {
		m.From = cluster.Nobody // an E or C on the wire names no sender
	}
	n.hosts[s.To].process.Receive(m, &n.out)
	if n.out.Reject {
		n.apply(s.To)
		return false
	}
	n.arrived(&s)
	n.step(s.To)
	return true
}

func (n *network) answer(sender *elect.Process, s elect.Send, outcome elect.Outcome) {
	if !n.runs(s.From, sender) {
		return
	}
	sender.Attempted(s.To, outcome, &n.out)
	if s.Kind.Arrived(outcome) {
		n.step(s.From)
		return
	}
	n.Failed++
	n.tell(Event{Node: s.From, What: trace.Failed, Peer: s.To})
	n.apply(s.From)
}

func (n *network) chance(p float64) bool { return p > 0 && n.random.Float64() < p }

func (n *network) cutOff(a, b cluster.ID) bool {
	for _, p := range n.Partitions {
		if p.Covers(n.now) && p.Separates(a, b) {
			return true
		}
	}
	return false
}
