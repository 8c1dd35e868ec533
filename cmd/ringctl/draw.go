package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"ringcat/internal/common/cli"
	"ringcat/internal/study/draw"
	"ringcat/internal/study/trace"
)

var drawVerb = &cli.Verb{
	Name:     "draw",
	Operands: "[TRACE|DIRECTORY...]",
	Summary:  "Picture a trace as a space-time diagram or as a ring",
	Details: `A trace comes from ringctl sim --trace, or from each node of a run with --trace.
A directory stands for its *.trace files; - or no operand stands for stdin.
Without --svg, --ring or --html, the diagram is written as text.`,
	Example: `ringctl sim --algorithm hs --size 8 --trace hs.trace
ringctl draw --ring hs.trace >stages.svg
ringctl draw --html hs.trace >hs.html`,
	Define: func(base *cli.Call) cli.Action {
		c := &call{Call: base}
		o := &drawOptions{}
		c.Flags.BoolVar(&o.svg, "svg", false, "write the space-time diagram as an SVG picture")
		c.Flags.BoolVar(&o.ring, "ring", false, "write an SVG picture of the ring, in a panel for each stage or unit of time")
		c.Flags.BoolVar(&o.html, "html", false, "write a page that plays the ring beside the space-time diagram")
		c.Flags.Var(&o.by, "by", "what a panel shows (default: stage for --ring, if there are stages; otherwise time)")
		c.Flags.Var(&o.only, "only", "draw only the panels of these stages or times")
		c.Flags.BoolVar(&o.noSnapshot, "no-snapshot", false, "leave out the snapshot's bars and marks")
		c.Flags.BoolVar(&o.compact, "compact", false, "narrow the lanes of the diagram, for a large ring")
		c.Flags.BoolVar(&o.times, "times", false, "begin each row of text with its time")
		return func(operands []string) error { return o.draw(c, operands) }
	},
}

type drawOptions struct {
	svg, ring, html            bool
	by                         draw.Grouping
	only                       draw.Range
	noSnapshot, compact, times bool
}

// check refuses options that would have no effect together.
func (o *drawOptions) check(c *call) error {
	hasPanels := o.ring || o.html
	switch {
	case o.html && (o.svg || o.ring):
		return cli.Usagef("--html cannot go with --svg or --ring\nhint: the page has both pictures")
	case !hasPanels && (c.Flags.Changed("by") || c.Flags.Changed("only")):
		return cli.Usagef("--by and --only choose panels\nhint: add --ring or --html")
	case o.compact && (o.ring || !o.svg && !o.html):
		return cli.Usagef("--compact narrows a picture of the space-time diagram\nhint: use it with --svg or --html")
	case o.times && (hasPanels || o.svg):
		return cli.Usagef("--times is for text\nhint: the pictures of a simulated run show its time already")
	}
	return nil
}

func (o *drawOptions) draw(c *call, operands []string) error {
	err := o.check(c)
	if err != nil {
		return err
	}
	run, err := readTraces(c, operands)
	if err != nil {
		return err
	}
	diagram := draw.New(run)
	diagram.By = o.by
	diagram.Only = o.only
	diagram.Compact = o.compact
	diagram.Times = o.times
	if o.noSnapshot {
		diagram.HideSnapshot()
	}
	for _, note := range slices.Concat(run.Notes, diagram.Notes) {
		c.Note(note)
	}
	switch {
	case o.html:
		err = diagram.HTML(c.Stdout)
	case o.ring:
		err = diagram.Ring(c.Stdout)
	case o.svg:
		err = diagram.SVG(c.Stdout)
	default:
		out, isFile := c.Stdout.(*os.File)
		colour := isFile && term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == ""
		err = diagram.Text(c.Stdout, colour)
	}
	if errors.As(err, new(draw.PanelError)) {
		return cli.Exit{Status: 2, Err: err}
	}
	return err
}

func readTraces(c *call, operands []string) (*trace.Run, error) {
	if len(operands) == 0 {
		in, isFile := c.Stdin.(*os.File)
		if isFile && term.IsTerminal(int(in.Fd())) {
			return nil, cli.Usagef("name a trace\nhint: ringctl draw . takes every NAME.trace in this directory")
		}
		operands = []string{"-"}
	}
	run := &trace.Run{}
	for _, operand := range operands {
		err := readTrace(c, run, operand)
		if err != nil {
			return nil, cli.Exit{Status: 2, Err: err}
		}
	}
	if run.Nodes == nil {
		return nil, cli.Usagef("no trace to draw: the input has no header\nhint: homework4.sh --trace and ringctl sim --trace FILE write traces")
	}
	return run, nil
}

// readTrace adds stdin, a file, or the traces in a directory to the run.
func readTrace(c *call, run *trace.Run, name string) error {
	if name == "-" {
		return run.Read("stdin", c.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return fmt.Errorf("open %s: %w", trace.FileName(name), errors.Unwrap(err))
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.IsDir() {
		return run.Read(name, file)
	}
	entries, err := file.ReadDir(0)
	if err != nil {
		return fmt.Errorf("read %s: %w", trace.FileName(name), errors.Unwrap(err))
	}
	var traces []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".trace" {
			traces = append(traces, filepath.Join(name, entry.Name()))
		}
	}
	if traces == nil {
		return fmt.Errorf("%s has no *.trace files\nhint: homework4.sh --trace writes them", trace.FileName(name))
	}
	slices.Sort(traces)
	for _, path := range traces {
		err := readTrace(c, run, path)
		if err != nil {
			return err
		}
	}
	return nil
}
