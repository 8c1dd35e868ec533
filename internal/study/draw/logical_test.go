package draw

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ringcat/internal/study/trace"
)

// A happening is a send or a receive, with what is known of it from the way it was made.
type happening struct {
	lane  int
	past  map[*happening]bool // itself, and all that happened before it
	chain int32               // the length of the longest chain of those
}

func after(lane int, causes ...*happening) *happening {
	h := &happening{lane: lane, past: map[*happening]bool{}, chain: 1}
	h.past[h] = true
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		h.chain = max(h.chain, cause.chain+1)
		for earlier := range cause.past {
			h.past[earlier] = true
		}
	}
	return h
}

// A Lamport clock is the length of the longest chain of causes, and a vector
// clock counts the causes at each node. All the lines are alike, and they are
// lost, reordered and duplicated, so only their numbers can pair them.
func TestClocksMeetTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := &trace.Run{Header: trace.Header{Nodes: abc.Nodes}, Ordered: true}
		var sends []trace.Event
		var sent, all []*happening
		latest := make([]*happening, len(run.Nodes))
		for range rapid.IntRange(1, 40).Draw(t, "length") {
			var h *happening
			if len(sends) > 0 && rapid.Bool().Draw(t, "deliver") {
				i := rapid.IntRange(0, len(sends)-1).Draw(t, "which")
				lane := slices.Index(run.Nodes, sends[i].Peer)
				h = after(lane, latest[lane], sent[i])
				run.Events = append(run.Events, trace.Event{Node: sends[i].Peer, What: trace.Receive, Peer: sends[i].Node, Line: "X", ID: i + 1})
			} else {
				lane, peer := rapid.IntRange(0, 2).Draw(t, "from"), rapid.SampledFrom(run.Nodes).Draw(t, "to")
				h = after(lane, latest[lane])
				send := trace.Event{Node: run.Nodes[lane], What: trace.Send, Peer: peer, Line: "X", ID: len(sends) + 1}
				run.Events = append(run.Events, send)
				sends = append(sends, send)
				sent = append(sent, h)
			}
			latest[h.lane] = h
			all = append(all, h)
		}
		lamport, vector := Options{Clocks: Lamport}.New(run).steps, Options{Clocks: Vector}.New(run).steps
		for i, h := range all {
			want := make(stamp, len(run.Nodes))
			for earlier := range h.past {
				want[earlier.lane]++
			}
			if lamport[i].stamp[0] != h.chain || !slices.Equal(vector[i].stamp, want) {
				t.Fatalf("event %d has %v and %v, want %d and %v", i, lamport[i].stamp, vector[i].stamp, h.chain, want)
			}
		}
	})
}
