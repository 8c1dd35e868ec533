package sim

import (
	"math/rand/v2"
	"slices"

	"ringcat/internal/cluster"
)

// A frequency says how often the schedules of a mix have a fault.
type frequency uint8

const (
	never frequency = iota
	sometimes
	always
)

func (f frequency) pick(random *rand.Rand) bool {
	if f == sometimes {
		return oneIn(2, random)
	}
	return f == always
}

// A mix is the faults that go into one sort of schedule. The sorts are kept
// apart so that many schedules meet the conditions of each promise: with every
// fault at once, only agreement would be checked.
type mix struct {
	textbook          bool // no network, and so no fault at all
	absences, crashes frequency
	partitions        bool
	badLinks          bool // loss, duplicates and lost receipts
	startsAfterWait   bool
}

var mixes = []mix{
	{textbook: true},
	{},
	{absences: always},
	{absences: sometimes, crashes: always},
	{absences: sometimes, crashes: always},
	{absences: sometimes, crashes: sometimes, partitions: true},
	{absences: sometimes, crashes: sometimes, partitions: true, badLinks: true},
	{absences: sometimes, crashes: sometimes, partitions: true, badLinks: true, startsAfterWait: true},
}

var (
	delays      = []Span{{From: Unit, To: Unit}, {From: Unit / 2, To: Unit}, {From: Unit / 100, To: Unit}, {From: Unit / 100, To: Unit}}
	linkChances = []float64{0, 0.05, 0.3}
)

func oneIn(n int, random *rand.Rand) bool { return random.IntN(n) == 0 }

func oneOf[T any](choices []T, random *rand.Rand) T { return choices[random.IntN(len(choices))] }

// Schedule returns a copy of s with the delays, starts and faults that its seed picks.
func (s *Scenario) Schedule() *Scenario {
	schedule := *s
	random := forSchedule.of(s.Seed)
	schedule.Delay = oneOf(delays, random)
	m := oneOf(mixes, random)
	if m.textbook {
		schedule.addTiming(random)
	} else {
		schedule.addFaults(m, random)
	}
	return &schedule
}

func (s *Scenario) addTiming(random *rand.Rand) {
	s.Reorder = oneIn(2, random) && !s.NeedsFIFO()
	if oneIn(2, random) {
		s.Wakes = RandomWakes(s.size(), s.Seed)
	}
}

func (s *Scenario) addFaults(m mix, random *rand.Rand) {
	// A short wait has timers firing in mid-election, and a long one does not.
	s.Wait = Unit + instant(random, Time(4*s.size())*Unit)
	horizon := 2*s.Wait + Time(2*s.size())*Unit // by when most runs have ended
	lastStart := s.Wait
	if m.startsAfterWait {
		lastStart = horizon
	}
	for _, id := range s.someNodes(random, random.Float64()) {
		s.Late = append(s.Late, Moment{Node: id, At: instant(random, lastStart)})
	}
	if m.absences.pick(random) {
		s.Absent = s.someNodes(random, 0.25)
	}
	if m.crashes.pick(random) {
		s.addCrashes(random, horizon)
	}
	if m.partitions {
		s.addPartitions(random, horizon)
	}
	if m.badLinks {
		s.Loss = oneOf(linkChances, random)
		s.Duplicate = oneOf(linkChances, random)
		s.LostReceipts = oneOf(linkChances, random)
	}
	random = forRestarts.of(s.Seed)
	if oneIn(3, random) {
		s.addRestarts(random, lastStart)
	}
	if oneIn(8, random) {
		s.addHangs(random, horizon)
	}
	random = forWaves.of(s.Seed)
	if oneIn(4, random) {
		s.addWave(random)
	}
	s.CoordinatorOnly = s.CoordinatorOnly || oneIn(3, random)
}

// addWave kills many nodes at once, in mid-election, and restarts most of them.
// That is how a majority comes to have forgotten what the others decided.
func (s *Scenario) addWave(random *rand.Rand) {
	killed := lastOf(s.Late) + instant(random, Time(2*s.size())*Unit)
	pause := oneOf([]Time{Unit, s.Wait, 2 * s.Wait}, random)
	for _, id := range s.someNodes(random, 0.8) {
		s.Crashes = append(s.Crashes, Crash{Moment: Moment{Node: id, At: killed}})
		if !oneIn(4, random) {
			s.Restarts = append(s.Restarts, Moment{Node: id, At: killed + instant(random, pause)})
		}
	}
}

// addRestarts kills nodes at their restart, at some time before it, or at a step.
func (s *Scenario) addRestarts(random *rand.Rand, lastStart Time) {
	most := 1 + random.IntN(2*s.size())
	for range 1 + random.IntN(most) {
		node := s.anyNode(random)
		at := instant(random, lastStart)
		s.Restarts = append(s.Restarts, Moment{Node: node, At: at})
		switch random.IntN(3) {
		case 0:
			s.Crashes = append(s.Crashes, Crash{Moment: Moment{Node: node, At: instant(random, at)}})
		case 1:
			s.Crashes = append(s.Crashes, Crash{Moment: Moment{Node: node}, Step: 1 + random.IntN(4)})
		}
	}
}

// addHangs favours early times, when there is still an election to hold up.
func (s *Scenario) addHangs(random *rand.Rand, horizon Time) {
	for range s.fewNodes(random) {
		node := s.anyNode(random)
		latest := instant(random, horizon)
		s.Hangs = append(s.Hangs, Moment{Node: node, At: instant(random, latest)})
	}
}

func (s *Scenario) addCrashes(random *rand.Rand, horizon Time) {
	for range s.fewNodes(random) {
		crash := Crash{Moment: Moment{Node: s.anyNode(random)}}
		if oneIn(3, random) {
			crash.At = instant(random, horizon)
		} else {
			lastStep := 4 + random.IntN(2*s.size())
			crash.Step = 1 + random.IntN(lastStep)
		}
		s.Crashes = append(s.Crashes, crash)
	}
}

func (s *Scenario) addPartitions(random *rand.Rand, horizon Time) {
	for range random.IntN(4) {
		p := Partition{Side: s.someNodes(random, 0.5)}
		if oneIn(2, random) { // some nodes may then reach both sides
			for _, id := range s.someNodes(random, 0.5) {
				if !slices.Contains(p.Side, id) {
					p.Other = append(p.Other, id)
				}
			}
		}
		if oneIn(2, random) {
			p.From = instant(random, horizon)
		}
		if oneIn(2, random) {
			p.To = p.From + Unit + instant(random, horizon)
		}
		if len(p.Side) > 0 && len(p.Side) < s.size() {
			s.Partitions = append(s.Partitions, p)
		}
	}
}

func (s *Scenario) anyNode(random *rand.Rand) cluster.ID { return cluster.ID(random.IntN(s.size())) }

// fewNodes is a number from 1 to about a third of the nodes.
func (s *Scenario) fewNodes(random *rand.Rand) int { return 1 + random.IntN(1+s.size()/3) }

// someNodes takes each node with the given chance.
func (s *Scenario) someNodes(random *rand.Rand, chance float64) []cluster.ID {
	return s.Env().Where(func(cluster.ID) bool { return random.Float64() < chance })
}
