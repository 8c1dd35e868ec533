package sim

import (
	"math/rand/v2"
	"slices"

	"ringcat/internal/election/ring"
)

// Schedule returns s with the delays, starts and faults that its seed picks.
// The sorts of schedule are kept apart so that many meet the conditions of
// each promise: with every fault at once, only agreement would be checked.
func (s Scenario) Schedule() *Scenario {
	random := forSchedule.of(s.Seed)
	s.Delay = []Span{{Unit, Unit}, {Unit / 2, Unit}, {Unit / 100, Unit}, {Unit / 100, Unit}}[random.IntN(4)]
	sort := random.IntN(8)
	if sort == 0 {
		s.Reorder = random.IntN(2) == 0 && !s.NeedsFIFO()
		if random.IntN(2) == 0 {
			s.Wakes = RandomWakes(s.size(), s.Seed)
		}
		return &s
	}
	// A short wait has timers firing in mid-election, and a long one does not.
	s.Wait = Unit + instant(random, Time(4*s.size())*Unit)
	horizon := 2*s.Wait + Time(2*s.size())*Unit
	latest := s.Wait
	if sort == 7 {
		latest = horizon
	}
	for _, id := range s.some(random, random.Float64()) {
		s.Late = append(s.Late, Moment{id, instant(random, latest)})
	}
	if sort >= 2 && (sort == 2 || random.IntN(2) == 0) {
		s.Absent = s.some(random, 0.25)
	}
	if sort >= 3 && (sort <= 4 || random.IntN(2) == 0) {
		s.addCrashes(random, horizon)
	}
	if sort >= 5 {
		s.addPartitions(random, horizon)
	}
	if sort >= 6 {
		chance := func() float64 { return []float64{0, 0.05, 0.3}[random.IntN(3)] }
		s.Loss, s.Duplicate, s.LostReceipts = chance(), chance(), chance()
	}
	random = forRestarts.of(s.Seed)
	if random.IntN(3) == 0 {
		s.addRestarts(random, latest)
	}
	if random.IntN(8) == 0 {
		s.addHangs(random, horizon)
	}
	return &s
}

// addRestarts kills nodes at their restart, at some time before it, or at a step.
func (s *Scenario) addRestarts(random *rand.Rand, latest Time) {
	for range 1 + random.IntN(1+random.IntN(2*s.size())) {
		restart := Moment{ring.ID(random.IntN(s.size())), instant(random, latest)}
		s.Restarts = append(s.Restarts, restart)
		switch random.IntN(3) {
		case 0:
			s.Crashes = append(s.Crashes, Crash{Moment: Moment{restart.Node, instant(random, restart.At)}})
		case 1:
			s.Crashes = append(s.Crashes, Crash{Moment: Moment{Node: restart.Node}, Step: 1 + random.IntN(4)})
		}
	}
}

func (s *Scenario) addHangs(random *rand.Rand, horizon Time) {
	for range 1 + random.IntN(1+s.size()/3) {
		s.Hangs = append(s.Hangs, Moment{ring.ID(random.IntN(s.size())), instant(random, instant(random, horizon))})
	}
}

func (s *Scenario) addCrashes(random *rand.Rand, horizon Time) {
	for range 1 + random.IntN(1+s.size()/3) {
		crash := Crash{Moment: Moment{Node: ring.ID(random.IntN(s.size()))}}
		if random.IntN(3) == 0 {
			crash.At = instant(random, horizon)
		} else {
			crash.Step = 1 + random.IntN(4+random.IntN(2*s.size()))
		}
		s.Crashes = append(s.Crashes, crash)
	}
}

func (s *Scenario) addPartitions(random *rand.Rand, horizon Time) {
	for range random.IntN(4) {
		p := Partition{Side: s.some(random, 0.5)}
		if random.IntN(2) == 0 { // some nodes may then reach both sides
			p.Other = append(p.Other, slices.DeleteFunc(s.some(random, 0.5), func(id ring.ID) bool { return slices.Contains(p.Side, id) })...)
		}
		if random.IntN(2) == 0 {
			p.From = instant(random, horizon)
		}
		if random.IntN(2) == 0 {
			p.To = p.From + Unit + instant(random, horizon)
		}
		if len(p.Side) > 0 {
			s.Partitions = append(s.Partitions, p)
		}
	}
}

func (s *Scenario) some(random *rand.Rand, share float64) []ring.ID {
	return s.Env().Where(func(ring.ID) bool { return random.Float64() < share })
}
