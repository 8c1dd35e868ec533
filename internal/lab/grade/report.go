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

	"ringcat/internal/lab"
	"ringcat/internal/study/draw"
	"ringcat/internal/study/trace"
)

// maxDrawn is how many messages a report's diagram shows.
const maxDrawn = 300

// WriteReport fills a folder with the findings, and with each run's log, trace and diagram.
func (g *Grade) WriteReport(dir string) error {
	err := errors.Join(os.MkdirAll(dir, 0o777), removeRuns(dir))
	if err != nil {
		return err
	}
	files := map[string][]byte{"findings.txt": []byte(g.Text())}
	for _, r := range g.runs {
		files[r.name+".txt"] = []byte(r.log())
		files[r.name+".jsonl"], files[r.name+".svg"], err = r.draw()
		if err != nil {
			return err
		}
	}
	for name, content := range files {
		err := os.WriteFile(filepath.Join(dir, name), content, 0o666)
		if err != nil {
			return err
		}
	}
	return nil
}

// removeRuns removes what an earlier report said of its runs, which may not all be run again.
func removeRuns(dir string) error {
	names, _ := scenarioNames()
	for _, name := range names {
		for _, extension := range []string{".txt", ".jsonl", ".svg"} {
			err := os.Remove(filepath.Join(dir, name+extension))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// log tells the run in order of time, and then shows the files that it wrote.
func (r *run) log() string {
	var log strings.Builder
	fmt.Fprintf(&log, "scenario: %s\nnodes: %s\nport: %d\nstart order: %s\nshared directory: %t\n\n",
		r.name, r.names.List(lab.Every(r.hosts())), r.port, r.order, r.shared)
	events := slices.Concat(r.Events, r.output)
	for _, m := range r.Wire.Messages {
		events = append(events, lab.Event{Time: m.Sent, Host: m.From, What: lab.OnWire, Message: m})
	}
	slices.SortStableFunc(events, func(a, b lab.Event) int { return cmp.Compare(a.Time, b.Time) })
	for _, event := range events {
		fmt.Fprintf(&log, "%7.3f %s\n", event.Time.Seconds(), r.names.Event(event))
	}
	if r.Stopped != "" {
		fmt.Fprintln(&log, "\nThe lab ended the run:", r.Stopped)
	}
	if r.Wire.Incomplete != "" {
		fmt.Fprintln(&log, "\nSome messages are missing:", r.Wire.Incomplete)
	}
	for _, file := range r.Files {
		place := "the shared directory"
		if file.Host != lab.SharedHost {
			place = r.names[file.Host]
		}
		fmt.Fprintf(&log, "\nfile %s, in %s:\n", lab.Printable(file.Path), place)
		for line := range strings.Lines(file.Content) {
			fmt.Fprintln(&log, "   ", lab.Printable(strings.TrimSuffix(line, "\n")))
		}
	}
	return log.String()
}

// draw gives the run's trace and its diagram.
func (r *run) draw() (jsonl, svg []byte, err error) {
	shown := *r.Result
	shown.Wire.Messages = shown.Wire.Messages[:min(len(shown.Wire.Messages), maxDrawn)]
	var whole, start, picture bytes.Buffer
	var drawn trace.Run
	err = errors.Join(
		lab.WriteTrace(&whole, r.hosts(), r.Result),
		lab.WriteTrace(&start, r.hosts(), &shown),
		drawn.Read(r.name, &start),
	)
	if err != nil {
		return nil, nil, err
	}
	err = draw.New(&drawn).SVG(&picture)
	return whole.Bytes(), picture.Bytes(), err
}
