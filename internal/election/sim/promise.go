package sim

import (
	"cmp"
	"fmt"
	"slices"

	"ringcat/internal/election/elect"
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
	c := s.newCheck(r)
	return cmp.Or(c.agreement(), c.majority(), c.termination())
}

// A check is a finished run, and the facts that its promises depend on.
type check struct {
	*Scenario
	result    *Result
	env       *elect.Env
	tolerates tolerance
	elected   []ring.ID
	started   []ring.ID
	survivors []ring.ID // a node that was restarted, and did not crash again, is one
	needed    int       // for a decision
	lastStart Time      // a restart is a start too
}

func (s *Scenario) newCheck(r *Result) *check {
	c := &check{Scenario: s, result: r, env: s.Env(), tolerates: theoryOf(s.Algorithm).tolerates, elected: r.Coordinators()}
	c.started = c.env.Where(func(id ring.ID) bool { return r.Fates[id].End != Absent })
	c.survivors = c.env.Where(func(id ring.ID) bool { return r.Fates[id].End != Absent && r.Fates[id].End != Crashed })
	c.needed = c.env.Size()
	if c.tolerates >= absences {
		c.needed = c.env.Quorum
	}
	c.lastStart = lastOf(s.Late, r.Restarted)
	return c
}

// timely reports whether the links are sound and every start is within the wait.
func (c *check) timely() bool { return c.sound() && c.lastStart <= c.env.Wait }

func (c *check) allSurvive() bool { return len(c.survivors) == len(c.started) }

func (c *check) firstSurvives() bool { return len(c.survivors) > 0 && c.survivors[0] == c.started[0] }

// agreement holds under any fault but a restart. A restarted node cannot tell a
// cut-off initiator or claimant from one that has gone for good, so it may
// count towards a second majority. It is safe while there is only one of those.
func (c *check) agreement() error {
	if len(c.elected) < 2 {
		return nil
	}
	if len(c.result.Restarted) > 0 && c.tolerates >= absences {
		oneCandidate := c.timely() && (c.allSurvive() || c.tolerates == crashes && c.firstSurvives())
		if !oneCandidate {
			return nil
		}
	}
	return fmt.Errorf("two coordinators, %s and %s", c.Nodes.Name(c.elected[0]), c.Nodes.Name(c.elected[1]))
}

func (c *check) majority() error {
	if len(c.started) < c.needed && len(c.elected) > 0 && c.tolerates != unknown && !c.NoVotes {
		return fmt.Errorf("%s was elected by only %d of %d nodes", c.Nodes.Name(c.elected[0]), len(c.started), c.env.Size())
	}
	return nil
}

// termination is promised only on sound links, to enough nodes that start in time.
func (c *check) termination() error {
	restarted := len(c.result.Restarted) > 0
	switch {
	case !c.timely() || len(c.survivors) < c.needed || c.Dormant():
		return nil
	case c.tolerates != crashes && (restarted || !c.allSurvive()):
		return nil
	case !c.allSurvive():
		return c.survivorsDecide()
	case restarted:
		return cmp.Or(c.allElectTheBest(), c.promptly())
	}
	return cmp.Or(c.allElectTheBest(), c.withinFormula())
}

func (c *check) survivorsDecide() error {
	if !c.firstSurvives() {
		return nil
	}
	for _, id := range c.survivors {
		if c.result.Fates[id].Coordinator == ring.Nobody {
			return fmt.Errorf("%s survived with a majority and the first node, but did not decide", c.Nodes.Name(id))
		}
	}
	return nil
}

func (c *check) allElectTheBest() error {
	name := c.Nodes.Name
	best := slices.MaxFunc(c.started, func(a, b ring.ID) int { return cmp.Compare(c.env.Rank[a], c.env.Rank[b]) })
	for _, id := range c.started {
		fate := c.result.Fates[id]
		switch {
		case fate.Coordinator == ring.Nobody:
			return fmt.Errorf("%s did not decide", name(id))
		case fate.Coordinator != best:
			return fmt.Errorf("%s was elected in place of %s", name(fate.Coordinator), name(best))
		case fate.End != Finished:
			return fmt.Errorf("%s decided, but did not finish", name(id))
		}
	}
	return nil
}

// promptly is the ring's promise that a restart costs no wait if nobody is
// absent: only a few hops on top of the two trips round the ring.
func (c *check) promptly() error {
	limit := c.lastStart + Time(2*c.env.Size()+spareHops)*c.env.Hop
	if len(c.started) == c.env.Size() && c.result.Decided > limit {
		return fmt.Errorf("the last node decided at %s, more than 2n + %d hops after the last start", FormatTime(c.result.Decided), spareHops)
	}
	return nil
}

const spareHops = 3

func (c *check) withinFormula() error {
	if f, _ := c.Formulas(); !f.Admits(float64(c.result.Messages)) {
		return fmt.Errorf("%d messages, against %s %s", c.result.Messages, f.Relation, f.Text)
	}
	return nil
}

// Dormant reports whether the ring algorithm's one initiator is never woken.
func (s *Scenario) Dormant() bool {
	return s.Algorithm == elect.Ring && s.Wakes != nil && !slices.ContainsFunc(s.Wakes, func(m Moment) bool { return m.Node == 0 })
}
