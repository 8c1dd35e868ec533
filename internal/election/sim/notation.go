package sim

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// An Option is a part of a scenario as the command line spells it. Reading and
// writing stand side by side so that a printed command replays its run.
type Option struct {
	Name, Usage string
	// Read adds one value to a scenario that has its nodes and seed.
	Read  func(s *Scenario, value string) error
	write func(s *Scenario) []string
}

// RandomDelay is what "--delay random" means.
var RandomDelay = Span{Unit / 10, Unit}

// Options are the timing and the faults.
var Options = []Option{
	{"delay", "what a delivery takes: a `time`, a range such as 1-5, or random for 0.1-1 (default 1)", readDelay,
		func(s *Scenario) []string { return when(s.Delay != Span{}, s.Delay.String()) }},
	{"wake", "the `nodes` that wake unasked: ID[@TIME],... or all, first or random (default all)", readWakes,
		func(s *Scenario) []string { return s.writeMoments(s.Wakes) }},
	{"late", "fault: `nodes` that start late: ID@TIME,...",
		func(s *Scenario, value string) error { return readList(&s.Late, value, s.readStart) },
		func(s *Scenario) []string { return s.writeMoments(s.Late) }},
	{"absent", "fault: `nodes` that never start: ID,...",
		func(s *Scenario, value string) error { return readList(&s.Absent, value, s.Nodes.Find) },
		func(s *Scenario) []string { return writeList(s.Absent, s.Nodes.Name) }},
	{"crash", "fault: `nodes` that crash: ID@TIME or ID@stepN,...",
		func(s *Scenario, value string) error { return readList(&s.Crashes, value, s.readCrash) },
		func(s *Scenario) []string { return writeList(s.Crashes, s.writeCrash) }},
	{"hang", "fault: `nodes` that stop, but still take calls: ID@TIME,...",
		func(s *Scenario, value string) error { return readList(&s.Hangs, value, s.readStart) },
		func(s *Scenario) []string { return s.writeMoments(s.Hangs) }},
	{"restart", "fault: `nodes` that are killed and start again, unless they have decided: ID@TIME,...",
		func(s *Scenario, value string) error { return readList(&s.Restarts, value, s.readStart) },
		func(s *Scenario) []string { return s.writeMoments(s.Restarts) }},
	{"partition", "fault: cut `nodes` off from the rest, or from those after a slash: ID,...[/ID,...][@FROM[-TO]]", readPartition, writePartitions},
	chanceOption("loss", "a line vanishes unnoticed", func(s *Scenario) *float64 { return &s.Loss }),
	chanceOption("duplicate", "a line arrives twice", func(s *Scenario) *float64 { return &s.Duplicate }),
	chanceOption("lost-receipts", "a line arrives but its sender thinks not", func(s *Scenario) *float64 { return &s.LostReceipts }),
	{"wait", "the nodes' patience, as a `time`; runs them as on the network even without a fault", readWait,
		func(s *Scenario) []string { return when(s.Wait > 0, FormatTime(s.Wait)) }},
}

// Args are the options of ringctl sim that replay the scenario.
func (s *Scenario) Args() []string {
	args := []string{"--algorithm", s.Algorithm.Name, "--snapshot", s.Mode.Name, "--elect", string(s.Nodes.Elect)}
	args = append(args, "--ids", writeList(s.Nodes.IDs, func(id uint64) string { return fmt.Sprint(id) })[0], "--seed", fmt.Sprint(s.Seed))
	args = append(args, when(s.NoVotes, "--no-votes")...)
	args = append(args, when(s.NoMajority, "--no-majority")...)
	args = append(args, when(s.Reorder, "--reorder")...)
	numbered := *s
	numbered.Nodes = &Nodes{IDs: s.Nodes.IDs} // --ids knows no names
	for _, option := range Options {
		for _, value := range option.write(&numbered) {
			args = append(args, "--"+option.Name, value)
		}
	}
	return args
}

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
func FormatTime(t Time) string { return strconv.FormatFloat(float64(t)/float64(Unit), 'f', -1, 64) }

// These limits keep the clock of the largest ring from overflowing.
const (
	mostTime  = 1_000_000 * Unit
	mostDelay = 100 * Unit
)

func readTime(s string) (Time, error) {
	var t arg.Seconds
	if !arg.Digits(strings.Replace(s, ".", "", 1)) || t.Set(s) != nil || Time(t) > mostTime {
		return 0, fmt.Errorf("%s is not a time from 0 to %s, such as 2 or 0.5", text.Excerpt(s), FormatTime(mostTime))
	}
	return Time(t), nil
}

// readSpan leaves To at 0 if there is none.
func readSpan(s string) (span Span, err error) {
	from, to, ranged := strings.Cut(s, "-")
	if span.From, err = readTime(from); err != nil || !ranged {
		return span, err
	}
	if span.To, err = readTime(to); err == nil && (span.To < span.From || span.To == 0) {
		err = errors.New("the range must end after it begins")
	}
	return span, err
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
	s.Delay = Span{span.From, cmp.Or(span.To, span.From)}
	if err == nil && (s.Delay.To < Unit/1000 || s.Delay.To > mostDelay) {
		err = fmt.Errorf("the longest delay must be from 0.001 to %s", FormatTime(mostDelay))
	}
	return err
}

func readWait(s *Scenario, value string) (err error) {
	if s.Wait, err = readTime(value); err == nil && s.Wait == 0 {
		err = errors.New("want more than 0")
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
		return readList(&s.Wakes, value, s.readMoment)
	}
	return nil
}

func (s *Scenario) readMoment(value string) (m Moment, err error) {
	name, at, timed := strings.Cut(value, "@")
	if m.Node, err = s.Nodes.Find(name); err == nil && timed {
		m.At, err = readTime(at)
	}
	return m, err
}

func (s *Scenario) readStart(value string) (Moment, error) {
	if !strings.Contains(value, "@") {
		return Moment{}, errors.New("say when, as in 3@2.5")
	}
	return s.readMoment(value)
}

func (s *Scenario) writeMoment(m Moment) string {
	return s.Nodes.Name(m.Node) + "@" + FormatTime(m.At)
}

func (s *Scenario) writeMoments(list []Moment) []string { return writeList(list, s.writeMoment) }

func (s *Scenario) readCrash(value string) (c Crash, err error) {
	if !strings.Contains(value, "@") {
		return c, errors.New("say when, as in 3@2.5 or 3@step2")
	}
	value, step, stepped := strings.Cut(value, "@step")
	if c.Moment, err = s.readMoment(value); err != nil || !stepped {
		return c, err
	}
	if c.Step, err = strconv.Atoi(step); err != nil || c.Step < 1 || c.At != 0 {
		return c, errors.New("steps count from 1, as in 3@step2")
	}
	return c, nil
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
	names := func(ids []ring.ID) []string { return writeList(ids, s.Nodes.Name) }
	for _, p := range s.Partitions {
		value := strings.Join(append(names(p.Side), names(p.Other)...), "/")
		if p.Span != (Span{}) {
			value += "@" + p.String()
		}
		values = append(values, value)
	}
	return values
}

func chanceOption(name, event string, field func(*Scenario) *float64) Option {
	read := func(s *Scenario, value string) (err error) {
		p := field(s)
		if *p, err = strconv.ParseFloat(value, 64); err != nil || !(*p >= 0 && *p <= 1) {
			return errors.New("want a chance from 0 to 1, such as 0.1")
		}
		return nil
	}
	return Option{name, "fault: the `chance` that " + event, read,
		func(s *Scenario) []string { return when(*field(s) > 0, fmt.Sprint(*field(s))) }}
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

func when(wanted bool, value string) []string {
	if !wanted {
		return nil
	}
	return []string{value}
}
