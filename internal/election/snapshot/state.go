package snapshot

import (
	"fmt"
	"slices"
	"strconv"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// The keys with a meaning of their own.
const (
	E           = "E"
	C           = "C"
	Coordinator = "coordinator"
	Hostname    = "hostname"
	Time        = "time"
	Algorithm   = "algorithm"
	Mode        = "snapshot"
	Job         = "job"
)

// Complete adds the host name and time, unless they are given, and puts the
// fields in order: E and C, any others, and then the three that all files have.
func (s Snapshot) Complete(node string) Snapshot {
	if _, given := s.Get(Hostname); !given {
		s = append(s, Field{Hostname, ring.Short(node)})
	}
	if _, given := s.Get(Time); !given {
		s = append(s, Field{Time, uptime()})
	}
	place := map[string]int{E: -2, C: -1, Coordinator: 1, Hostname: 2, Time: 3}
	slices.SortStableFunc(s, func(a, b Field) int { return place[a.Key] - place[b.Key] })
	return s
}

// Of is the file for what a state machine saved.
func Of(saved *elect.Snapshot, wire elect.Wire, self ring.ID, time string) (s Snapshot) {
	names := wire.Names
	if saved.C != nil {
		s = append(s, Field{E, names.Format(ring.Line{Letter: ring.E, List: saved.E})},
			Field{C, names.Format(ring.Line{Letter: ring.C, List: saved.C})})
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

// Conflict is a key that shows two snapshots to be of different elections, or "".
func (s Snapshot) Conflict(other Snapshot) string {
	for _, key := range []string{Coordinator, C, Algorithm, Mode, Job} {
		ours, _ := s.Get(key)
		if theirs, _ := other.Get(key); ours != theirs {
			return key
		}
	}
	return ""
}
