package sim

import (
	"cmp"
	"io"
	"slices"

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
	network := s.networkEvents(header.Nodes)
	return func(e Event) {
		for len(network) > 0 && network[0].Time <= Units(e.At) {
			w.Write(network[0])
			network = network[1:]
		}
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

// networkEvents lists when each partition begins and heals, in order of time.
func (s *Scenario) networkEvents(names []string) (events []trace.Event) {
	named := func(ids []cluster.ID) (list []string) {
		for _, id := range ids {
			list = append(list, names[id])
		}
		return list
	}
	for _, p := range s.Partitions {
		side, others := named(p.Side), named(p.Others(s.size()))
		events = append(events, trace.Event{Time: Units(p.From), What: trace.Partition, Side: side, Others: others})
		if p.To > 0 {
			events = append(events, trace.Event{Time: Units(p.To), What: trace.Heal, Side: side, Others: others})
		}
	}
	slices.SortStableFunc(events, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
	return events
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
