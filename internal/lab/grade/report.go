//go:build linux

package grade

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ringcat/internal/common/files"
	"ringcat/internal/common/text"
	"ringcat/internal/study/draw"
	"ringcat/internal/study/trace"
)

// ownerFile says, in a report, which submission it is of.
const ownerFile = ".submission"

// claimReport gives the folder for a submission's report, which is named after it.
// A name that another submission has, in this grading or any other, gets a number.
func claimReport(reports, folder string) (string, error) {
	const mostBytes = 200               // a file's name may have 255
	absolute, _ := filepath.Abs(folder) // Resolve reports a failure
	base := strings.NewReplacer(`\`, "_", "/", "_").Replace(text.Printable(filepath.Base(absolute)))
	base = strings.ToValidUTF8(base[:min(len(base), mostBytes)], "")

	from, fromErr := Resolve(reports)
	to, toErr := Resolve(folder)
	owner, err := filepath.Rel(from, to) // this holds if both are moved together
	if err = cmp.Or(fromErr, toErr, err); err != nil {
		return "", err
	}
	dir := filepath.Join(reports, base)
	for number := 2; ; number++ {
		isOurs, err := claim(dir, owner+"\n")
		if isOurs || err != nil {
			return dir, err
		}
		dir = filepath.Join(reports, fmt.Sprint(base, "-", number))
	}
}

// claim reports whether a report is the owner's, or has now become so.
func claim(dir, owner string) (bool, error) {
	mark := filepath.Join(dir, ownerFile)
	if _, err := os.Lstat(mark); err != nil {
		err = cmp.Or(os.MkdirAll(dir, 0o777), files.Create(mark, []byte(owner), 0o666))
		if err != nil && !errors.Is(err, fs.ErrExist) { // another grading may have been first
			return false, err
		}
	}
	found, err := os.ReadFile(mark)
	return string(found) == owner, err
}

// writeReport fills a folder with the findings, and with each run's log, trace and
// diagram. A grading of only some checks adds to what is there.
func (g *Grade) writeReport(dir string, o Outline, only []string) (err error) {
	const findingsFile = "findings.txt"
	var findings []byte
	if len(only) == 0 {
		err = removeRuns(dir, o)
	} else {
		findings, _ = os.ReadFile(filepath.Join(dir, findingsFile)) // there may be none
		findings = fmt.Appendf(findings, "# With --only %s\n", strings.Join(only, " --only "))
	}
	write := func(name string, content []byte) error { return os.WriteFile(filepath.Join(dir, name), content, 0o666) }
	err = errors.Join(err, write(findingsFile, append(findings, g.text()...)))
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
