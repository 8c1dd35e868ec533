package main

import (
	"os"
	"regexp"
	"slices"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/study/draw"
	"ringcat/internal/study/trace"
)

var drawVerb = &cli.Verb{
	Name:     "draw",
	Operands: "[TRACE|DIRECTORY...]",
	Summary:  "Picture a trace as a space-time diagram, a ring or a mesh",
	Details: `A trace comes from ringlab run --trace, from ringctl sim --trace, or from each
node of homework4.sh --trace. A directory stands for its *.trace files; - or no
operand stands for stdin. Without --svg, --ring or --html, the diagram is text.`,
	Example: `ringctl sim --algorithm hs --size 8 --trace hs.trace
ringctl draw --ring hs.trace >stages.svg
ringctl draw --html hs.trace >hs.html
ringctl draw --clocks vector --grep token run.jsonl`,
	Define: func(c *cli.Call) cli.Action {
		d := &drawCall{Call: c}
		f := c.Flags
		f.BoolVar(&d.svg, "svg", false, "write the space-time diagram as an SVG picture")
		f.BoolVar(&d.ring, "ring", false, "write an SVG picture of the nodes in a circle, in a panel for each stage or unit of time")
		f.BoolVar(&d.html, "html", false, "write a page that plays the circle beside the space-time diagram")
		f.Func("grep", "draw only the messages and printed lines that match this `regex`", arg.Into(&d.Grep, regexp.Compile))
		cli.OneOf(f, &d.Clocks, "clocks", "show the logical clock of each event: `lamport|vector`", draw.Lamport, draw.Vector)
		f.Func("tick", "with --clocks, a printed line that matches this `regex` is an event too", arg.Into(&d.Tick, regexp.Compile))
		cli.OneOf(f, &d.By, "by", "what a panel shows: `stage|time` (default: stage for --ring, if there are stages)", draw.ByStage, draw.ByTime)
		f.Func("only", "draw only the stages, times or rounds `N[-M]`", d.Only.Set)
		f.BoolVar(&d.NoSnapshot, "no-snapshot", false, "leave out the snapshot's bars and marks")
		f.BoolVar(&d.Compact, "compact", false, "narrow the lanes of the diagram, for a large ring")
		f.BoolVar(&d.Times, "times", false, "begin each row of text with its time")
		return d.run
	},
}

type drawCall struct {
	*cli.Call
	draw.Options
	svg, ring, html bool
}

// check refuses options that would have no effect together.
func (d *drawCall) check(operands []string) error {
	hasPanels := d.ring || d.html
	switch {
	case d.html && (d.svg || d.ring):
		return cli.Usagef("--html cannot go with --svg or --ring\nhint: the page has both pictures")
	case !hasPanels && d.By != "":
		return cli.Usagef("--by says what a panel shows\nhint: add --ring or --html")
	case !hasPanels && !d.svg && d.Flags.Changed("only"):
		return cli.Usagef("--only takes a part of a picture\nhint: add --svg, --ring or --html")
	case d.Compact && (d.ring || !d.svg && !d.html):
		return cli.Usagef("--compact narrows a picture of the space-time diagram\nhint: use it with --svg or --html")
	case d.Times && (hasPanels || d.svg):
		return cli.Usagef("--times is for text\nhint: the pictures of a simulated run show its time already")
	case d.Tick != nil && d.Clocks == "":
		return cli.Usagef("--tick says what advances a clock\nhint: add --clocks lamport or --clocks vector")
	case len(operands) == 0 && cli.IsTerminal(d.Stdin):
		return cli.Usagef("name a trace\nhint: ringctl draw . takes every NAME.trace in this directory")
	}
	return nil
}

func (d *drawCall) run(operands []string) error {
	err := d.check(operands)
	if err != nil {
		return err
	}
	run, err := trace.Load(operands, d.Stdin)
	if err != nil {
		return cli.Exit{Status: 2, Err: err}
	}
	diagram := d.New(run)
	for _, note := range slices.Concat(run.Notes, diagram.Notes) {
		d.Note(note)
	}
	switch {
	case d.html:
		return diagram.HTML(d.Stdout)
	case d.ring:
		return diagram.Ring(d.Stdout)
	case d.svg:
		return diagram.SVG(d.Stdout)
	}
	return diagram.Text(d.Stdout, cli.IsTerminal(d.Stdout) && os.Getenv("NO_COLOR") == "")
}
