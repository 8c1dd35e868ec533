package node

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"ringcat/internal/failover/lease"
)

// A world runs real nodes on simulated time, disks, networks and processes. It
// checks every start and every permit, as checks_test.go says.
type world struct {
	random   *rand.Rand
	now      time.Duration // true time
	events   eventQueue
	machines []*machine
	ranking  []ID

	lease   time.Duration
	restart bool
	noWait  bool // the sabotage: a new leader does not wait for the lease

	statesLost bool // so nodes may refuse each other

	blocked     [][]bool      // by sender and receiver
	saveTime    time.Duration // the most that a save takes
	loss        float64
	duplication float64
	delay       time.Duration // the most that a line is held up, beyond latency

	starts    []start
	permitted time.Duration // the last command may live until then, for all that its peers can know
	disturbed time.Duration // the last time that a fault was felt
	broken    error         // the first promise that was broken
	trace     func(format string, args ...any)
}

type start struct {
	at   time.Duration
	host ID
	term uint64
}

const (
	latency     = 2 * time.Millisecond // the most that a line takes on a healthy network
	killLatency = 0.06                 // leases that KILL may take to work
)

var errDiskFull = errors.New("the disk is full")

func newWorld(seed uint64, size int, length time.Duration) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), lease: length}
	for id := range ID(size) {
		m := &machine{world: w, id: id, disk: *NewState(size, id, uint64(id)+1)}
		// The extremes of drift are the dangerous ones, so most clocks have them.
		m.rate = 1 + lease.MaxDrift*[]float64{-1, -1, 0, 1, 1}[w.random.IntN(5)]
		m.origin = w.upTo(time.Hour)
		w.machines = append(w.machines, m)
		w.blocked = append(w.blocked, make([]bool, size))
		w.ranking = append(w.ranking, id)
	}
	w.random.Shuffle(size, func(i, j int) { w.ranking[i], w.ranking[j] = w.ranking[j], w.ranking[i] })
	return w
}

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(limit) + 1))
}

func (w *world) leases(count float64) time.Duration { return time.Duration(count * float64(w.lease)) }

func (w *world) chance(p float64) bool { return p > 0 && w.random.Float64() < p }

func (w *world) after(delay time.Duration, do func()) { w.events.push(event{w.now + delay, do}) }

func (w *world) log(what string, id ID) {
	if w.trace != nil {
		w.trace("%v: node %d: %s", w.now, id, what)
	}
}

func (w *world) breaks(err error) {
	if w.broken == nil {
		w.broken = fmt.Errorf("at %v: %w", w.now, err)
	}
}

// runFor lets time pass.
func (w *world) runFor(length time.Duration) { w.runUntil(length, func() bool { return false }) }

// runUntil reports whether a condition comes true within a limit.
func (w *world) runUntil(limit time.Duration, condition func() bool) bool {
	end := w.now + limit
	for !condition() {
		if w.broken != nil || len(w.events) == 0 || w.events[0].at > end {
			w.now = end
			return false
		}
		e := w.events.pop()
		w.now = e.at
		e.do()
	}
	return true
}

// holder is the machine whose command is running and has not had TERM, or nil.
func (w *world) holder() *machine {
	for _, m := range w.machines {
		if m.command != nil && !m.command.dying {
			return m
		}
	}
	return nil
}

func (w *world) hasHolder() bool { return w.holder() != nil }

// isolate blocks or unblocks a node's lines in each direction.
func (w *world) isolate(id ID, outgoing, incoming bool) {
	for other := range w.machines {
		w.blocked[id][other] = outgoing
		w.blocked[other][id] = incoming
	}
}

type event struct {
	at time.Duration
	do func()
}

// An eventQueue is sorted by time. It is short, so a heap would gain nothing.
type eventQueue []event

func (q *eventQueue) push(e event) {
	place := 0
	for place < len(*q) && (*q)[place].at <= e.at {
		place++
	}
	*q = slices.Insert(*q, place, e)
}

func (q *eventQueue) pop() event {
	e := (*q)[0]
	*q = slices.Delete(*q, 0, 1)
	return e
}
