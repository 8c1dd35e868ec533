package sim

import (
	"cmp"
	"fmt"
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
)

// A Promise is what must come of every run that meets some conditions.
type Promise struct {
	Name    string
	applies func(*check) bool
	test    func(*check) error
}

// Promises are all of them, in the order in which they are checked.
var Promises = []*Promise{
	{"agreement", func(*check) bool { return true }, (*check).testAgreement},
	{"too few", (*check).tooFewStarted, (*check).testNobodyElected},
	{"best", (*check).onlyStartsDiffered, (*check).testAllElectTheBest},
	{"formula", (*check).hadNoFault, (*check).testFormula},
	{"crash", (*check).survivedCrashes, (*check).testSurvivorsDecide},
	{"hang", (*check).survivedHangs, (*check).testSurvivorsDecide},
	{"restart", (*check).allCameBack, (*check).testAllElectTheBest},
	{"no wait", (*check).restartNeedsNoWait, (*check).testNoWait},
	{"winner knows", (*check).onlyWinnerMayFail, (*check).testWinnerKnows},
}

// Check returns the first promise that a run of the scenario broke, if any.
// NoVotes and NoMajority are held to agreement too: they exist to break it.
func (s *Scenario) Check(r *Result) error {
	c := s.newCheck(r)
	for _, promise := range Promises {
		if !promise.applies(c) {
			continue
		}
		if err := promise.test(c); err != nil {
			return err
		}
	}
	return nil
}

// A check is a finished run, and the facts that its promises depend on.
type check struct {
	*Scenario
	result    *Result
	env       *elect.Env
	elected   []cluster.ID
	started   []cluster.ID
	survivors []cluster.ID // a node that was restarted, and did not fail again, is one
	needed    int          // how many nodes a decision needs
	lastStart Time         // a restart is a start too
}

func (s *Scenario) newCheck(r *Result) *check {
	c := &check{Scenario: s, result: r, env: s.Env(), elected: r.Coordinators()}
	c.started = c.env.Where(func(id cluster.ID) bool { return r.Fates[id].End != Absent })
	c.survivors = c.env.Where(func(id cluster.ID) bool { return r.Fates[id].End.survived() })
	c.needed = c.env.Quorum
	if s.Algorithm.NeedsEveryNode {
		c.needed = c.env.Size()
	}
	c.lastStart = lastOf(s.Late, r.Restarted)
	return c
}

// The conditions.

// timely reports whether the links are reliable and every start is within the wait.
func (c *check) timely() bool { return c.reliableLinks() && c.lastStart <= c.env.Wait }

// canElect is the least that any promise of a decision asks for.
func (c *check) canElect() bool {
	return c.timely() && len(c.survivors) >= c.needed && !c.InitiatorAsleep()
}

func (c *check) isRing() bool { return c.Algorithm == elect.Ring }

func (c *check) restarted() bool { return len(c.result.Restarted) > 0 }

func (c *check) allSurvive() bool { return len(c.survivors) == len(c.started) }

func (c *check) firstSurvives() bool { return len(c.survivors) > 0 && c.survivors[0] == c.started[0] }

// tooFewStarted leaves out the textbook bully, which counts nobody.
func (c *check) tooFewStarted() bool { return len(c.started) < c.needed && !c.NoVotes }

func (c *check) onlyStartsDiffered() bool { return c.canElect() && c.allSurvive() && !c.restarted() }

func (c *check) hadNoFault() bool { return !c.Networked() && !c.InitiatorAsleep() }

func (c *check) survivedCrashes() bool { return c.ringSurvives(Crashed) }

func (c *check) survivedHangs() bool { return c.ringSurvives(Hung) }

// ringSurvives reports whether the ring must go on though some node ended so.
func (c *check) ringSurvives(end End) bool {
	happened := slices.ContainsFunc(c.result.Fates, func(f Fate) bool { return f.End == end })
	return happened && c.isRing() && c.canElect() && c.firstSurvives()
}

func (c *check) allCameBack() bool {
	return c.isRing() && c.restarted() && c.canElect() && c.allSurvive()
}

// restartNeedsNoWait leaves out what only the end of the wait can repair: an
// absent node, and a line that a hung node took. The sender of such a line
// cannot tell its receiver from a plain nc, and the receiver has left no note.
func (c *check) restartNeedsNoWait() bool {
	return c.allCameBack() && len(c.started) == c.env.Size() && !c.result.lostLineToHang
}

// onlyWinnerMayFail leaves out the runs in which the node that would complain
// is itself killed, and those in which a receipt proves nothing.
func (c *check) onlyWinnerMayFail() bool {
	if !c.CoordinatorOnly || len(c.elected) != 1 || c.Loss > 0 {
		return false
	}
	winner := c.elected[0]
	otherRestarted := slices.ContainsFunc(c.result.Restarted, func(m Moment) bool { return m.Node != winner })
	otherStopped := slices.ContainsFunc(c.started, func(id cluster.ID) bool { return id != winner && !c.result.Fates[id].End.survived() })
	return !otherRestarted && !otherStopped
}

// snapshotIsPromised is false where a channel has lost a line. The ring repeats
// such a line, but the marker behind it is sent only once. Nor need a node
// finish once one is restarted after deciding: the others may have gone by then.
func (c *check) snapshotIsPromised() bool {
	lostMarker := c.result.lostLineToHang && c.sendsMarkers()
	return !lostMarker && !c.result.restartedLate
}

// The tests.

func (c *check) testAgreement() error {
	if len(c.elected) < 2 {
		return nil
	}
	return fmt.Errorf("two coordinators, %s and %s", c.Nodes.Name(c.elected[0]), c.Nodes.Name(c.elected[1]))
}

func (c *check) testNobodyElected() error {
	if len(c.elected) == 0 {
		return nil
	}
	return fmt.Errorf("%s was elected by only %d of %d nodes", c.Nodes.Name(c.elected[0]), len(c.started), c.env.Size())
}

func (c *check) testAllElectTheBest() error {
	name := c.Nodes.Name
	best := slices.MaxFunc(c.started, func(a, b cluster.ID) int { return cmp.Compare(c.env.Rank[a], c.env.Rank[b]) })
	for _, id := range c.started {
		fate := c.result.Fates[id]
		switch {
		case fate.Coordinator == cluster.Nobody:
			return fmt.Errorf("%s did not decide", name(id))
		case fate.Coordinator != best:
			return fmt.Errorf("%s was elected in place of %s", name(fate.Coordinator), name(best))
		case fate.End != Finished && c.snapshotIsPromised():
			return fmt.Errorf("%s decided, but did not finish", name(id))
		}
	}
	return nil
}

func (c *check) testWinnerKnows() error {
	winner := c.elected[0]
	if c.result.Fates[winner].Coordinator == winner || slices.Contains(c.result.blamed, winner) {
		return nil
	}
	return fmt.Errorf("%s never learnt that it won, and no node said so", c.Nodes.Name(winner))
}

func (c *check) testFormula() error {
	formula, _ := c.Formulas()
	if formula.Admits(float64(c.result.Messages)) {
		return nil
	}
	return fmt.Errorf("%d messages, against %s %s", c.result.Messages, formula.Relation, formula.Text)
}

func (c *check) testSurvivorsDecide() error {
	for _, id := range c.survivors {
		if c.result.Fates[id].Coordinator == cluster.Nobody {
			return fmt.Errorf("%s survived with a majority and the first node, but did not decide", c.Nodes.Name(id))
		}
	}
	return nil
}

// spareHops are what a restart may cost on top of the two trips round the ring.
const spareHops = 3

func (c *check) testNoWait() error {
	limit := c.lastStart + Time(2*c.env.Size()+spareHops)*c.env.Hop
	// Once the wait has passed, nodes repeat their lines. A new line may then
	// queue behind a repeat or a PING, so each remaining hop may take two.
	limit += max(0, limit-c.env.Wait)
	if c.result.Decided <= limit {
		return nil
	}
	return fmt.Errorf("the last node decided at %s, but the restart allows only until %s", FormatTime(c.result.Decided), FormatTime(limit))
}
