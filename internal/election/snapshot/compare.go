package snapshot

import (
	"errors"
	"fmt"

	"ringcat/internal/cluster"
)

// Check reads every node's snapshot. If together they show one run that went
// well, it says so in a sentence. It gives the files in any case.
func (d Folder) Check() (files []File, verdict string, err error) {
	// The election may have used only part of these nodes, as a step of a Slurm job does.
	lenient := *d.Ring
	lenient.Quorum = 1
	d.Ring = &lenient
	d.lowest = lenient.Ranked(cluster.Lowest)

	for id := range cluster.ID(d.Ring.Size()) {
		files = append(files, d.read(id))
	}
	good, err := agree(files)
	if err != nil {
		return files, "", err
	}
	if len(good) == 0 {
		return files, "", fmt.Errorf("no node has a snapshot in %s", d.Path)
	}
	verdict = fmt.Sprintf("%d of %d nodes agree that %s is the coordinator", len(good), len(files), good[0].Coordinator)
	if absent := d.Ring.Where(func(id cluster.ID) bool { return files[id].State == missing }); len(absent) > 0 {
		verdict += "; missing: " + d.Ring.Names(absent, ", ")
	}
	if d.RequireAll && len(good) < len(files) {
		return files, "", errors.New(verdict)
	}
	return files, verdict + ".", nil
}

// agree gives the good files, and every fault within or between the files.
func agree(files []File) (good []File, err error) {
	var faults []error
	for _, f := range files {
		if f.State != saved {
			faults = append(faults, f.fault)
			continue
		}
		good = append(good, f)
		if key := good[0].fields.conflict(f.fields); key != "" {
			faults = append(faults, fmt.Errorf("%s and %s disagree on %s", good[0].Node, f.Node, key))
		}
	}
	return good, errors.Join(faults...)
}
