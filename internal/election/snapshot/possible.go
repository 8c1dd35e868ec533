package snapshot

import (
	"errors"
	"fmt"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// checkPossible says why no election can have left a node this snapshot, if none can.
func (d Folder) checkPossible(s Snapshot, node cluster.ID) error {
	r := d.Ring
	if s.Get(Elect) == string(cluster.Lowest) {
		r = d.lowest
	}
	coordinator, err := r.Find(s.Get(Coordinator))
	if err != nil {
		return fmt.Errorf("its coordinator %w", err)
	}
	// A node with an address may run on a host that has another node's name.
	owner, err := r.Find(s.Get(Hostname))
	if err == nil && owner != node && r.Nodes[node].Address == "" {
		return fmt.Errorf("it was saved by %s", r.Name(owner))
	}
	if !s.Has(C) {
		return nil
	}
	line, err := ring.Parse(r, s.Get(C))
	switch {
	case err != nil:
		return fmt.Errorf("in its C line, %w", err)
	case line.Letter != ring.C:
		return errors.New("its C is an E line")
	case !line.Has(node):
		return fmt.Errorf("its C line leaves out %s", r.Name(node))
	case !line.Has(coordinator):
		return fmt.Errorf("its C line leaves out its coordinator, %s", r.Name(coordinator))
	case !d.RanksUnknown && line.Winner() != coordinator:
		return fmt.Errorf("with --elect %s its C line elects %s, not %s", r.Order, r.Name(line.Winner()), r.Name(coordinator))
	}
	return nil
}
