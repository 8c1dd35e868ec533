package sim

import (
	"fmt"
	"slices"

	"ringcat/internal/election/ring"
)

// A tolerance is the worst fault under which an algorithm still elects.
type tolerance uint8

const (
	unknown  tolerance = iota
	nothing            // and without every node it elects nobody
	absences           // of a minority
	crashes            // or absences of a minority, if the first started node survives
)

// Check returns the promise that a run of the scenario broke, if any.
// NoVotes and NoMajority excuse nothing: they exist to show what then breaks.
func (s *Scenario) Check(r *Result) error {
	name, elected := s.Roster.Name, r.Coordinators()
	if len(elected) > 1 {
		return fmt.Errorf("two coordinators, %s and %s", name(elected[0]), name(elected[1]))
	}
	env, tolerates := s.Env(), theoryOf(s.Algorithm).tolerates
	started := env.Where(func(id ring.ID) bool { return r.Fates[id].End != Absent })
	survivors := env.Where(func(id ring.ID) bool { return r.Fates[id].End != Absent && r.Fates[id].End != Crashed })
	needed := env.Size()
	if tolerates >= absences {
		needed = env.Quorum
	}
	if len(started) < needed && len(elected) > 0 && tolerates != unknown && !s.NoVotes {
		return fmt.Errorf("%s was elected by only %d of %d nodes", name(elected[0]), len(started), env.Size())
	}

	// The rest is promised only on sound links, to enough nodes that start in time.
	if !s.sound() || s.lastStart() > env.Wait || len(survivors) < needed || s.Dormant() {
		return nil
	}
	if len(survivors) < len(started) {
		for _, id := range survivors {
			if tolerates == crashes && survivors[0] == started[0] && r.Fates[id].Coordinator == ring.Nobody {
				return fmt.Errorf("%s survived with a majority and the first node, but did not decide", name(id))
			}
		}
		return nil
	}
	best := slices.MaxFunc(started, func(a, b ring.ID) int { return int(env.Rank[a] - env.Rank[b]) })
	for _, id := range started {
		switch fate := r.Fates[id]; {
		case fate.Coordinator == ring.Nobody:
			return fmt.Errorf("%s did not decide", name(id))
		case fate.Coordinator != best:
			return fmt.Errorf("%s was elected in place of %s", name(fate.Coordinator), name(best))
		case fate.End != Finished:
			return fmt.Errorf("%s decided, but did not finish", name(id))
		}
	}
	if f, _ := s.Formulas(); !f.Admits(float64(r.Messages)) {
		return fmt.Errorf("%d messages, against %s %s", r.Messages, f.Relation, f.Text)
	}
	return nil
}

// Dormant reports whether the ring algorithm's one initiator is never woken.
func (s *Scenario) Dormant() bool {
	return s.Algorithm.Name == "ring" && s.Wakes != nil && !slices.ContainsFunc(s.Wakes, func(m Moment) bool { return m.Node == 0 })
}
