package snapshot

import (
	"cmp"
	"slices"

	"ringcat/internal/cluster"
)

// The keys with a meaning of their own.
const (
	E           = "E"
	C           = "C"
	Elect       = "elect" // is "lowest" beside a C line whose lowest node won, and otherwise absent
	Algorithm   = "algorithm"
	Mode        = "snapshot"
	Job         = "job"
	Coordinator = "coordinator"
	Hostname    = "hostname"
	Time        = "time"
)

// The keys of a run with --coordinator-only.
const (
	CoordinatorOnly = "coordinator_only" // is "true"
	Unconfirmed     = "unconfirmed"      // names a winner that may never have started the command
)

// The keys of a run with --failover. Status and Ended come once the job is over.
const (
	Term   = "term"   // RING_TERM, in decimal
	Status = "status" // the job's exit status, in decimal
	Ended  = "ended"  // when it ended, in the form of RFC 3339
)

// Get is the value of a key, or "" if it is absent.
func (s Snapshot) Get(key string) string {
	for _, f := range s {
		if f.Key == key {
			return f.Value
		}
	}
	return ""
}

// Has reports whether a key is present.
func (s Snapshot) Has(key string) bool {
	return slices.ContainsFunc(s, func(f Field) bool { return f.Key == key })
}

// Add puts a field at the end.
func (s *Snapshot) Add(key, value string) { *s = append(*s, Field{key, value}) }

// Without is a copy that lacks the given keys.
func (s Snapshot) Without(keys ...string) Snapshot {
	return slices.DeleteFunc(slices.Clone(s), func(f Field) bool { return slices.Contains(keys, f.Key) })
}

// Merge is a copy with newer fields. Each takes the place of the field with its
// key, or else goes at the end. A key that is twice among them stays twice, for
// Format to refuse.
func (s Snapshot) Merge(newer Snapshot) Snapshot {
	places := make(map[string]int, len(s))
	for i, f := range s {
		places[f.Key] = i
	}
	merged := slices.Clone(s)
	for _, f := range newer {
		if i, found := places[f.Key]; found {
			merged[i] = f
			delete(places, f.Key)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

// Complete adds the host name and time, unless they are given, and puts the
// fields in order: E and C, any others, and then the three that all files have.
func (s Snapshot) Complete(node string) Snapshot {
	if !s.Has(Hostname) {
		s.Add(Hostname, cluster.Short(node))
	}
	if !s.Has(Time) {
		s.Add(Time, uptime())
	}
	place := map[string]int{E: -2, C: -1, Coordinator: 1, Hostname: 2, Time: 3} // any other key has 0
	slices.SortStableFunc(s, func(a, b Field) int { return cmp.Compare(place[a.Key], place[b.Key]) })
	return s
}

// conflict is a key that shows two snapshots to be of different elections, or "".
func (s Snapshot) conflict(other Snapshot) string {
	for _, key := range []string{Coordinator, C, Algorithm, Mode, Job, CoordinatorOnly, Term} {
		if s.Get(key) != other.Get(key) {
			return key
		}
	}
	return ""
}
