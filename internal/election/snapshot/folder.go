package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// A Folder is a directory of snapshots, and what is expected of each.
type Folder struct {
	Path string
	Ring *cluster.Ring
	// RanksUnknown is set if the ring comes from RingNamedIn: its nodes may have had priorities.
	RanksUnknown bool
	Job          string // empty for any
	Since        Moment
	RequireAll   bool

	lowest *cluster.Ring // as --elect lowest ranks the nodes
}

// A State is what is said of one node's file.
type State string

const (
	saved      State = "saved"
	missing    State = "missing"
	unreadable State = "unreadable"
	stale      State = "stale"
	otherJob   State = "other-job"
	impossible State = "impossible"
	behind     State = "behind" // the last run, or the last term of --failover, went on without its node
)

// A File is one node's snapshot, as it has been judged.
type File struct {
	Node        string
	State       State
	Coordinator string // empty if it names none

	fields   Snapshot
	modified Moment
	fault    error // nil unless the state fails the check
}

func (d Folder) read(id cluster.ID) File {
	f := File{Node: d.Ring.Name(id)}
	s, modified, err := LoadWithTime(Path(d.Path, f.Node))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		f.State = missing
	case err != nil:
		f.State, f.fault = unreadable, err
	default:
		f.fields = s
		f.modified = modified
		f.State, err = d.judge(s, id, modified)
		if err != nil {
			f.fault = fmt.Errorf("the snapshot of %s %w", f.Node, err)
		}
	}
	if f.State != unreadable {
		f.Coordinator = s.Get(Coordinator)
	}
	return f
}

// judge looks at one snapshot by itself. Its error goes on from "the snapshot of NAME".
func (d Folder) judge(s Snapshot, id cluster.ID, modified Moment) (State, error) {
	knowsNone := s.Has(Term) && !s.Has(Coordinator)
	if _, err := cluster.Canonical(s.Get(Coordinator)); err != nil && !knowsNone {
		return unreadable, errors.New("names no coordinator")
	}
	if err := s.checkFailoverKeys(); err != nil {
		return unreadable, err
	}
	job := s.Get(Job)
	switch {
	case d.Job != "" && !s.Has(Job):
		return otherJob, fmt.Errorf("is of a run without a job, not of %s", text.Excerpt(d.Job))
	case d.Job != "" && job != d.Job:
		return otherJob, fmt.Errorf("is of the job %s, not of %s", text.Excerpt(job), text.Excerpt(d.Job))
	case modified.Before(d.Since.Time):
		return stale, fmt.Errorf("was saved at %s, before %s", modified, d.Since)
	case s.isOfEndedJob() && s.ended().Before(d.Since.Truncate(time.Second)):
		return stale, fmt.Errorf("is of a job that ended at %s, before %s", s.ended(), d.Since)
	case knowsNone:
		return behind, nil
	}
	if err := d.checkPossible(s, id); err != nil {
		return impossible, fmt.Errorf("is impossible: %w", err)
	}
	return saved, nil
}

// RingNamedIn is the nodes that have a snapshot, or that one names in its C line or as coordinator.
func RingNamedIn(dir string) (*cluster.Ring, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var b cluster.Builder // its errors are repeats, and names that no node has
	var coordinators []string
	for _, entry := range entries {
		name, found := strings.CutSuffix(entry.Name(), suffix)
		if !found || b.Add(name) != nil {
			continue
		}
		s, _, _ := LoadWithTime(filepath.Join(dir, entry.Name())) // a fault gets its row later
		coordinators = append(coordinators, s.Get(Coordinator))
		named, err := ring.FromLine(s.Get(C), cluster.Highest)
		if err != nil {
			continue
		}
		for _, node := range named.Nodes {
			_ = b.Add(node.Name)
		}
	}
	known := b.Ring(cluster.Highest)
	for _, coordinator := range coordinators {
		if _, err := known.Find(coordinator); err != nil { // it may be short for a node that is known
			_ = b.Add(coordinator)
		}
	}
	if known.Size() == 0 {
		return nil, fmt.Errorf("no snapshots in %s", dir)
	}
	return b.Ring(cluster.Highest), nil
}
