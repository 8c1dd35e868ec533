package snapshot

import (
	"fmt"
	"strconv"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// Of is the file for what a state machine saved.
func Of(saved *elect.Snapshot, wire elect.Wire, self ring.ID, time string) (s Snapshot) {
	names := wire.Names
	if saved.C != nil {
		s = append(s, Field{E, names.Format(ring.Line{Letter: ring.E, List: saved.E})},
			Field{C, names.Format(ring.Line{Letter: ring.C, List: saved.C})})
		if names.Order == ring.Lowest {
			s = append(s, Field{Elect, string(ring.Lowest)})
		}
	}
	if !IsAssignment(wire.Algorithm, wire.Mode) {
		s = append(s, Field{Algorithm, wire.Algorithm.Name}, Field{Mode, wire.Mode.Name}, Field{"state", string(saved.State)})
	}
	if len(saved.Channels) > 0 {
		s = append(s, Field{"channels", strconv.Itoa(len(saved.Channels))})
	}
	for i, channel := range saved.Channels {
		key := fmt.Sprintf("channel_%d_", i+1)
		s = append(s, Field{key + "from", names.Name(channel.From)}, Field{key + "lines", strconv.Itoa(len(channel.Messages))})
		for j, m := range channel.Messages {
			s = append(s, Field{key + "line_" + strconv.Itoa(j+1), wire.Encode(m)})
		}
	}
	return append(s, Field{Coordinator, names.Name(saved.Coordinator)}, Field{Time, time}).Complete(names.Name(self))
}

// IsAssignment reports whether a run is the assignment's, with its five lines.
func IsAssignment(a *elect.Algorithm, m *elect.Mode) bool {
	return a == elect.Algorithms[0] && m == elect.Modes[0]
}
