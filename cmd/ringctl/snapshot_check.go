package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/snapshot"
)

// A fileState is what "snapshot check" says of one node's file.
type fileState string

const (
	fileSaved      fileState = "saved"
	fileMissing    fileState = "missing"
	fileUnreadable fileState = "unreadable"
	fileStale      fileState = "stale"
	fileOtherJob   fileState = "other-job"
	fileImpossible fileState = "impossible"
)

// A snapshotDir is a directory of snapshots, and what is expected of each.
type snapshotDir struct {
	path    string
	ring    *cluster.Ring
	checker snapshot.Checker
	job     string
	since   moment
}

// checkSnapshots is "snapshot check": a row for each node, then the verdict.
func (c *call) checkSnapshots(o snapshotOptions, operands []string) error {
	if err := cli.AtMost(1, operands); err != nil {
		return err
	}
	if c.Flags.Changed("job") && o.job == "" { // as from an unset variable
		return cli.Usagef("--job is empty: give the job's name")
	}
	dir := snapshotDir{path: ".", job: cmp.Or(o.job, os.Getenv("RING_JOB")), since: o.since}
	if len(operands) == 1 && operands[0] != "" {
		dir.path = operands[0]
	}
	r, ranksKnown, err := c.ringOfSnapshots(dir.path)
	if err != nil {
		return err
	}
	dir.ring = r
	dir.checker = snapshot.NewChecker(r, ranksKnown)

	result := dir.compare()
	if err := c.Print(result.rows...); err != nil {
		return err
	}
	if len(result.faults) > 0 {
		return errors.Join(result.faults...)
	}
	saved := r.Size() - len(result.missing)
	if saved == 0 {
		return fmt.Errorf("no node has a snapshot in %s", dir.path)
	}
	verdict := fmt.Sprintf("%d of %d nodes agree that %s is the coordinator", saved, r.Size(), result.coordinator)
	if len(result.missing) > 0 {
		verdict += "; missing: " + r.Names(result.missing, ", ")
		if c.config.RequireAll {
			return errors.New(verdict)
		}
	}
	return c.Print(verdict + ".")
}

// A comparison is the result of reading every node's snapshot.
type comparison struct {
	rows        []string
	missing     []cluster.ID
	faults      []error
	coordinator string // in the first good snapshot
}

func (d snapshotDir) compare() comparison {
	var result comparison
	var first snapshot.Snapshot
	var firstName string
	for id := range cluster.ID(d.ring.Size()) {
		name := d.ring.Name(id)
		s, state, err := d.load(id)
		coordinator, _ := s.Get(snapshot.Coordinator)
		result.rows = append(result.rows, fmt.Sprintf("%s\t%s\t%s", name, state, cmp.Or(coordinator, "-")))
		switch {
		case state == fileMissing:
			result.missing = append(result.missing, id)
		case err != nil:
			result.faults = append(result.faults, err)
		case first == nil:
			first, firstName = s, name
			result.coordinator = coordinator
		case first.Conflict(s) != "":
			result.faults = append(result.faults, fmt.Errorf("%s and %s disagree on %s", firstName, name, first.Conflict(s)))
		}
	}
	return result
}

// load reads and judges a node's file. The snapshot is nil if the file is
// missing or unreadable. The error explains a state other than saved or missing.
func (d snapshotDir) load(id cluster.ID) (snapshot.Snapshot, fileState, error) {
	name := d.ring.Name(id)
	s, saved, err := loadRegularFile(filepath.Join(d.path, name+snapshot.Suffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fileMissing, nil
	}
	if err != nil {
		return nil, fileUnreadable, err
	}
	coordinator, _ := s.Get(snapshot.Coordinator)
	if _, err := cluster.Canonical(coordinator); err != nil {
		return nil, fileUnreadable, fmt.Errorf("the snapshot of %s names no coordinator", name)
	}
	job, hasJob := s.Get(snapshot.Job)
	switch {
	case d.job != "" && !hasJob:
		return s, fileOtherJob, fmt.Errorf("the snapshot of %s is of a run without a job, not of %s", name, text.Excerpt(d.job))
	case d.job != "" && job != d.job:
		return s, fileOtherJob, fmt.Errorf("the snapshot of %s is of the job %s, not of %s", name, text.Excerpt(job), text.Excerpt(d.job))
	case saved.Before(d.since.Time):
		return s, fileStale, fmt.Errorf("the snapshot of %s was saved at %s, before %s", name, saved, d.since)
	}
	if err := d.checker.Check(s, id); err != nil {
		return s, fileImpossible, fmt.Errorf("the snapshot of %s is impossible: %w", name, err)
	}
	return s, fileSaved, nil
}

// loadRegularFile gives a snapshot and the time of its file, since the time key
// has no date. It does not open a FIFO, which would wait for a writer.
func loadRegularFile(path string) (snapshot.Snapshot, moment, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, moment{}, err
	}
	if !info.Mode().IsRegular() {
		return nil, moment{}, fmt.Errorf("%s is not a regular file", path)
	}
	s, err := snapshot.Load(path)
	return s, moment{info.ModTime()}, err
}

// ringOfSnapshots is the ring that a directory's snapshots belong to. It comes
// from the nodes file there, or else from the usual one, or else from the snapshots.
func (c *call) ringOfSnapshots(dir string) (r *cluster.Ring, ranksKnown bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, false, err
	}
	nodesThere := filepath.Join(dir, "nodes")
	if _, err := os.Stat(nodesThere); err == nil {
		c.config.NodesFile = cmp.Or(c.config.NodesFile, nodesThere)
	}
	r, err = c.config.Ring()
	if !errors.Is(err, config.ErrNoNodes) {
		return r, true, err
	}
	r = ringNamedIn(dir, entries)
	if r.Size() == 0 {
		return nil, false, fmt.Errorf("no snapshots in %s", dir)
	}
	return r, false, nil
}

// ringNamedIn is the nodes that have a snapshot, or that one names in its C line or as coordinator.
func ringNamedIn(dir string, entries []os.DirEntry) *cluster.Ring {
	var b cluster.Builder // its errors are repeats, and names that no node has
	var coordinators []string
	for _, entry := range entries {
		name, found := strings.CutSuffix(entry.Name(), snapshot.Suffix)
		if !found || b.Add(name, "") != nil {
			continue
		}
		s, _, _ := loadRegularFile(filepath.Join(dir, entry.Name())) // a fault gets its row later
		coordinator, _ := s.Get(snapshot.Coordinator)
		coordinators = append(coordinators, coordinator)
		line, _ := s.Get(snapshot.C)
		named, err := ring.FromLine(line, cluster.Highest)
		if err != nil {
			continue
		}
		for _, node := range named.Nodes {
			_ = b.Add(node.Name, "")
		}
	}
	known := b.Ring(cluster.Highest)
	for _, coordinator := range coordinators {
		if _, err := known.Find(coordinator); err != nil { // it may be short for a node that is known
			_ = b.Add(coordinator, "")
		}
	}
	return b.Ring(cluster.Highest)
}
