// Package sim runs the machines of package elect in simulated time, counts what
// they send and checks what they promise. A Scenario and its seed fix a run.
//
// Without faults it drives the bare machines, as a textbook does. With faults
// it drives each through an elect.Process, as the network does.
package sim

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/fault"
	"ringcat/internal/election/elect"
)

// Time is simulated time.
type Time = time.Duration

// Unit is what one delivery takes by default.
const Unit = time.Second

// Units is a time as users see it.
func Units(t Time) float64 { return float64(t) / float64(Unit) }

// A Scenario is everything that decides a run.
type Scenario struct {
	Algorithm *elect.Algorithm
	Mode      *elect.Mode
	Nodes     *Nodes
	Seed      uint64
	IDWidth   IDWidth // for Result.Bits

	NoVotes         bool // the textbook bully
	NoMajority      bool // any number of nodes may decide
	CoordinatorOnly bool // only the winner acts, so it must learn that it won

	Delay   Span     // of a delivery; zero means one Unit
	Reorder bool     // links are not FIFO; not on the network
	Wakes   []Moment // who wakes unasked, nil for all at 0; not on the network

	Faults
	Wait Time // the nodes' --wait; zero for one that suits the ring
}

// Faults are what can go wrong on the network.
type Faults struct {
	Late       []Moment // these start, and so listen, only then
	Absent     []cluster.ID
	Crashes    []Crash
	Hangs      []Moment // from then on these take calls, and do nothing else
	Restarts   []Moment // these are killed if they still run, and start again, unless they have finished
	Partitions []Partition

	Loss         float64 // the chance that a line vanishes, though it gets a receipt
	Duplicate    float64 // the chance that it arrives a second time, later
	LostReceipts float64 // the chance that it arrives, but gets no receipt
}

// A Span is a stretch of simulated time.
type Span = fault.Span

// A Moment is a time at a simulated node.
type Moment = fault.Moment[cluster.ID]

// A Partition cuts the links between two sides of simulated nodes.
type Partition = fault.Partition[cluster.ID]

// A Crash stops a node at a time or, if Step is not 0, before it sends anything
// for that step. A step is starting, getting a line or getting a receipt.
type Crash struct {
	Moment
	Step int
}

// reliableLinks reports whether the links carry each line once.
func (f *Faults) reliableLinks() bool {
	return len(f.Partitions) == 0 && f.Loss == 0 && f.Duplicate == 0 && f.LostReceipts == 0
}

// Networked reports whether the run has patience, retries and deadlines.
func (s *Scenario) Networked() bool {
	nodeFaults := len(s.Late) + len(s.Absent) + len(s.Crashes) + len(s.Hangs) + len(s.Restarts)
	return s.Wait > 0 || nodeFaults > 0 || !s.reliableLinks()
}

// InitiatorAsleep reports whether the ring algorithm's first node is never woken.
func (s *Scenario) InitiatorAsleep() bool {
	if s.Algorithm != elect.Ring || s.Wakes == nil {
		return false
	}
	return !slices.ContainsFunc(s.Wakes, func(m Moment) bool { return m.Node == 0 })
}

// NeedsFIFO reports whether the snapshot mode forbids Reorder.
func (s *Scenario) NeedsFIFO() bool { return s.sendsMarkers() }

func (s *Scenario) sendsMarkers() bool { return slices.Contains(s.Mode.Kinds, elect.Marker) }

func (s *Scenario) size() int { return len(s.Nodes.Rank) }

func (s *Scenario) delay() Span { return cmp.Or(s.Delay, Span{From: Unit, To: Unit}) }

// lastOf is the latest of some moments, or 0.
func lastOf(lists ...[]Moment) (last Time) {
	for _, moment := range slices.Concat(lists...) {
		last = max(last, moment.At)
	}
	return last
}

// Env is what the nodes know. A hop is the longest delay, and the default wait
// lets a line go twice round the ring after the last start.
func (s *Scenario) Env() *elect.Env {
	env := &elect.Env{NoVotes: s.NoVotes, CoordinatorOnly: s.CoordinatorOnly}
	env.Rank = s.Nodes.Rank
	env.Quorum = cluster.Majority(s.size())
	if s.NoMajority {
		env.Quorum = 1
	}
	env.Hop = s.delay().To
	env.Wait = s.Wait
	if env.Wait == 0 {
		env.Wait = lastOf(s.Late, s.Restarts) + Time(2*s.size()+2)*env.Hop
	}
	env.Deadline = env.DefaultDeadline(s.size())
	return env
}

// Each use of a seed has a stream of its own, so that spelling out the ids or
// the faults that a seed chose leaves its delays as they were.
type stream uint64

const (
	forOrder stream = iota + 1
	forWakes
	forSchedule
	forRun
	forRestarts
	forWaves
)

func (s stream) of(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(s))) }

func pick(s Span, random *rand.Rand) Time {
	if s.From == s.To {
		return s.From
	}
	return s.From + Time(random.Int64N(int64(s.To-s.From)+1))
}

// instant picks a time up to most that is short to write.
func instant(random *rand.Rand, most Time) Time {
	return pick(Span{To: most}, random).Truncate(Unit / 100)
}

// RandomWakes wakes the first node, which the ring needs, and about half of the
// others, each within the time that a line takes to go round.
func RandomWakes(size int, seed uint64) (wakes []Moment) {
	random := forWakes.of(seed)
	for id := range cluster.ID(size) {
		if id == 0 || oneIn(2, random) {
			wakes = append(wakes, Moment{Node: id, At: instant(random, Time(size)*Unit)})
		}
	}
	return wakes
}
