//go:build linux

package homework

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ringcat/internal/lab"
	"ringcat/internal/lab/grade"
)

// evidence is what a report shows of the run.
func (r *run) evidence() (grade.Run, error) {
	var trace bytes.Buffer
	err := lab.WriteTrace(&trace, r.hosts(), r.Result)
	return grade.Run{Name: r.name, Log: r.log(), Trace: trace.Bytes()}, err
}

// log tells the run in order of time, and then shows the files that it wrote.
func (r *run) log() string {
	var log strings.Builder
	fmt.Fprintf(&log, "scenario: %s\nnodes: %s\nport: %d\nstart order: %s\nshared directory: %t\n\n",
		r.name, r.names.List(lab.Every(r.hosts())), r.port, r.order, r.shared)
	events := slices.Concat(r.Events, r.Printed)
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
	if r.Starvation.Lost > time.Second {
		fmt.Fprintf(&log, "\nThe hosts waited %.1f s for a busy machine, which counted towards no time-out.\n", r.Starvation.Lost.Seconds())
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
