package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"ringcat/internal/election/config"
	"ringcat/internal/election/ring"
)

var checkVerb = &verb{
	name: "check", summary: "Validate the configuration and draw the ring",
	details: "Nothing is sent. A host that is not one of the nodes gets a note, and status 0.",
	example: "ringctl check --self ukko411",
	define: func(c *call) func([]string) error {
		cfg := c.configure(config.Rules)
		return func(operands []string) error {
			if err := atMost(0, operands); err != nil {
				return err
			}
			r, err := cfg.Endpoints()
			if err != nil {
				return err
			}
			_, self, err := cfg.Self()
			if errors.As(err, &config.UnknownHost{}) {
				c.note(err.Error())
			} else if err != nil {
				return err
			}
			return c.print(drawRing(r, self)...)
		}
	},
}

func drawRing(r *ring.Ring, self ring.ID) []string {
	winner := ring.ID(slices.Index(r.Rank, slices.Max(r.Rank)))
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for id := range ring.ID(r.Size()) {
		var roles []string
		for _, role := range []struct {
			id   ring.ID
			name string
		}{{self, "this node"}, {0, "initiator"}, {winner, "expected winner"}} {
			if role.id == id {
				roles = append(roles, role.name)
			}
		}
		node, edge := r.Nodes[id], "|  "
		if id == 0 {
			edge = ".->"
		}
		place := strings.TrimSpace(fmt.Sprint(node.Address, " port ", node.Port))
		fmt.Fprintf(columns, "%s %s\t%s\t%s\n", edge, node.Name, place, strings.Join(roles, ", "))
	}
	_ = columns.Flush() // a Builder cannot fail
	var lines []string
	for line := range strings.Lines(table.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return append(lines, "'---'", fmt.Sprintf("A decision needs %d of %d.", r.Quorum, r.Size()))
}
