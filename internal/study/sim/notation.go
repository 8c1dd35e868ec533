package sim

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// How the values of the Options are read and written.

// ParseNumber reads a decimal number that JSON readers hold exactly.
func ParseNumber(s string) (uint64, error) {
	n, err := strconv.ParseUint(s, 10, 53)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole number from 0 to 2^53 - 1", text.Excerpt(s))
	}
	return n, nil
}

// ParseNumbers reads numbers with commas between them.
func ParseNumbers(s string) (numbers []uint64, err error) {
	err = readList(&numbers, s, ParseNumber)
	return numbers, err
}

// FormatTime writes a time in units.
func FormatTime(t Time) string { return strconv.FormatFloat(Units(t), 'f', -1, 64) }

// These limits keep the clock of the largest ring from overflowing.
const (
	mostTime  = 1_000_000 * Unit
	mostDelay = 100 * Unit
)

func readTime(s string) (Time, error) {
	var t arg.Seconds
	decimal := arg.Digits(strings.Replace(s, ".", "", 1))
	if !decimal || t.Set(s) != nil || Time(t) > mostTime {
		return 0, fmt.Errorf("%s is not a time from 0 to %s, such as 2 or 0.5", text.Excerpt(s), FormatTime(mostTime))
	}
	return Time(t), nil
}

// readSpan leaves To at 0 if there is none.
func readSpan(s string) (Span, error) {
	fromText, toText, ranged := strings.Cut(s, "-")
	from, err := readTime(fromText)
	if err != nil || !ranged {
		return Span{From: from}, err
	}
	to, err := readTime(toText)
	if err != nil {
		return Span{}, err
	}
	if to < from || to == 0 {
		return Span{}, errors.New("the range must end after it begins")
	}
	return Span{from, to}, nil
}

func (s Span) String() string {
	if s.To == 0 {
		return FormatTime(s.From)
	}
	return FormatTime(s.From) + "-" + FormatTime(s.To)
}

func readDelay(s *Scenario, value string) error {
	if value == "random" {
		s.Delay = RandomDelay
		return nil
	}
	span, err := readSpan(value)
	if err != nil {
		return err
	}
	s.Delay = Span{span.From, cmp.Or(span.To, span.From)}
	if s.Delay.To < Unit/1000 || s.Delay.To > mostDelay {
		return fmt.Errorf("the longest delay must be from 0.001 to %s", FormatTime(mostDelay))
	}
	return nil
}

func readWait(s *Scenario, value string) error {
	wait, err := readTime(value)
	if err != nil {
		return err
	}
	if wait == 0 {
		return errors.New("want more than 0")
	}
	s.Wait = wait
	return nil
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
		return readList(&s.Wakes, value, s.readMoment)
	}
	return nil
}

// readMoment takes a node without a time to mean time 0.
func (s *Scenario) readMoment(value string) (Moment, error) {
	name, timeText, timed := strings.Cut(value, "@")
	node, err := s.Nodes.Find(name)
	if err != nil || !timed {
		return Moment{Node: node}, err
	}
	at, err := readTime(timeText)
	return Moment{node, at}, err
}

func (s *Scenario) readTimedMoment(value string) (Moment, error) {
	if !strings.Contains(value, "@") {
		return Moment{}, errors.New("say when, as in 3@2.5")
	}
	return s.readMoment(value)
}

func (s *Scenario) writeMoment(m Moment) string {
	return s.Nodes.Name(m.Node) + "@" + FormatTime(m.At)
}

func (s *Scenario) readCrash(value string) (Crash, error) {
	if !strings.Contains(value, "@") {
		return Crash{}, errors.New("say when, as in 3@2.5 or 3@step2")
	}
	value, stepText, stepped := strings.Cut(value, "@step")
	moment, err := s.readMoment(value)
	if err != nil || !stepped {
		return Crash{Moment: moment}, err
	}
	step, err := strconv.Atoi(stepText)
	if err != nil || step < 1 || moment.At != 0 {
		return Crash{}, errors.New("steps count from 1, as in 3@step2")
	}
	return Crash{moment, step}, nil
}

func (s *Scenario) writeCrash(c Crash) string {
	if c.Step == 0 {
		return s.writeMoment(c.Moment)
	}
	return fmt.Sprint(s.Nodes.Name(c.Node), "@step", c.Step)
}

func readPartition(s *Scenario, value string) error {
	var p Partition
	sides, span, timed := strings.Cut(value, "@")
	side, other, two := strings.Cut(sides, "/")
	err := readList(&p.Side, side, s.Nodes.Find)
	if err == nil && two {
		err = readList(&p.Other, other, s.Nodes.Find)
	}
	if err == nil && timed {
		p.Span, err = readSpan(span)
	}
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

func readChance(value string) (float64, error) {
	chance, err := strconv.ParseFloat(value, 64)
	inRange := chance >= 0 && chance <= 1 // which NaN is not
	if err != nil || !inRange {
		return 0, errors.New("want a chance from 0 to 1, such as 0.1")
	}
	return chance, nil
}

func readList[T any](list *[]T, value string, read func(string) (T, error)) error {
	for word := range strings.SplitSeq(value, ",") {
		item, err := read(strings.TrimSpace(word))
		if err != nil {
			return err
		}
		*list = append(*list, item)
	}
	return nil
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
