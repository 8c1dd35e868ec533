package main

import (
	"errors"
	"fmt"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
)

var checkVerb = &cli.Verb{
	Name:    "check",
	Summary: "Validate the configuration and draw the ring",
	Details: "No node is called. What is only doubtful, such as a host that is not one of\nthe nodes, gets a note and status 0.",
	Example: "ringctl check --self ukko411",
	Define:  func(c *cli.Call) cli.Action { return configure(c, config.Rules).checkConfiguration },
}

func (c *call) checkConfiguration([]string) error {
	r, err := c.config.Endpoints()
	if err != nil {
		return err
	}
	_, self, err := c.config.Self()
	if errors.As(err, &config.UnknownHost{}) {
		c.Note(err.Error())
	} else if err != nil {
		return err
	}
	for _, warning := range c.config.Warnings() {
		c.Note(warning)
	}
	return c.Print(drawRing(r, self)...)
}

func drawRing(r *cluster.Ring, self cluster.ID) []string {
	var rows []string
	for id := range cluster.ID(r.Size()) {
		edge := "|  "
		if id == 0 {
			edge = ".->"
		}
		node := r.Nodes[id]
		place := strings.TrimSpace(fmt.Sprintf("%s port %d", node.Address, node.Port))
		rows = append(rows, fmt.Sprintf("%s %s\t%s\t%s", edge, node.Name, place, strings.Join(remarksOn(r, id, self), ", ")))
	}
	return []string{text.Columns(rows) + "'---'", fmt.Sprintf("A decision needs %d of %d.", r.Quorum, r.Size())}
}

// remarksOn lists what sets a node apart from the rest.
func remarksOn(r *cluster.Ring, id, self cluster.ID) []string {
	var remarks []string
	if id == self {
		remarks = append(remarks, "this node")
	}
	if id == 0 {
		remarks = append(remarks, "initiator")
	}
	if int(r.Rank[id]) == r.Size()-1 {
		remarks = append(remarks, "expected winner")
	}
	if r.Nodes[id].Witness {
		remarks = append(remarks, "witness")
	}
	if r.Nodes[id].Priority != 0 {
		remarks = append(remarks, fmt.Sprint("priority ", r.Nodes[id].Priority))
	}
	return remarks
}
