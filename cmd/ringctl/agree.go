package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ringcat/internal/election/config"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/snapshot"
)

// checkSnapshots is "snapshot check": a line for each node, then the verdict.
func (c *call) checkSnapshots(operands []string) error {
	if err := atMost(1, operands); err != nil {
		return err
	}
	dir := cmp.Or(strings.Join(operands, ""), ".")
	r, err := c.nodesOf(dir)
	if err != nil {
		return err
	}
	var rows []string
	var missing []ring.ID
	var first snapshot.Snapshot
	var firstName string
	var fault error
	for id := range ring.ID(r.Size()) {
		s, err := snapshot.Load(filepath.Join(dir, r.Name(id)+snapshot.Suffix))
		winner, _ := s.Get(snapshot.Coordinator)
		if _, unfit := ring.Canonical(winner); err == nil && unfit != nil {
			err = fmt.Errorf("the snapshot of %s names no coordinator", r.Name(id))
		}
		row := "saved\t" + winner
		switch {
		case errors.Is(err, fs.ErrNotExist):
			row, missing = "missing\t-", append(missing, id)
		case err != nil:
			row, fault = "unreadable\t-", errors.Join(fault, err)
		case first == nil:
			first, firstName = s, r.Name(id)
		case first.Conflict(s) != "":
			fault = errors.Join(fault, fmt.Errorf("%s and %s disagree on %s", firstName, r.Name(id), first.Conflict(s)))
		}
		rows = append(rows, r.Name(id)+"\t"+row)
	}
	saved := r.Size() - len(missing)
	if err := cmp.Or(c.print(rows...), fault); err != nil {
		return err
	} else if saved == 0 {
		return fmt.Errorf("no node has a snapshot in %s", dir)
	}
	winner, _ := first.Get(snapshot.Coordinator)
	verdict := fmt.Sprintf("%d of %d nodes agree that %s is the coordinator", saved, r.Size(), winner)
	if len(missing) > 0 {
		verdict += "; missing: " + r.Names(missing, ", ")
		if c.config.RequireAll {
			return errors.New(verdict)
		}
	}
	return c.print(verdict + ".")
}

// nodesOf is the ring that a folder's snapshots belong to. Without a nodes file
// here or there, it is the nodes that have a snapshot or that a C line names.
func (c *call) nodesOf(dir string) (*ring.Ring, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, "nodes")); err == nil && dir != "." {
		c.config.NodesFile = cmp.Or(c.config.NodesFile, filepath.Join(dir, "nodes"))
	}
	if r, err := c.config.Ring(); !errors.Is(err, config.ErrNoNodes) {
		return r, err
	}
	var b ring.Builder // it leaves out repeats, and files that no node would write
	for _, entry := range entries {
		if name, found := strings.CutSuffix(entry.Name(), snapshot.Suffix); found && b.Add(name, "") == nil {
			s, _ := snapshot.Load(filepath.Join(dir, entry.Name()))
			line, _ := s.Get(snapshot.C)
			if named, err := ring.FromLine(line, c.config.Order); err == nil {
				for _, node := range named.Nodes {
					_ = b.Add(node.Name, "")
				}
			}
		}
	}
	if r := b.Ring(c.config.Order); r.Size() > 0 {
		return r, nil
	}
	return nil, fmt.Errorf("no snapshots in %s", dir)
}
