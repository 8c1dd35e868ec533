package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// The verbs that take an E or C line, as an operand or on stdin.

var joinVerb = &cli.Verb{
	Name: "join", Operands: "[LINE]", Summary: "Add this node to an E line",
	Details: "Joining E [] starts an election. A line that names this node already is refused.",
	Example: "ringctl join 'E [ukko572]'    # E [ukko572, ukko411]",
	Define:  func(c *cli.Call) cli.Action { return configure(c, config.Rules).join },
}

func (c *call) join(operands []string) error {
	r, self, err := c.config.Self()
	if err != nil {
		return err
	}
	_, line, err := c.line(operands)
	switch {
	case err != nil:
		return err
	case line.Letter != ring.E:
		return errors.New("only an E line can be joined")
	case !ring.AwaitE.Wants(line, self):
		return fmt.Errorf("%s has joined this line already", r.Name(self))
	}
	return c.Print(ring.Format(r, ring.Line{Letter: ring.E, List: ring.Join(&r.Topology, line.List, self)}))
}

var announceVerb = &cli.Verb{
	Name: "announce", Operands: "[LINE]", Summary: "Turn an E line that has returned into the C line",
	Details: "Only the line's initiator may, and only with a majority of the nodes.",
	Example: "ringctl announce 'E [ukko572, ukko411, ukko586]'",
	Define:  func(c *cli.Call) cli.Action { return configure(c, config.Rules).announce },
}

func (c *call) announce(operands []string) error {
	_, self, err := c.config.Self()
	if err != nil && !errors.As(err, &config.UnknownHost{}) {
		return err
	}
	r, line, err := c.line(operands)
	switch {
	case err != nil:
		return err
	case line.Letter != ring.E:
		return errors.New("only an E line can be announced")
	case self != cluster.Nobody && !ring.AwaitReturn.Wants(line, self):
		return fmt.Errorf("the line does not begin with %s, so it is not this node's to announce", r.Name(self))
	}
	if err := r.CheckQuorum(line.Len()); err != nil {
		return err
	}
	return c.Print(ring.Format(r, ring.Line{Letter: ring.C, List: line.List}))
}

var coordinatorVerb = &cli.Verb{
	Name: "coordinator", Operands: "[LINE]", Summary: "Print the winner of an E or C line",
	Details: "Without a nodes file, the names in the line are taken as they are.",
	Example: "ringctl coordinator 'C [ukko922, ukko1008, ukko008]'    # ukko1008",
	Define:  func(c *cli.Call) cli.Action { return configure(c, config.Rules).printCoordinator },
}

func (c *call) printCoordinator(operands []string) error {
	r, line, err := c.line(operands)
	if err != nil {
		return err
	}
	if line.Len() == 0 {
		return errors.New("the line names no node")
	}
	return c.Print(r.Name(line.Winner()))
}

var nextVerb = &cli.Verb{
	Name: "next", Operands: "[LINE|-]", Summary: "Print the successor, or all the targets of a line, as HOST PORT",
	Details: "Targets are in the order to try them, one on each line. Only - reads stdin.",
	Example: `echo "$line" | ringcat --send --retry 60 $(ringctl next "$line")`,
	Define:  func(c *cli.Call) cli.Action { return configure(c, config.Rules).printNext },
}

func (c *call) printNext(operands []string) error {
	if _, err := c.config.Endpoints(); err != nil {
		return err
	}
	r, self, err := c.config.Self()
	if err != nil {
		return err
	}
	if len(operands) == 0 {
		return c.Print(endpoint(r.Nodes[r.Next(self)]))
	}
	_, line, err := c.line(operands)
	if err != nil {
		return err
	}
	if line.Letter == ring.C && !line.Has(self) {
		return fmt.Errorf("the line does not name %s, so it is not this node's to pass on", r.Name(self))
	}
	var targets []string
	for id := range ring.Targets(&r.Topology, line, self) {
		targets = append(targets, endpoint(r.Nodes[id]))
	}
	return c.Print(targets...)
}

// endpoint is a node as the operands of ringcat.
func endpoint(n cluster.Node) string { return fmt.Sprint(n.Host(), " ", n.Port) }

// line reads and parses the verb's line.
func (c *call) line(operands []string) (*cluster.Ring, ring.Line, error) {
	if err := cli.AtMost(1, operands); err != nil {
		return nil, ring.Line{}, err
	}
	if len(operands) == 1 && operands[0] != "-" {
		return c.config.Parse(operands[0])
	}
	in := bufio.NewReader(text.Decode(c.Stdin))
	for {
		line, err := text.ReadLine(in, text.MaxLine, nil)
		switch {
		case err == io.EOF && c.config.RunDir != "":
			return nil, ring.Line{}, cli.ErrNo // the node has said why no line came
		case err == io.EOF:
			return nil, ring.Line{}, errors.New("no line: give one as an operand or on stdin")
		case err != nil:
			return nil, ring.Line{}, err
		case strings.TrimSpace(line) != "":
			return c.config.Parse(line)
		}
	}
}
