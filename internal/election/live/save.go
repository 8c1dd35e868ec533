package live

import (
	"cmp"
	"fmt"
	"strconv"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/snapshot"
)

// storeUnconfirmed saves again, with a key that fails "ringctl snapshot check".
// The winner's own file cannot tell, since it may be that of an earlier run.
func (d *driver) storeUnconfirmed(decision *elect.Decision) error {
	return d.store(cmp.Or(d.snapshot, &elect.Snapshot{Decision: *decision, State: d.state}), true)
}

// store writes what the machine saved to NAME.snapshot.
func (r *Run) store(saved *elect.Snapshot, unconfirmed bool) error {
	var s snapshot.Snapshot
	if unconfirmed {
		s.Add(snapshot.Unconfirmed, r.Names.Name(saved.Coordinator))
	}
	if saved.C != nil {
		s.Add(snapshot.E, ring.Format(r.Names, ring.Line{Letter: ring.E, List: saved.E}))
		s.Add(snapshot.C, ring.Format(r.Names, ring.Line{Letter: ring.C, List: saved.C}))
		if r.Names.Order == cluster.Lowest { // or the file would seem to name the wrong winner
			s.Add(snapshot.Elect, string(cluster.Lowest))
		}
	}
	if r.Job != "" {
		s.Add(snapshot.Job, r.Job)
	}
	if r.Env.CoordinatorOnly {
		s.Add(snapshot.CoordinatorOnly, "true")
	}
	if !elect.IsAssignment(r.Algorithm, r.Mode) {
		s.Add(snapshot.Algorithm, r.Algorithm.Name)
		s.Add(snapshot.Mode, r.Mode.Name)
		s.Add("state", string(saved.State))
	}
	if len(saved.Channels) > 0 {
		s.Add("channels", strconv.Itoa(len(saved.Channels)))
	}
	for i, channel := range saved.Channels {
		prefix := fmt.Sprintf("channel_%d_", i+1)
		s.Add(prefix+"from", r.Names.Name(channel.From))
		s.Add(prefix+"lines", strconv.Itoa(len(channel.Messages)))
		for j, m := range channel.Messages {
			s.Add(prefix+"line_"+strconv.Itoa(j+1), r.Encode(m))
		}
	}
	s.Add(snapshot.Coordinator, r.Names.Name(saved.Coordinator))
	s.Add(snapshot.Time, r.clock.Read())

	name := r.Names.Name(r.Self)
	return s.Complete(name).Save(snapshot.Path("", name))
}
