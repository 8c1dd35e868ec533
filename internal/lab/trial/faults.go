//go:build linux

package trial

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/fault"
	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

// Faults are the options that say what goes wrong, as typed. See package fault.
type Faults struct {
	Absent, Late, Crash, Restart, Hang, Partition []string
	Delay, Loss, Duplicate, Seed                  string // or empty
}

func (f Faults) conditions() (c network.Conditions, err error) {
	c.Seed, err = strconv.ParseUint(cmp.Or(f.Seed, "1"), 10, 64)
	if err != nil {
		return c, optionError("seed", f.Seed, errors.New("want a whole number from 0"))
	}
	c.Delay, err = fault.ParseDelay(cmp.Or(f.Delay, "0"))
	if err != nil {
		return c, optionError("delay", f.Delay, err)
	}
	c.Loss, err = fault.ParseChance(cmp.Or(f.Loss, "0"))
	if err != nil {
		return c, optionError("loss", f.Loss, err)
	}
	c.Duplicate, err = fault.ParseChance(cmp.Or(f.Duplicate, "0"))
	if err != nil {
		return c, optionError("duplicate", f.Duplicate, err)
	}
	return c, nil
}

// A schedule gathers the steps of a run.
type schedule struct {
	nodes  fault.Nodes[network.Host]
	starts map[network.Host]time.Duration // the first of each host that is not absent
	steps  []lab.Step
}

// steps starts every host that is not absent, and makes the faults happen.
func (f Faults) steps(hosts []lab.Host) ([]lab.Step, error) {
	find := func(name string) (network.Host, error) { return lab.Find(hosts, name) }
	s := &schedule{nodes: fault.Nodes[network.Host]{Count: len(hosts), Find: find}, starts: map[network.Host]time.Duration{}}
	for _, host := range lab.Every(hosts) {
		s.starts[host] = 0
	}
	// Steps of the same time are taken in this order.
	err := cmp.Or(each("partition", f.Partition, s.partition), each("absent", f.Absent, s.absent), each("late", f.Late, s.late))
	for _, host := range lab.Every(hosts) {
		at, present := s.starts[host]
		if present {
			s.add(at, lab.Start, host)
		}
	}
	err = cmp.Or(err, each("crash", f.Crash, s.moments(lab.Crash)), each("restart", f.Restart, s.moments(lab.Start)), each("hang", f.Hang, s.hang))
	slices.SortStableFunc(s.steps, func(a, b lab.Step) int { return cmp.Compare(a.At, b.At) })
	return s.steps, err
}

// each reads the values of an option.
func each(option string, values []string, read func(value string) error) error {
	for _, value := range values {
		err := read(value)
		if err != nil {
			return optionError(option, value, err)
		}
	}
	return nil
}

func (s *schedule) add(at time.Duration, action lab.Action, host network.Host) {
	s.steps = append(s.steps, lab.Step{At: at, Action: action, Hosts: []network.Host{host}})
}

func (s *schedule) partition(value string) error {
	p, err := s.nodes.ParsePartition(value)
	if err != nil {
		return err
	}
	side, others := slices.Compact(slices.Sorted(slices.Values(p.Side))), slices.Compact(slices.Sorted(slices.Values(p.Others(s.nodes.Count))))
	s.steps = append(s.steps, lab.Step{At: p.From, Action: lab.Block, Hosts: side, Others: others})
	if p.To != 0 {
		s.steps = append(s.steps, lab.Step{At: p.To, Action: lab.Unblock, Hosts: side, Others: others})
	}
	return nil
}

func (s *schedule) absent(value string) error {
	hosts, err := fault.ParseList(value, s.nodes.Find)
	for _, host := range hosts {
		delete(s.starts, host)
	}
	if len(s.starts) == 0 {
		return errors.New("that leaves no host to start")
	}
	return err
}

func (s *schedule) late(value string) error {
	moments, err := fault.ParseList(value, s.nodes.ParseMoment)
	for _, m := range moments {
		err = cmp.Or(err, s.hasStarted(m.Node, m.At))
		s.starts[m.Node] = m.At
	}
	return err
}

func (s *schedule) moments(action lab.Action) func(value string) error {
	return func(value string) error {
		moments, err := fault.ParseList(value, s.nodes.ParseMoment)
		for _, m := range moments {
			err = cmp.Or(err, s.hasStarted(m.Node, m.At))
			s.add(m.At, action, m.Node)
		}
		return err
	}
}

func (s *schedule) hang(value string) error {
	periods, err := fault.ParseList(value, s.nodes.ParsePeriod)
	for _, p := range periods {
		err = cmp.Or(err, s.hasStarted(p.Node, p.From))
		s.add(p.From, lab.Hang, p.Node)
		if p.To != 0 {
			s.add(p.To, lab.Resume, p.Node)
		}
	}
	return err
}

// hasStarted refuses a fault at a host that has not started by then.
func (s *schedule) hasStarted(host network.Host, at time.Duration) error {
	start, present := s.starts[host]
	if !present {
		return errors.New("that host is absent")
	}
	if at < start {
		return fmt.Errorf("that host does not start until %s", arg.Seconds(start))
	}
	return nil
}
