package sim

import (
	"fmt"

	"ringcat/internal/common/fault"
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
var RandomDelay = Span{From: Unit / 10, To: Unit}

// Options are the timing and the faults.
func Options() []Option {
	return []Option{
		{
			Name:  "delay",
			Usage: "what a delivery takes: a `time`, a range such as 1-5, or random for 0.1-1 (default 1)",
			Read:  readDelay,
			write: func(s *Scenario) []string { return when(s.Delay != Span{}, s.Delay.String()) },
		},
		{
			Name:  "wake",
			Usage: "the `nodes` that wake unasked: ID[@TIME],... or all, first or random (default all)",
			Read:  readWakes,
			write: func(s *Scenario) []string { return writeList(s.Wakes, s.writeMoment) },
		},
		momentsOption("late", "start late", func(s *Scenario) *[]Moment { return &s.Late }),
		{
			Name:  "absent",
			Usage: "fault: `nodes` that never start: ID,...",
			Read:  func(s *Scenario, value string) error { return readList(&s.Absent, value, s.Nodes.Find) },
			write: func(s *Scenario) []string { return writeList(s.Absent, s.Nodes.Name) },
		},
		{
			Name:  "crash",
			Usage: "fault: `nodes` that crash: ID@TIME or ID@stepN,...",
			Read:  func(s *Scenario, value string) error { return readList(&s.Crashes, value, s.readCrash) },
			write: func(s *Scenario) []string { return writeList(s.Crashes, s.writeCrash) },
		},
		{
			Name:  "hang",
			Usage: "fault: `nodes` that stop, but still take calls: ID@TIME,...",
			Read:  func(s *Scenario, value string) error { return readList(&s.Hangs, value, s.readHang) },
			write: func(s *Scenario) []string { return writeList(s.Hangs, s.writeMoment) },
		},
		momentsOption("restart", "are killed and start again, unless they have finished", func(s *Scenario) *[]Moment { return &s.Restarts }),
		{
			Name:  "partition",
			Usage: "fault: cut `nodes` off from the rest, or from those after a slash: ID,...[/ID,...][@FROM[-TO]]",
			Read:  readPartition,
			write: writePartitions,
		},
		chanceOption("loss", "a line vanishes unnoticed", func(s *Scenario) *float64 { return &s.Loss }),
		chanceOption("duplicate", "a line arrives twice", func(s *Scenario) *float64 { return &s.Duplicate }),
		chanceOption("lost-receipts", "a line arrives but its sender thinks not", func(s *Scenario) *float64 { return &s.LostReceipts }),
		{
			Name:  "wait",
			Usage: "the nodes' patience, as a `time`; runs them as on the network even without a fault",
			Read:  readWait,
			write: func(s *Scenario) []string { return when(s.Wait > 0, FormatTime(s.Wait)) },
		},
	}
}

func momentsOption(name, what string, field func(*Scenario) *[]Moment) Option {
	return Option{
		Name:  name,
		Usage: "fault: `nodes` that " + what + ": ID@TIME,...",
		Read:  func(s *Scenario, value string) error { return readList(field(s), value, s.notation().ParseMoment) },
		write: func(s *Scenario) []string { return writeList(*field(s), s.writeMoment) },
	}
}

func chanceOption(name, event string, field func(*Scenario) *float64) Option {
	return Option{
		Name:  name,
		Usage: "fault: the `chance` that " + event,
		Read: func(s *Scenario, value string) (err error) {
			*field(s), err = fault.ParseChance(value)
			return err
		},
		write: func(s *Scenario) []string { return when(*field(s) > 0, fmt.Sprint(*field(s))) },
	}
}

// Args are the options of ringctl sim that replay the scenario.
func (s *Scenario) Args() []string {
	numbered := *s
	numbered.Nodes = &Nodes{IDs: s.Nodes.IDs} // --ids knows no names
	ids := writeList(s.Nodes.IDs, func(id uint64) string { return fmt.Sprint(id) })

	args := []string{"--algorithm", s.Algorithm.Name, "--snapshot", s.Mode.Name, "--elect", string(s.Nodes.Elect)}
	args = append(args, "--ids", ids[0], "--seed", fmt.Sprint(s.Seed))
	args = append(args, when(s.NoVotes, "--no-votes")...)
	args = append(args, when(s.NoMajority, "--no-majority")...)
	args = append(args, when(s.CoordinatorOnly, "--coordinator-only")...)
	args = append(args, when(s.Reorder, "--reorder")...)
	for _, option := range Options() {
		for _, value := range option.write(&numbered) {
			args = append(args, "--"+option.Name, value)
		}
	}
	return args
}
