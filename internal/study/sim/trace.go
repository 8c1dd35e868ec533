package sim

import (
	"io"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/trace"
)

// Tracer begins a trace of the scenario, and returns the hook that continues it.
func (s *Scenario) Tracer(out io.Writer) (func(Event), *trace.Writer) {
	wire := elect.Wire{Names: s.Nodes.Names(), Algorithm: s.Algorithm, Mode: s.Mode}
	header := trace.Header{Algorithm: s.Algorithm.Name, Snapshot: s.Mode.Name, Simulated: true}
	for _, node := range wire.Names.Nodes {
		header.Nodes = append(header.Nodes, node.Name)
	}
	w := trace.NewWriter(out, header)
	return func(e Event) {
		if w.Err() != nil {
			return // the rest of a long run need not be encoded
		}
		line := trace.Event{Node: header.Nodes[e.Node], Time: Units(e.At), What: e.What, State: string(e.State)}
		if e.Peer != cluster.Nobody {
			line.Peer = header.Nodes[e.Peer]
		}
		if e.Message.Kind != nil {
			line.Kind = e.Message.Kind.Word
			line.Line = wire.Encode(e.Message)
		}
		w.Write(line)
	}, w
}

// TracedListBytes estimates how much of a trace the ring's lists take. They grow
// with the square of its size, though its messages do not.
func (s *Scenario) TracedListBytes() float64 {
	if s.Algorithm != elect.Ring {
		return 0
	}
	fullList := 0
	for id := range cluster.ID(s.size()) {
		fullList += len(s.Nodes.Name(id)) + len(", ")
	}
	// A node passes on an E of half the names on average, and a C of them all.
	// Each line is written once as sent, and once as received.
	return float64(s.size()) * 1.5 * float64(fullList) * 2
}
