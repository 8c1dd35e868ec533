//go:build linux

package grade

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ringcat/internal/common/text"
	"ringcat/internal/study/draw"
	"ringcat/internal/study/trace"
)

// ownerFile says, in a report, which submission it is of.
const ownerFile = ".submission"

// A report is the folder that holds the evidence of one submission.
type report struct {
	dir   string
	owner string // the way from the reports to the submission, which holds if both are moved
}

// isFree reports whether writing the report would replace none of another submission.
func (r report) isFree() bool {
	owner, err := os.ReadFile(filepath.Join(r.dir, ownerFile))
	return err != nil || string(owner) == r.owner
}

// placeReports names each folder's report after the folder. A name that is taken,
// now or by an earlier grading, gets a number.
func placeReports(reportDir string, folders []string) []report {
	const mostBytes = 200           // a file's name may have 255
	parent, _ := Resolve(reportDir) // writing a report tells of a failure
	var reports []report
	for _, folder := range folders {
		absolute, _ := filepath.Abs(folder) // grading it reports a failure
		base := strings.NewReplacer(`\`, "_", "/", "_").Replace(text.Printable(filepath.Base(absolute)))
		base = strings.ToValidUTF8(base[:min(len(base), mostBytes)], "")
		resolved, _ := Resolve(folder)
		owner, _ := filepath.Rel(parent, resolved)
		r := report{filepath.Join(reportDir, base), owner + "\n"}
		isChosen := func(other report) bool { return other.dir == r.dir }
		for number := 2; slices.ContainsFunc(reports, isChosen) || !r.isFree(); number++ {
			r.dir = filepath.Join(reportDir, fmt.Sprint(base, "-", number))
		}
		reports = append(reports, r)
	}
	return reports
}

// writeReport fills a folder with the findings, and with each run's log, trace and diagram.
func (g *Grade) writeReport(to report, o Outline) error {
	dir := to.dir
	err := errors.Join(os.MkdirAll(dir, 0o777), removeRuns(dir, o))
	if err != nil {
		return err
	}
	write := func(name string, content []byte) error { return os.WriteFile(filepath.Join(dir, name), content, 0o666) }
	err = errors.Join(write(ownerFile, []byte(to.owner)), write("findings.txt", []byte(g.text())))
	for _, r := range g.Runs {
		err = errors.Join(err, write(r.Name+".txt", []byte(r.Log)))
		if len(r.Trace) > 0 {
			picture, drawErr := r.draw()
			err = errors.Join(err, drawErr, write(r.Name+".jsonl", r.Trace), write(r.Name+".svg", picture))
		}
	}
	return err
}

// removeRuns removes what an earlier report said of its runs, which may not all be run again.
func removeRuns(dir string, o Outline) error {
	for _, name := range o.Runs {
		for _, extension := range []string{".txt", ".jsonl", ".svg"} {
			err := os.Remove(filepath.Join(dir, name+extension))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// maxDrawn is how many events a report's diagram shows.
const maxDrawn = 700

// draw gives a diagram of the start of the run.
func (r Run) draw() ([]byte, error) {
	lines := slices.Collect(bytes.Lines(r.Trace))
	start := slices.Concat(lines[:min(len(lines), 1+maxDrawn)]...)
	var drawn trace.Run
	err := drawn.Read(r.Name, bytes.NewReader(start))
	if err != nil {
		return nil, err
	}
	var picture bytes.Buffer
	err = draw.New(&drawn).SVG(&picture)
	return picture.Bytes(), err
}
