package sim

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/fault"
	"ringcat/internal/common/text"
)

// How the values of the Options are read and written, beyond what package fault knows.

// ParseNumber reads a decimal number that JSON readers hold exactly.
func ParseNumber(s string) (uint64, error) {
	n, err := strconv.ParseUint(s, 10, 53)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole number from 0 to 2^53 - 1", text.Excerpt(s))
	}
	return n, nil
}

// FormatTime writes a time in units.
func FormatTime(t Time) string { return arg.Seconds(t).String() }

// mostDelay keeps the clock of the largest ring from overflowing.
const mostDelay = 100 * Unit

func (s *Scenario) notation() fault.Nodes[cluster.ID] {
	return fault.Nodes[cluster.ID]{Count: s.size(), Find: s.Nodes.Find}
}

func readDelay(s *Scenario, value string) (err error) {
	if value == "random" {
		s.Delay = RandomDelay
		return nil
	}
	s.Delay, err = fault.ParseDelay(value)
	if err == nil && (s.Delay.To < Unit/1000 || s.Delay.To > mostDelay) {
		return fmt.Errorf("the longest delay must be from 0.001 to %s", FormatTime(mostDelay))
	}
	return err
}

func readWait(s *Scenario, value string) (err error) {
	s.Wait, err = fault.ParseTime(value)
	if err == nil && s.Wait == 0 {
		return errors.New("want more than 0")
	}
	return err
}

func readWakes(s *Scenario, value string) error {
	switch value {
	case "all":
		s.Wakes = nil
	case "first":
		s.Wakes = append(s.Wakes, Moment{})
	case "random":
		s.Wakes = append(s.Wakes, RandomWakes(s.size(), s.Seed)...)
	default:
		return readList(&s.Wakes, value, s.readWake)
	}
	return nil
}

// readWake takes a node without a time to mean time 0.
func (s *Scenario) readWake(value string) (Moment, error) {
	if !strings.Contains(value, "@") {
		value += "@0"
	}
	return s.notation().ParseMoment(value)
}

func (s *Scenario) readHang(value string) (Moment, error) {
	hang, err := s.notation().ParsePeriod(value)
	if err == nil && hang.To != 0 {
		err = errors.New("a simulated node cannot resume\nhint: --restart ends a hang, and ringlab run can resume a real node")
	}
	return Moment{Node: hang.Node, At: hang.From}, err
}

func (s *Scenario) writeMoment(m Moment) string {
	return s.Nodes.Name(m.Node) + "@" + FormatTime(m.At)
}

func (s *Scenario) readCrash(value string) (Crash, error) {
	name, stepText, stepped := strings.Cut(value, "@step")
	if !stepped {
		moment, err := s.notation().ParseMoment(value)
		return Crash{Moment: moment}, err
	}
	step, err := strconv.Atoi(stepText)
	if err != nil || step < 1 {
		return Crash{}, errors.New("steps count from 1, as in 3@step2")
	}
	node, err := s.Nodes.Find(name)
	return Crash{Moment{Node: node}, step}, err
}

func (s *Scenario) writeCrash(c Crash) string {
	if c.Step == 0 {
		return s.writeMoment(c.Moment)
	}
	return fmt.Sprint(s.Nodes.Name(c.Node), "@step", c.Step)
}

func readPartition(s *Scenario, value string) error {
	p, err := s.notation().ParsePartition(value)
	s.Partitions = append(s.Partitions, p)
	return err
}

func writePartitions(s *Scenario) (values []string) {
	names := func(ids []cluster.ID) []string { return writeList(ids, s.Nodes.Name) }
	for _, p := range s.Partitions {
		value := strings.Join(append(names(p.Side), names(p.Other)...), "/")
		if p.Span != (Span{}) {
			value += "@" + p.String()
		}
		values = append(values, value)
	}
	return values
}

func readList[T any](list *[]T, value string, read func(string) (T, error)) error {
	items, err := fault.ParseList(value, read)
	*list = append(*list, items...)
	return err
}

// writeList gives one value, or none for an empty list.
func writeList[T any](list []T, write func(T) string) []string {
	words := make([]string, len(list))
	for i, item := range list {
		words[i] = write(item)
	}
	return when(len(list) > 0, strings.Join(words, ","))
}

// when gives the value if it is wanted, and otherwise none.
func when(wanted bool, value string) []string {
	if !wanted {
		return nil
	}
	return []string{value}
}
