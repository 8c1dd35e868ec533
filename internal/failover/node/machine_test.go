package node

import (
	"fmt"
	"slices"
	"time"

	"ringcat/internal/failover/lease"
)

// A machine is a host, with a clock and a disk that outlast its node.
type machine struct {
	*world
	id     ID
	rate   float64
	origin lease.Time
	disk   State

	node      *Node // nil while the node is not running
	alarm     lease.Time
	paused    bool
	held      []func(*Node) // the events that came during the pause
	busyUntil time.Duration // it is saving until then
	command   *command
	diskFull  bool
	dieInSave bool
	retired   bool // it never boots again

	announced []uint64
	status    int
	err       error
	onDone    func()
}

// A command is a process tree, and the guard that keeps its time.
type command struct {
	owner  *Node
	permit lease.Permit
	dying  bool
}

func (m *machine) clock() lease.Time { return m.origin + time.Duration(float64(m.now)*m.rate) }

// trueTime is when this machine's clock has a reading.
func (m *machine) trueTime(reading lease.Time) time.Duration {
	return time.Duration(float64(reading-m.origin) / m.rate)
}

// when schedules something for a reading of this machine's clock.
func (m *machine) when(t lease.Time, do func()) {
	m.after(max(0, time.Duration(float64(t-m.clock())/m.rate)+2), do)
}

func (s State) clone() *State {
	s.Serials = slices.Clone(s.Serials)
	s.Log = slices.Clone(s.Log)
	return &s
}

func (m *machine) boot() {
	if m.node != nil || m.retired {
		return
	}
	m.log("boots", m.id)
	m.disturbed = max(m.disturbed, m.now)
	config := Config{Self: m.id, Ranking: m.ranking, Lease: m.lease, Restart: m.restart, Random: m.random}
	h := &simulatedHost{machine: m}
	m.node = New(config, m.disk.clone(), h, m.clock())
	h.owner = m.node
	if m.noWait {
		m.node.expiry = func(*lease.Witness, time.Duration) lease.Time { return 0 }
	}
	m.alarm = Never
	m.announced = nil
	m.tell(m.node, func(n *Node) { n.Tick(m.clock()) })
}

// tell gives a node an event, unless that node has ended.
func (m *machine) tell(n *Node, event func(*Node)) {
	if n == nil || n != m.node {
		return
	}
	if m.paused {
		m.held = append(m.held, event)
		return
	}
	if m.now < m.busyUntil {
		m.after(m.busyUntil-m.now, func() { m.tell(n, event) })
		return
	}
	event(n)
	if n != m.node {
		return
	}
	if n.Done() {
		m.end()
		return
	}
	if next := n.Next(); next < m.alarm {
		m.alarm = next
		m.when(next, func() {
			if n == m.node && m.alarm == next {
				m.alarm = Never
				m.tell(n, func(n *Node) { n.Tick(m.clock()) })
			}
		})
	}
}

func (m *machine) end() {
	m.log("ends", m.id)
	m.status, m.err = m.node.Result()
	if m.err != nil && m.err != ErrLeft && m.err != errDiskFull && !m.statesLost {
		m.breaks(fmt.Errorf("node %d failed: %w", m.id, m.err))
	}
	if m.command != nil && m.command.owner == m.node {
		m.breaks(fmt.Errorf("node %d ended before its command", m.id))
	}
	m.killNode()
	if m.onDone != nil {
		m.onDone()
	}
}

// killNode leaves the guard to stop the command.
func (m *machine) killNode() {
	m.disturbed = max(m.disturbed, m.now)
	m.node = nil
	m.paused = false
	m.held = nil
	m.dieInSave = false
	m.terminate(m.command)
}

func (m *machine) crash() {
	m.log("crashes", m.id)
	m.command = nil
	m.killNode()
}

func (m *machine) leave() { m.tell(m.node, func(n *Node) { n.Leave(m.clock()) }) }

func (m *machine) resume() {
	held := m.held
	m.paused = false
	m.held = nil
	for _, event := range held {
		m.tell(m.node, event)
	}
}

// terminate is the guard's TERM. Half of all commands ignore it, and KILL takes
// as long to work as it may.
func (m *machine) terminate(c *command) {
	if c == nil || c.dying {
		return
	}
	m.log("its command gets TERM", m.id)
	c.dying = true
	gone := func() { m.remove(c, func(n *Node) { n.Stopped(m.clock()) }) }
	if m.chance(0.5) {
		m.after(time.Millisecond, gone)
		return
	}
	killTakes := time.Duration(killLatency * float64(c.owner.Lease))
	m.when(min(c.permit.KillAt, m.clock()+c.permit.Grace()), func() { m.after(killTakes, gone) })
}

func (m *machine) exitCommand(status int) {
	if c := m.command; c != nil && !c.dying {
		m.remove(c, func(n *Node) { n.Exited(m.clock(), status) })
	}
}

func (m *machine) remove(c *command, report func(*Node)) {
	if m.command == c {
		m.log("its command is gone", m.id)
		m.command = nil
		if c.owner == m.node {
			m.permitted = 0 // the node will tell its peers
		}
		m.tell(c.owner, report)
	}
}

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
	if h.saveTime > 0 {
		h.busyUntil = max(h.busyUntil, h.now) + h.saveTime/2 + h.upTo(h.saveTime/2)
		h.disturbed = max(h.disturbed, h.busyUntil)
	}
	if !h.dieInSave || h.chance(0.5) {
		h.disk = *s.clone()
	}
	if h.dieInSave {
		h.crash()
		h.onDone()
	}
	return nil
}

// Send behaves as ringcat does, but worse: a line may also come late or twice,
// and its report may be wrong.
func (h *simulatedHost) Send(to ID, line *Line) {
	if h.dead() {
		return
	}
	if h.now < h.busyUntil {
		h.after(h.busyUntil-h.now, func() { h.Send(to, line) })
		return
	}
	if err := line.Check(to, len(h.machines)); err != nil {
		h.breaks(err)
	}
	if h.trace != nil {
		h.log(fmt.Sprintf("sends to %d: %+v", to, *line), h.id)
	}
	report := func(reached bool) {
		h.tell(h.owner, func(n *Node) { n.Delivered(h.clock(), to, reached) })
	}
	peer := h.machines[to]
	arrive := func() {
		peer.tell(peer.node, func(n *Node) {
			if err := n.Receive(peer.clock(), line); err != nil && !h.statesLost {
				h.breaks(err)
			}
		})
	}
	timeout := h.lease / 10
	if h.blocked[h.id][to] || h.chance(h.loss) {
		h.after(timeout, func() { report(false) })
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
	w.disturbed = max(w.disturbed, w.now+delay)
	w.after(delay, do)
}

func (h *simulatedHost) Announce(_ ID, term uint64) {
	if !h.dead() {
		h.announced = append(h.announced, term)
	}
}

func (h *simulatedHost) Start(term uint64, permit lease.Permit) {
	if h.dead() {
		return
	}
	h.log(fmt.Sprint("starts term ", term), h.id)
	h.checkStart(term)
	h.checkPermit(permit)
	h.starts = append(h.starts, start{h.now, h.id, term})
	h.command = &command{owner: h.owner, permit: permit}
	h.keepTime(h.command)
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

func (h *simulatedHost) Stop() {
	if !h.dead() {
		h.terminate(h.command)
	}
}
