//go:build linux

package homework

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

// A purpose is what a file seems to be for.
type purpose int

const (
	snapshotFile purpose = iota // its name or its keys say so
	otherFile
	logFile
	scratchFile
)

var (
	scratchName    = pattern(`(^|[^a-z])(tmp|temp|debug)`)
	scratchPlace   = pattern(`^/(tmp|var/tmp|dev/shm)/`)
	snapshotName   = pattern(`snap|checkpoint`)
	logName        = pattern(`(^|[^a-z])(logs?|logfile|trace|stdout|stderr)($|[^a-z])|\.(out|err)$`)
	recommendedKey = pattern(`(?m)^hostname=`)
)

func purposeOf(file lab.File) purpose {
	place := strings.ToLower(file.Path)
	name := path.Base(place)
	switch {
	case scratchName().MatchString(name):
		return scratchFile
	case snapshotName().MatchString(name):
		return snapshotFile
	case logName().MatchString(place) && !scratchPlace().MatchString(place):
		return logFile
	case strings.Contains(name, "state") || recommendedKey().MatchString(file.Content):
		return snapshotFile
	case scratchPlace().MatchString(place) || scratchName().MatchString(place):
		return scratchFile
	case keyword().MatchString(name):
		return snapshotFile
	default:
		return otherFile
	}
}

// A document is a file that has been read.
type document struct {
	lab.File
	purpose purpose
	lines   []line
	writer  network.Host // lab.SharedHost if neither its place nor its name tells
	stated  []claim
}

func (r *run) read(file lab.File) *document {
	d := &document{File: file, purpose: purposeOf(file), lines: r.reader.lines(file.Content), writer: file.Host}
	if d.writer == lab.SharedHost {
		d.writer = r.namedIn(file.Path)
	}
	d.stated = statements(d.lines)
	if text, found := speaksOfItself(d.lines); found && len(d.stated) == 0 {
		writer := d.writer
		if writer == lab.SharedHost {
			writer = r.winner() // the scenarios without a shared directory show whether it was
		}
		d.stated = []claim{{r.numbers[writer], text}}
	}
	if d.purpose == logFile && len(d.stated) > 0 {
		d.stated = d.stated[len(d.stated)-1:] // the earlier lines are history
	}
	return d
}

var hostName = pattern(`ukko(\d{1,9})`)

// namedIn gives the host that a file is named after, or lab.SharedHost.
func (r *run) namedIn(path string) network.Host {
	match := hostName().FindStringSubmatch(path)
	if match == nil || !slices.Contains(r.numbers, toNumber(match[1])) {
		return lab.SharedHost
	}
	return network.Host(slices.Index(r.numbers, toNumber(match[1])))
}

// documentsOf lists the files that a host may have written. In a shared directory
// where none has its name, those named after others count: they may be named after the winner.
func (r *run) documentsOf(host network.Host) []*document {
	hasOwn := slices.ContainsFunc(r.documents, func(d *document) bool { return d.Host == lab.SharedHost && d.writer == host })
	return slices.DeleteFunc(slices.Clone(r.documents), func(d *document) bool {
		if d.Host != lab.SharedHost {
			return d.Host != host
		}
		return hasOwn && d.writer != host && d.writer != lab.SharedHost
	})
}

// A standing is how a host's files name the coordinator.
type standing int

const (
	unsaved      standing = iota
	right                 // they name the winner
	wrong                 // they state that another host is the coordinator
	unclear               // they name the winner and others, or not as the coordinator
	maybeScratch          // the winner is named only in a file that may be no snapshot
)

// A quotation is a claim in a file.
type quotation struct {
	claim
	file lab.File
}

// A saving is what a host saved, and the lines that show it.
type saving struct {
	standing   standing
	quotations []quotation
}

func (s saving) String() string {
	const mostShown = 3
	var shown []string
	for _, q := range s.quotations {
		words := fmt.Sprintf("%s in %s", excerpt(q.line), excerpt(q.file.Path))
		if !slices.Contains(shown, words) && len(shown) < mostShown {
			shown = append(shown, words)
		}
	}
	return strings.Join(shown, ", and ")
}

// findSaved reads the files that are likeliest to be a host's snapshot, and passes over the rest.
func (r *run) findSaved(host network.Host) saving {
	documents := r.documentsOf(host)
	quote := func(read func(*document) []claim, purposes ...purpose) []quotation {
		var quotations []quotation
		for _, d := range documents {
			if slices.Contains(purposes, d.purpose) {
				for _, c := range read(d) {
					quotations = append(quotations, quotation{c, d.File})
				}
			}
		}
		return quotations
	}
	hasSnapshot := slices.ContainsFunc(documents, func(d *document) bool { return d.purpose == snapshotFile && len(d.lines) > 0 })
	likeliest := otherFile
	if hasSnapshot {
		likeliest = snapshotFile
	}

	stated := quote(statedIn, snapshotFile, otherFile)
	if len(stated) == 0 && !hasSnapshot {
		stated = quote(statedIn, logFile)
	}
	if len(stated) > 0 {
		return r.weigh(append(stated, quote(r.hintedIn, snapshotFile)...))
	}
	if s := r.weigh(quote(r.hintedIn, likeliest)); s.standing != wrong {
		// Words that we do not know will do, since only the coordinator can be singled
		// out by every host. But not beside a "leader=None", which says otherwise.
		if slices.ContainsFunc(s.quotations, isBesideKeyword) {
			s.standing = unclear
		}
		return s
	}
	if s := r.weigh(quote(func(d *document) []claim { return nearKeyword(d.lines) }, likeliest)); s.standing != wrong {
		return saving{unclear, s.quotations}
	}
	anything := func(d *document) []claim { return slices.Concat(d.stated, r.hintedIn(d)) }
	if s := r.weigh(quote(anything, otherFile, logFile, scratchFile)); s.standing != wrong {
		return saving{maybeScratch, s.quotations}
	}
	return saving{}
}

func isBesideKeyword(q quotation) bool { return keyword().MatchString(strings.ToLower(q.file.Content)) }

func statedIn(d *document) []claim { return d.stated }

// hintedIn gives the hosts that a file singles out, if it states nothing.
func (r *run) hintedIn(d *document) []claim {
	if len(d.stated) > 0 {
		return nil
	}
	return r.reader.singledOut(d.lines)
}

// weigh gives wrong unless the winner is named. It puts one line for each side first.
func (r *run) weigh(quotations []quotation) saving {
	namesWinner := func(q quotation) bool { return q.number == r.numbers[r.winner()] }
	others := slices.DeleteFunc(slices.Clone(quotations), namesWinner)
	winner := slices.IndexFunc(quotations, namesWinner)
	switch {
	case winner < 0:
		return saving{wrong, quotations}
	case len(others) == 0:
		return saving{right, quotations}
	default:
		return saving{unclear, append([]quotation{quotations[winner]}, others...)}
	}
}

// announced is the last of the assignment's sentences that a host printed.
func (r *run) announced(host network.Host) (c claim, found bool) {
	for _, l := range r.reader.lines(r.printed(host, lab.Stdout, lab.Stderr)) {
		if match := assignmentForm().FindStringSubmatch(l.plain); match != nil {
			c, found = claim{toNumber(match[1]), l.text}, true
		}
	}
	return c, found
}
