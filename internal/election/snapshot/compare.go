package snapshot

import (
	"errors"
	"fmt"
	"slices"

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
	markEarlierTerms(files)
	d.markThoseLeftOut(files)
	good, err := agree(files)
	if err != nil {
		return files, "", err
	}
	result, err := d.result(files, good)
	if err != nil {
		return files, "", err
	}

	verdict = fmt.Sprintf("%d of %d nodes agree that %s", len(good), len(files), result)
	for _, state := range []State{behind, missing} {
		nodes := d.Ring.Where(func(id cluster.ID) bool { return files[id].State == state })
		if len(nodes) > 0 {
			verdict += fmt.Sprintf("; %s: %s", state, d.Ring.Names(nodes, ", "))
		}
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

// result is what the good files agree on, unless that shows a failure.
func (d Folder) result(files, good []File) (string, error) {
	if slices.ContainsFunc(files, func(f File) bool { return f.fields.Has(Term) }) {
		return endOfJob(good)
	}
	if len(good) == 0 {
		return "", fmt.Errorf("no node has a snapshot in %s", d.Path)
	}
	return good[0].Coordinator + " is the coordinator", d.checkWinnerKnew(files, good)
}

// checkWinnerKnew is for --coordinator-only, where nothing runs unless the winner knows.
func (d Folder) checkWinnerKnew(files, good []File) error {
	if !good[0].fields.Has(CoordinatorOnly) {
		return nil
	}
	const risk = "so the command may have run nowhere"
	winner := good[0].Coordinator
	if id, err := d.Ring.Find(winner); err != nil || files[id].State == missing {
		return fmt.Errorf("%s won, but has no snapshot here, %s", winner, risk)
	}
	if slices.ContainsFunc(good, func(f File) bool { return f.Node == winner && f.fields.Has(Unconfirmed) }) {
		return fmt.Errorf("%s won, but has not started the command", winner)
	}
	// The winner's file may be that of an earlier run with the same result.
	for _, f := range good {
		if f.fields.Has(Unconfirmed) {
			return fmt.Errorf("%s won, but never confirmed that to %s, %s", winner, f.Node, risk)
		}
	}
	return nil
}
