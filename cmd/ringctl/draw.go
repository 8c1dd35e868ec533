package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"ringcat/internal/election/draw"
	"ringcat/internal/election/trace"
)

var drawVerb = &verb{
	name:     "draw",
	operands: "[TRACE|DIRECTORY...]",
	summary:  "Picture a trace as a space-time diagram",
	details: `A trace comes from ringctl sim --trace, or from each node of a run with --trace.
A directory stands for its *.trace files; - or no operand stands for stdin.`,
	example: `ringctl sim --algorithm hs --size 8 --trace hs.trace
ringctl draw --svg hs.trace >hs.svg`,
	define: func(c *call) func([]string) error {
		svg := c.flags.Bool("svg", false, "write an SVG picture, not text")
		return func(operands []string) error {
			run, err := readTraces(c, operands)
			if err != nil {
				return err
			}
			diagram := draw.New(run)
			for _, note := range slices.Concat(run.Notes, diagram.Notes) {
				c.note(note)
			}
			if *svg {
				return diagram.SVG(c.stdout)
			}
			out, ok := c.stdout.(*os.File)
			return diagram.Text(c.stdout, ok && term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == "")
		}
	},
}

func readTraces(c *call, operands []string) (*trace.Run, error) {
	if len(operands) == 0 {
		if in, ok := c.stdin.(*os.File); ok && term.IsTerminal(int(in.Fd())) {
			return nil, usagef("name a trace\nhint: ringctl draw . takes every NAME.trace in this directory")
		}
		operands = []string{"-"}
	}
	run := &trace.Run{}
	for _, operand := range operands {
		if err := readTrace(c, run, operand); err != nil {
			return nil, badUsage{err}
		}
	}
	if run.Nodes == nil {
		return nil, usagef("no trace to draw: the input has no header\nhint: homework4.sh --trace and ringctl sim --trace FILE write traces")
	}
	return run, nil
}

func readTrace(c *call, run *trace.Run, name string) error {
	if name == "-" {
		return run.Read("stdin", c.stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return run.Read(name, file)
	}
	inside, _ := fs.Glob(os.DirFS(name), "*.trace") // only a bad pattern fails
	if inside == nil {
		return usagef("%s has no *.trace files\nhint: homework4.sh --trace writes them", name)
	}
	for _, entry := range inside {
		if err := readTrace(c, run, filepath.Join(name, entry)); err != nil {
			return err
		}
	}
	return nil
}
