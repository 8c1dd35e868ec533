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

// reportNames names each folder's report after the folder. A name that is taken gets a number.
func reportNames(folders []string) []string {
	const mostBytes = 200 // a file's name may have 255
	var names []string
	for _, folder := range folders {
		absolute, _ := filepath.Abs(folder) // grading it reports a failure
		base := strings.NewReplacer(`\`, "_", "/", "_").Replace(text.Printable(filepath.Base(absolute)))
		base = strings.ToValidUTF8(base[:min(len(base), mostBytes)], "")
		name := base
		for number := 2; slices.Contains(names, name); number++ {
			name = fmt.Sprint(base, "-", number)
		}
		names = append(names, name)
	}
	return names
}

// writeReport fills a folder with the findings, and with each run's log, trace and diagram.
func (g *Grade) writeReport(dir string, o Outline) error {
	err := errors.Join(os.MkdirAll(dir, 0o777), removeRuns(dir, o))
	if err != nil {
		return err
	}
	write := func(name string, content []byte) error { return os.WriteFile(filepath.Join(dir, name), content, 0o666) }
	err = write("findings.txt", []byte(g.text()))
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
