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
// checks every start, permit and answer, as checks_test.go says.
type world struct {
	random   *rand.Rand
	now      time.Duration // true time
	events   eventQueue
	machines []*machine
	nodes    []Member // the operator's copy of the nodes file

	lease   time.Duration
	every   time.Duration
	restart bool

	drift      float64 // how far a clock is from the true rate, at most
	diskLies   bool    // a save is sometimes forgotten
	statesLost bool    // so nodes may fail for that

	blocked     map[link]bool
	censor      func(*Line)   // may change each line on its way
	saveTime    time.Duration // the most that a save takes
	drainTime   time.Duration // the most that a command takes to end when it is asked to
	loss        float64
	duplication float64
	delay       time.Duration // the most that a line is held up, beyond latency

	questions []*question
	changing  bool // the members do not yet match the operator's file
	changes   int  // how often they have been made to

	starts    []*command
	lastRound time.Duration // when the round was sent that gave the last permit
	permitted time.Duration // the last command may live until then, for all that its peers can know
	disturbed time.Duration // the last time that a fault was felt
	broken    error         // the first promise that was broken
	trace     func(format string, args ...any)
}

type link struct{ from, to *machine }

const (
	latency     = 2 * time.Millisecond // the most that a line takes on a healthy network
	killLatency = 0.06                 // leases that KILL may take to work
)

var errDiskFull = errors.New("the disk is full")

// newWorld has machines that have never run, in the order of their rank.
func newWorld(seed uint64, size int, length time.Duration) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), lease: length, drift: lease.MaxDrift, blocked: map[link]bool{}}
	for range size {
		w.addMachine()
	}
	w.random.Shuffle(size, func(i, j int) { w.machines[i], w.machines[j] = w.machines[j], w.machines[i] })
	w.writeNodes(w.machines...)
	return w
}

func (w *world) addMachine() *machine {
	m := &machine{world: w, name: fmt.Sprint("n", len(w.machines)+1), words: "job", origin: w.upTo(time.Hour)}
	// The extremes of drift are the dangerous ones, so most clocks have them.
	m.skew = []float64{-1, -1, 0, 1, 1}[w.random.IntN(5)]
	w.machines = append(w.machines, m)
	return m
}

func (w *world) named(name string) *machine {
	return w.machines[slices.IndexFunc(w.machines, func(m *machine) bool { return m.name == name })]
}

// listed gives the machines of the operator's file, the best first.
func (w *world) listed() []*machine {
	var listed []*machine
	for _, member := range w.nodes {
		listed = append(listed, w.named(member.Name))
	}
	return listed
}

func (w *world) anyOf(machines []*machine) *machine { return machines[w.random.IntN(len(machines))] }

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(limit) + 1))
}

func (w *world) leases(count float64) time.Duration { return time.Duration(count * float64(w.lease)) }

func (w *world) chance(p float64) bool { return p > 0 && w.random.Float64() < p }

func (w *world) after(delay time.Duration, do func()) { w.events.push(event{w.now + delay, do}) }

// disturbFor says that a fault will be felt for some time.
func (w *world) disturbFor(length time.Duration) { w.disturbed = max(w.disturbed, w.now+length) }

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
	for steps := 0; !condition(); steps++ {
		if steps == 1e6 {
			w.breaks(errors.New("the nodes spin"))
		}
		if w.broken != nil || len(w.events) == 0 || w.events.next().at > end {
			w.now = end
			return false
		}
		e := w.events.pop()
		w.now = e.at
		e.do()
	}
	return true
}

// holder is the machine whose command is running and has not been asked to end, or nil.
func (w *world) holder() *machine {
	for _, m := range w.machines {
		if c := m.command; c != nil && !c.dying && !c.draining {
			return m
		}
	}
	return nil
}

func (w *world) hasHolder() bool { return w.holder() != nil }

// isolate blocks or unblocks a node's lines in each direction.
func (w *world) isolate(m *machine, outgoing, incoming bool) {
	for _, other := range w.machines {
		w.blocked[link{m, other}] = outgoing
		w.blocked[link{other, m}] = incoming
	}
}

type event struct {
	at time.Duration
	do func()
}

// An eventQueue is sorted by time, the earliest last. It is short, so a heap would gain nothing.
type eventQueue []event

func (q *eventQueue) push(e event) {
	place := len(*q)
	for place > 0 && (*q)[place-1].at <= e.at {
		place--
	}
	*q = slices.Insert(*q, place, e)
}

func (q eventQueue) next() event { return q[len(q)-1] }

func (q *eventQueue) pop() event {
	e := q.next()
	*q = (*q)[:len(*q)-1]
	return e
}
