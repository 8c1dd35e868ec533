package failover

import (
	"strconv"

	"ringcat/internal/election/snapshot"
	"ringcat/internal/failover/node"
)

// termKey is the key of RING_TERM in a snapshot.
const termKey = "term"

func (d *driver) snapshotPath() string { return d.Ring.Name(d.Self) + snapshot.Suffix }

func (d *driver) saveSnapshot(holder node.ID, term uint64) error {
	s := snapshot.Snapshot{
		{Key: termKey, Value: strconv.FormatUint(term, 10)},
		{Key: snapshot.Coordinator, Value: d.name(holder)},
	}
	if d.Name != "" {
		s = append(s, snapshot.Field{Key: snapshot.Job, Value: d.Name})
	}
	return s.Complete(d.Ring.Name(d.Self)).Save(d.snapshotPath())
}

// termOfSnapshot is the term in this node's snapshot, or 0 if there is none.
func (d *driver) termOfSnapshot() uint64 {
	s, err := snapshot.Load(d.snapshotPath())
	if err != nil {
		return 0
	}
	value, _ := s.Get(termKey)
	term, err := strconv.ParseUint(value, 10, 52)
	if err != nil {
		return 0
	}
	return term
}
