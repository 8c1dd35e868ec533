package snapshot

import (
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// A host that misses a run keeps its older file. If the other files prove that the
// run went on without it, that file is no more a fault than a missing one is.

// markEarlierTerms is for --failover.
func markEarlierTerms(files []File) {
	var last uint64
	for _, f := range files {
		if term, err := f.fields.number(Term); err == nil && f.fault == nil {
			last = max(last, term)
		}
	}
	for i, f := range files {
		term, err := f.fields.number(Term)
		if err == nil && term < last && (f.State == saved || f.State == stale) {
			files[i].markBehind()
		}
	}
}

// markThoseLeftOut is for the ring, whose C line says who took part.
func (d Folder) markThoseLeftOut(files []File) {
	newest := slices.MaxFunc(files, func(a, b File) int { return a.modified.Compare(b.modified.Time) })
	members := d.membersIn(newest)
	lacksResult := func(id cluster.ID) bool {
		return files[id].State != saved || files[id].fields.conflict(newest.fields) != ""
	}
	if len(members) < cluster.Majority(len(files)) || slices.ContainsFunc(members, lacksResult) {
		return
	}
	tookPart := ring.ListOf(&d.Ring.Topology, members).Has
	for id, f := range files {
		if tookPart(cluster.ID(id)) || !f.modified.Before(newest.modified.Time) {
			continue
		}
		// Two lists that share no node may be those of one run, and of two coordinators.
		isOfEarlierRun := f.State == saved && slices.ContainsFunc(d.membersIn(f), tookPart)
		if isOfEarlierRun || f.State == stale || f.State == otherJob {
			files[id].markBehind()
		}
	}
}

// membersIn is the nodes of a file's C line, or none.
func (d Folder) membersIn(f File) []cluster.ID {
	line, err := ring.Parse(d.Ring, f.fields.Get(C))
	if err != nil {
		return nil
	}
	return line.IDs()
}

func (f *File) markBehind() {
	f.State = behind
	f.fault = nil
}
