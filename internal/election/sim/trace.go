package sim

import (
	"io"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/trace"
)

// Tracer begins a trace of the scenario, and returns the hook that continues it.
func (s *Scenario) Tracer(out io.Writer) (func(Event), *trace.Writer) {
	wire := elect.Wire{Names: s.Nodes.Names(), Algorithm: s.Algorithm, Mode: s.Mode}
	header := trace.Header{Algorithm: s.Algorithm.Name, Snapshot: s.Mode.Name}
	for _, node := range wire.Names.Nodes {
		header.Nodes = append(header.Nodes, node.Name)
	}
	w := trace.NewWriter(out, header)
	return func(e Event) {
		line := trace.Event{Node: header.Nodes[e.Node], Time: float64(e.At) / float64(Unit), What: e.What, State: string(e.State)}
		if e.Peer != ring.Nobody {
			line.Peer = header.Nodes[e.Peer]
		}
		if e.Message.Kind != nil {
			line.Kind, line.Line = e.Message.Kind.Word, wire.Encode(e.Message)
		}
		w.Write(line)
	}, w
}
