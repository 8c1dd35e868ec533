package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ringcat/internal/failover/lease"
)

// A machine is a host, with a clock and a disk that outlast its node.
type machine struct {
	*world
	name    string
	skew    float64 // from -1 to 1, as a share of the world's drift
	origin  lease.Time
	disk    *State   // nil if there is no state file
	file    []Member // its nodes file
	words   string   // its command
	key     string   // or its version: nodes talk only if theirs are the same
	witness bool
	unable  bool // the command cannot be started here

	node      *Node // nil while the node is not running
	alarm     lease.Time
	inbox     []func(*Node) // the events that wait while it is paused or busy
	paused    bool
	busyUntil time.Duration // it is saving until then
	command   *command
	diskFull  bool
	dieInSave bool
	retired   bool // it never boots again

	saves     int
	lines     int
	announced []Grant
	noted     []Event
	status    int
	err       error
	onDone    func()
}

// A command is a process tree, and the guard that keeps its time.
type command struct {
	owner    *Node
	host     *machine
	term     uint64
	permit   lease.Permit
	at       time.Duration // when it started
	goneAt   time.Duration
	draining bool // it has been asked to end
	dying    bool // its lease has ended
}

func (c *command) String() string {
	return fmt.Sprintf("%s at %v in term %d", c.host.name, c.at, c.term)
}

func (m *machine) log(format string, args ...any) {
	if m.trace != nil {
		m.trace("%v: %s %s", m.now, m.name, fmt.Sprintf(format, args...))
	}
}

func (m *machine) rate() float64 { return 1 + m.skew*m.drift }

func (m *machine) clock() lease.Time { return m.origin + time.Duration(float64(m.now)*m.rate()) }

// trueTime is when this machine's clock has a reading.
func (m *machine) trueTime(reading lease.Time) time.Duration {
	return time.Duration(float64(reading-m.origin) / m.rate())
}

// when schedules something for a reading of this machine's clock.
func (m *machine) when(t lease.Time, do func()) {
	m.after(max(0, time.Duration(float64(t-m.clock())/m.rate())+2), do)
}

func (s State) clone() *State {
	s.Met = slices.Clone(s.Met)
	s.Log = slices.Clone(s.Log)
	return &s
}

func (m *machine) isListed() bool {
	_, listed := memberNamed(m.nodes, m.name)
	return listed
}

// disturbFor leaves out a node that has been removed, since that must disturb nobody.
func (m *machine) disturbFor(length time.Duration) {
	if m.changing || m.isListed() {
		m.world.disturbFor(length)
	}
}

func (m *machine) boot() {
	if m.node != nil || m.retired {
		return
	}
	m.log("boots")
	m.disturbFor(0)
	if m.disk == nil {
		m.disk = NewState(m.name, m.file, 1+m.random.Uint64N(MaxSerial))
	}
	config := Config{Self: m.name, Nodes: m.file, Command: m.words, Lease: m.lease, Every: m.every, Restart: m.restart, Random: m.random}
	m.alarm = Never
	m.announced = nil
	m.noted = nil
	h := &simulatedHost{machine: m}
	m.node = New(config, m.disk.clone(), h, m.clock())
	h.owner = m.node
	m.tell(m.node, m.tick)
}

func (m *machine) tick(n *Node) { n.Tick(m.clock()) }

// tell gives a node an event, unless that node has ended. Events keep their order.
func (m *machine) tell(n *Node, event func(*Node)) {
	switch {
	case n == nil || n != m.node:
	case m.paused || m.now < m.busyUntil || len(m.inbox) > 0:
		m.inbox = append(m.inbox, event)
	default:
		m.handle(event)
	}
}

func (m *machine) emptyInbox() {
	for len(m.inbox) > 0 && !m.paused && m.now >= m.busyUntil {
		event := m.inbox[0]
		m.inbox = m.inbox[1:]
		m.handle(event)
	}
}

func (m *machine) handle(event func(*Node)) {
	n := m.node
	roster := n.state.Applied.Roster
	event(n)
	if n != m.node {
		return
	}
	if n.Done() {
		m.end()
		return
	}
	if n.leadership != nil && n.state.Applied.Roster != roster {
		m.checkMemories()
	}
	if next := n.Next(); next < m.alarm {
		m.alarm = next
		m.when(next, func() {
			if n == m.node && m.alarm == next {
				m.alarm = Never
				m.tell(n, m.tick)
			}
		})
	}
}

func (m *machine) end() {
	m.status, m.err = m.node.Result()
	m.log("ends: %d, %v", m.status, m.err)
	excused := m.err == nil || m.err == ErrLeft || m.err == errDiskFull || (m.err == ErrRemoved && !m.isListed())
	if !excused && !m.statesLost {
		m.breaks(fmt.Errorf("%s failed: %w", m.name, m.err))
	}
	if m.command != nil && m.command.owner == m.node {
		m.breaks(errors.New(m.name + " ended before its command"))
	}
	m.killNode()
	if m.onDone != nil {
		m.onDone()
	}
}

// killNode leaves the guard to stop the command.
func (m *machine) killNode() {
	m.disturbFor(0)
	m.node = nil
	m.paused = false
	m.inbox = nil
	m.dieInSave = false
	m.terminate(m.command)
}

func (m *machine) crash() {
	m.log("crashes")
	m.remove(m.command, nil)
	m.killNode()
}

func (m *machine) leave() { m.tell(m.node, func(n *Node) { n.Leave(m.clock()) }) }

func (m *machine) failCheck() { m.tell(m.node, func(n *Node) { n.CheckFailed(m.clock()) }) }

func (m *machine) resume() {
	m.paused = false
	m.emptyInbox()
}

// terminate is the guard's TERM. Half of all commands ignore it, and KILL takes
// as long to work as it may.
func (m *machine) terminate(c *command) {
	if c == nil || c.dying {
		return
	}
	m.log("sends its command TERM")
	c.dying = true
	if m.chance(0.5) {
		m.after(time.Millisecond, func() { m.stopped(c) })
		return
	}
	killTakes := time.Duration(killLatency * float64(c.owner.Lease))
	m.when(min(c.permit.KillAt, m.clock()+c.permit.Grace()), func() { m.after(killTakes, func() { m.stopped(c) }) })
}

func (m *machine) stopped(c *command) { m.remove(c, func(n *Node) { n.Stopped(m.clock()) }) }

func (m *machine) exitCommand(status int) {
	if c := m.command; c != nil && !c.dying && !c.draining {
		m.remove(c, func(n *Node) { n.Exited(m.clock(), status) })
	}
}

// remove ends a command, and reports that unless the host has crashed.
func (m *machine) remove(c *command, report func(*Node)) {
	if c == nil || m.command != c {
		return
	}
	m.log("has no command now")
	m.command = nil
	c.goneAt = m.now
	if report != nil && c.owner == m.node {
		m.permitted = 0 // the node will tell its peers
		m.tell(c.owner, report)
	}
}
