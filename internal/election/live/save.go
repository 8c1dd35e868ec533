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
	add := func(key, value string) { s = append(s, snapshot.Field{Key: key, Value: value}) }
	if unconfirmed {
		add(snapshot.Unconfirmed, r.Names.Name(saved.Coordinator))
	}
	if saved.C != nil {
		add(snapshot.E, ring.Format(r.Names, ring.Line{Letter: ring.E, List: saved.E}))
		add(snapshot.C, ring.Format(r.Names, ring.Line{Letter: ring.C, List: saved.C}))
		if r.Names.Order == cluster.Lowest { // or the file would seem to name the wrong winner
			add(snapshot.Elect, string(cluster.Lowest))
		}
	}
	if r.Job != "" {
		add(snapshot.Job, r.Job)
	}
	if r.Env.CoordinatorOnly {
		add(snapshot.CoordinatorOnly, "true")
	}
	if !elect.IsAssignment(r.Algorithm, r.Mode) {
		add(snapshot.Algorithm, r.Algorithm.Name)
		add(snapshot.Mode, r.Mode.Name)
		add("state", string(saved.State))
	}
	if len(saved.Channels) > 0 {
		add("channels", strconv.Itoa(len(saved.Channels)))
	}
	for i, channel := range saved.Channels {
		prefix := fmt.Sprintf("channel_%d_", i+1)
		add(prefix+"from", r.Names.Name(channel.From))
		add(prefix+"lines", strconv.Itoa(len(channel.Messages)))
		for j, m := range channel.Messages {
			add(prefix+"line_"+strconv.Itoa(j+1), r.Encode(m))
		}
	}
	add(snapshot.Coordinator, r.Names.Name(saved.Coordinator))
	add(snapshot.Time, r.clock.Read())

	name := r.Names.Name(r.Self)
	return s.Complete(name).Save(name + snapshot.Suffix)
}
