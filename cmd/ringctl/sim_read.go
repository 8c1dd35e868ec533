package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/fault"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
)

// How the options of ringctl sim become scenarios.

const (
	simMostNodes   = 10_000_000
	simMostRepeats = 1_000_000_000
)

func (p *simPlan) readAlgorithms() error {
	if !p.given("algorithm") {
		p.algorithms = elect.Algorithms
		return nil
	}
	for name := range strings.SplitSeq(p.algorithm, ",") {
		algorithm, err := elect.Find(elect.Algorithms, strings.TrimSpace(name))
		if err != nil {
			return fmt.Errorf("--algorithm %s: %w", text.Excerpt(name), err)
		}
		if !slices.Contains(p.algorithms, algorithm) {
			p.algorithms = append(p.algorithms, algorithm)
		}
	}
	return nil
}

func (p *simPlan) readSeed() error {
	if !p.given("seed") {
		p.base.Seed = 1
		return nil
	}
	seed, err := sim.ParseNumber(p.seed)
	if err != nil {
		return fmt.Errorf("--seed: %w", err)
	}
	p.base.Seed = seed
	return nil
}

func (p *simPlan) readRepeats() (err error) {
	switch {
	case p.given("runs"):
		p.repeats, err = simCount("runs", p.runs, simMostRepeats)
	case p.given("explore"):
		p.repeats, err = simCount("explore", p.explore, simMostRepeats)
	default:
		p.repeats = 1
	}
	return err
}

func simCount(option, value string, most uint64) (int, error) {
	n, err := sim.ParseNumber(strings.TrimSpace(value))
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("--%s: %s is not a number from 1 to %d", option, text.Excerpt(value), most)
	}
	return int(n), nil
}

func (p *simPlan) readElect() error {
	order := os.Getenv("RING_ELECT")
	if order == "" || p.given("elect") {
		return nil
	}
	if err := p.elect.Set(order); err != nil {
		return fmt.Errorf("RING_ELECT=%s: %w", text.Excerpt(order), err)
	}
	return nil
}

// readRing finds either the one ring of all runs, or the sizes of their rings.
func (p *simPlan) readRing() error {
	switch {
	case p.given("ids"):
		return p.readIDs()
	case p.given("nodes"):
		return p.readNodesFile()
	case p.given("size"):
		return p.readSizes()
	case p.given("explore"):
		p.sizes = []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	default:
		p.sizes = []int{8}
	}
	return nil
}

func (p *simPlan) readIDs() error {
	ids, err := fault.ParseList(p.ids, sim.ParseNumber)
	if err != nil {
		return fmt.Errorf("--ids: %w", err)
	}
	nodes, err := sim.FromIDs(ids, p.elect)
	if err != nil {
		return fmt.Errorf("--ids: %w", err)
	}
	p.useNodes(nodes)
	return nil
}

func (p *simPlan) readNodesFile() error {
	in, err := os.Open(p.nodes)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := cluster.Read(p.nodes, in, p.elect)
	if err != nil {
		return err
	}
	p.useNodes(sim.FromFile(file, p.elect))
	return nil
}

func (p *simPlan) useNodes(nodes *sim.Nodes) {
	p.base.Nodes = nodes
	p.sizes = []int{len(nodes.IDs)}
	p.order = "given"
}

func (p *simPlan) readSizes() error {
	for word := range strings.SplitSeq(p.size, ",") {
		size, err := simCount("size", word, simMostNodes)
		if err != nil {
			return err
		}
		p.sizes = append(p.sizes, size)
	}
	return nil
}

// scenario is one of the plan's runs, which count from 0.
func (p *simPlan) scenario(algorithm *elect.Algorithm, size, run int) (*sim.Scenario, error) {
	s := p.base
	s.Algorithm = algorithm
	s.Seed += uint64(run)
	if s.Nodes == nil {
		nodes, err := p.order.Arrange(algorithm, size, p.elect, s.Seed)
		if err != nil {
			return nil, err
		}
		s.Nodes = nodes
	}
	for i, option := range sim.Options {
		for _, value := range p.options[i] {
			if err := option.Read(&s, value); err != nil {
				return nil, fmt.Errorf("--%s %s: %w", option.Name, text.Excerpt(value), err)
			}
		}
	}
	if s.Reorder {
		s.Delay = cmp.Or(s.Delay, sim.RandomDelay)
	}
	if s.Networked() && (s.Reorder || s.Wakes != nil) {
		return nil, errors.New("--reorder and --wake do not go with faults: on the network links keep their order, and a node wakes when it starts\nhint: --late starts a node later")
	}
	return &s, nil
}
