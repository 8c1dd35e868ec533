package sim

import (
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
)

// A Result is what happened in a run.
type Result struct {
	Messages int64   // sent; on the network, those that got through or were lost unnoticed
	Failed   int64   // attempts that got no receipt
	Bits     int64   // of payload
	Kinds    []Count // the messages again, by kind
	Time     Time    // of the last delivery
	Decided  Time    // when the last node decided
	Ended    Time    // when the last node ended
	Entered  []int   // how many candidates began each stage, if there are stages
	Fates    []Fate  // by node
	Reasons  []Reason

	Restarted []Moment // the restarts that took place
	Skipped   []SkippedRestart

	earlier        []cluster.ID // the coordinators of nodes that were restarted and decided again
	blamed         []cluster.ID // the nodes that were named by those that gave up
	restartedLate  bool         // a node was restarted after it had decided
	lostLineToHang bool         // a hung node took a line, which its sender counts as delivered
}

// A Count is the number of messages of one kind.
type Count struct {
	Kind     *elect.Kind
	Messages int64
	bits     int // of each, unless it has a list
}

// A Fate is how a node's run went.
type Fate struct {
	Coordinator cluster.ID // Nobody if it did not decide
	End         End
}

// An End is the way in which a node stopped.
type End uint8

// Only without a deadline can a node be left Waiting.
const (
	Waiting End = iota
	Finished
	GaveUp
	Crashed
	Hung
	Absent
)

func (e End) survived() bool { return e == Waiting || e == Finished || e == GaveUp }

// A Reason says why a node did not finish. A Result keeps the first few.
type Reason struct {
	Node cluster.ID
	elect.Explanation
}

const mostReasons = 4

// A SkippedRestart is one that the scenario asked for, and that did not take place.
type SkippedRestart struct {
	Moment
	Reason string
}

// Coordinators lists whom the nodes decided on. More than one is a split.
func (r *Result) Coordinators() []cluster.ID {
	var ids []cluster.ID
	add := func(id cluster.ID) {
		if id != cluster.Nobody && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, id := range r.earlier {
		add(id)
	}
	for _, fate := range r.Fates {
		add(fate.Coordinator)
	}
	return ids
}

// Left is the number of candidates left after each stage.
func (r *Result) Left() []int {
	if len(r.Entered) == 0 {
		return nil
	}
	return append(slices.Clone(r.Entered[1:]), len(r.Coordinators()))
}
