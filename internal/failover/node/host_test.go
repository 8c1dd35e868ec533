package node

import (
	"time"

	"ringcat/internal/failover/lease"
)

// A simulatedHost is the Host of one life of a node. If the machine crashes in
// the middle of an event, the rest of that event has no effect.
type simulatedHost struct {
	*machine
	owner *Node
}

func (h *simulatedHost) dead() bool { return h.node != h.owner }

func (h *simulatedHost) Save(s *State) error {
	if h.dead() {
		return nil
	}
	if h.diskFull {
		return errDiskFull
	}
	h.saves++
	h.log("saves")
	if h.saveTime > 0 {
		h.busyUntil = max(h.busyUntil, h.now) + h.saveTime/2 + h.upTo(h.saveTime/2)
		h.disturbFor(h.busyUntil - h.now)
		h.after(h.busyUntil-h.now, h.emptyInbox)
	}
	mayBeLost := h.dieInSave || h.diskLies
	if !mayBeLost || h.chance(0.5) {
		h.disk = s.clone()
	}
	if h.dieInSave {
		h.crash()
		h.onDone()
	}
	return nil
}

// Send behaves as ringcat does, but worse: a line may also come late or twice,
// and its report may be wrong.
func (h *simulatedHost) Send(to Member, line *Line) {
	if h.dead() {
		return
	}
	if h.now < h.busyUntil {
		h.after(h.busyUntil-h.now, func() { h.transmit(to, line) })
		return
	}
	h.transmit(to, line)
}

func (h *simulatedHost) transmit(to Member, line *Line) {
	h.lines++
	const checkEvery = 8 // to check each would take a tenth of the time
	if h.lines%checkEvery == 0 && line.Check() != nil {
		h.breaks(line.Check())
	}
	if h.censor != nil {
		h.censor(line)
	}
	if h.trace != nil {
		h.log("sends %+v", *line)
	}
	report := func(reached bool) {
		delivery := Unreachable
		if reached {
			delivery = Reached
		}
		h.tell(h.owner, func(n *Node) { n.Delivered(h.clock(), to.Name, delivery) })
	}
	peer := h.named(to.Address)
	arrive := func() { peer.tell(peer.node, func(n *Node) { n.Receive(peer.clock(), line) }) }
	timeout := h.lease / 10
	if h.blocked[link{h.machine, peer}] || h.chance(h.loss) {
		h.after(timeout, func() { report(false) })
		return
	}
	if peer.node != nil && peer.key != h.key {
		h.after(latency, func() { h.tell(h.owner, func(n *Node) { n.Delivered(h.clock(), to.Name, Refused) }) })
		return
	}
	if h.chance(h.duplication) {
		h.late(arrive)
	}
	if h.delay > 0 && h.chance(0.5) {
		h.late(arrive)
		h.after(h.upTo(timeout), func() { report(h.chance(0.5)) })
		return
	}
	h.after(latency/10+h.upTo(latency), func() {
		listening := peer.node != nil
		arrive()
		report(listening)
	})
}

func (w *world) late(do func()) {
	delay := latency + w.upTo(w.delay)
	w.disturbFor(delay)
	w.after(delay, do)
}

func (h *simulatedHost) Date() time.Time { return time.Unix(1e9, 0).Add(h.now) }

func (h *simulatedHost) Announce(grant Grant) {
	if !h.dead() {
		h.announced = append(h.announced, grant)
	}
}

func (h *simulatedHost) Note(event Event) {
	if !h.dead() {
		h.log("notes: %v", event)
		h.noted = append(h.noted, event)
	}
}

func (h *simulatedHost) Answer(id uint64, answer Answer) {
	if !h.dead() {
		h.log("answers %+v", answer)
		h.checkAnswer(h.questions[id], answer)
		h.questions[id].answer = &answer
	}
}

func (h *simulatedHost) Start(term uint64, permit lease.Permit) {
	if h.dead() {
		return
	}
	h.log("starts term %d", term)
	h.checkStart(term)
	if h.unable {
		h.after(0, func() { h.tell(h.owner, func(n *Node) { n.CannotStart(h.clock(), 127) }) })
		return
	}
	h.checkPermit(permit)
	h.command = &command{owner: h.owner, host: h.machine, term: term, permit: permit, at: h.now, goneAt: Never}
	h.starts = append(h.starts, h.command)
	h.keepTime(h.command)
	h.inbox = append(h.inbox, func(n *Node) { n.Started(h.clock()) })
	h.after(0, h.emptyInbox)
}

func (m *machine) keepTime(c *command) {
	m.when(c.permit.TerminateAt, func() {
		switch {
		case m.command != c:
		case m.clock() >= c.permit.TerminateAt:
			m.terminate(c)
		default:
			m.keepTime(c)
		}
	})
}

func (h *simulatedHost) Renew(permit lease.Permit) {
	if !h.dead() && h.command != nil && !h.command.dying {
		h.checkPermit(permit)
		h.command.permit = permit
	}
}

func (h *simulatedHost) Drain() {
	c := h.command
	if h.dead() || c == nil {
		return
	}
	h.log("asks its command to end")
	c.draining = true
	takes := h.drainTime/2 + h.upTo(h.drainTime/2)
	h.disturbFor(takes)
	h.after(takes, func() { h.stopped(c) })
}

func (h *simulatedHost) Stop() {
	if !h.dead() {
		h.terminate(h.command)
	}
}
