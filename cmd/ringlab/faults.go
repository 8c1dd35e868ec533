//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

// faultFlags are the options that say what happens to the hosts, as typed.
type faultFlags struct{ absent, late, crash, restart, partition *[]string }

func newFaultFlags(flags *pflag.FlagSet) faultFlags {
	return faultFlags{
		absent:    flags.StringSlice("absent", nil, "never start these `NAMES`"),
		late:      flags.StringSlice("late", nil, "start a host late: `NAME@S`, in seconds"),
		crash:     flags.StringSlice("crash", nil, "kill every process of a host: `NAME@S`"),
		restart:   flags.StringSlice("restart", nil, "start a host again, after killing what still runs there: `NAME@S`"),
		partition: flags.StringArray("partition", nil, "cut hosts off from the rest, or from OTHERS: `NAMES[/OTHERS][@FROM[-TO]]`"),
	}
}

// steps starts every host that is not absent, and makes the faults happen.
func (f faultFlags) steps(hosts []lab.Host) ([]lab.Step, error) {
	var steps []lab.Step
	for _, value := range *f.partition {
		cut, err := parsePartition(hosts, value)
		if err != nil {
			return nil, optionError("partition", value, err)
		}
		steps = append(steps, cut...)
	}
	starts, err := f.firstStarts(hosts)
	if err != nil {
		return nil, err
	}
	for _, host := range lab.Every(hosts) {
		at, present := starts[host]
		if present {
			steps = append(steps, lab.Step{At: at, Action: lab.Start, Hosts: []network.Host{host}})
		}
	}
	crashes, err := afterStart(hosts, starts, "crash", *f.crash, lab.Crash)
	if err != nil {
		return nil, err
	}
	restarts, err := afterStart(hosts, starts, "restart", *f.restart, lab.Start)
	if err != nil {
		return nil, err
	}
	steps = slices.Concat(steps, crashes, restarts)
	slices.SortStableFunc(steps, func(a, b lab.Step) int { return cmp.Compare(a.At, b.At) })
	return steps, nil
}

// firstStarts tells when each host that is not absent starts.
func (f faultFlags) firstStarts(hosts []lab.Host) (map[network.Host]time.Duration, error) {
	starts := map[network.Host]time.Duration{}
	for _, host := range lab.Every(hosts) {
		starts[host] = 0
	}
	for _, name := range *f.absent {
		host, err := findHost(hosts, name)
		if err != nil {
			return nil, optionError("absent", name, err)
		}
		delete(starts, host)
	}
	if len(starts) == 0 {
		return nil, errors.New("--absent leaves no host to start")
	}
	late, err := afterStart(hosts, starts, "late", *f.late, lab.Start)
	for _, step := range late {
		starts[step.Hosts[0]] = step.At
	}
	return starts, err
}

// afterStart reads the values of an option of the form NAME@S. Each host must have started by then.
func afterStart(hosts []lab.Host, starts map[network.Host]time.Duration, option string, values []string, action lab.Action) ([]lab.Step, error) {
	var steps []lab.Step
	for _, value := range values {
		host, at, err := parseHostAt(hosts, value)
		if err != nil {
			return nil, optionError(option, value, err)
		}
		start, present := starts[host]
		if !present {
			return nil, optionError(option, value, errors.New("that host is absent"))
		}
		if at < start {
			return nil, optionError(option, value, fmt.Errorf("that host does not start until %s", arg.Seconds(start)))
		}
		steps = append(steps, lab.Step{At: at, Action: action, Hosts: []network.Host{host}})
	}
	return steps, nil
}

func optionError(option, value string, err error) error {
	return fmt.Errorf("--%s %s: %w", option, text.Excerpt(value), err)
}

func parseHostAt(hosts []lab.Host, value string) (network.Host, time.Duration, error) {
	name, when, found := strings.Cut(value, "@")
	if !found {
		return 0, 0, errors.New("want NAME@SECONDS")
	}
	host, err := findHost(hosts, name)
	if err != nil {
		return 0, 0, err
	}
	at, err := parseTime(when)
	return host, at, err
}

func parseTime(value string) (time.Duration, error) {
	var seconds arg.Seconds
	err := seconds.Set(strings.TrimSpace(value))
	return time.Duration(seconds), err
}

// parsePartition reads NAMES[/OTHERS][@FROM[-TO]].
func parsePartition(hosts []lab.Host, value string) ([]lab.Step, error) {
	sides, period, timed := strings.Cut(value, "@")
	paths, err := parseSides(hosts, sides)
	if err != nil {
		return nil, err
	}
	block, unblock := lab.Step{Action: lab.Block, Paths: paths}, lab.Step{Action: lab.Unblock, Paths: paths}
	from, to, heals := strings.Cut(period, "-")
	if timed {
		block.At, err = parseTime(from)
	}
	if err != nil || !heals {
		return []lab.Step{block}, err
	}
	unblock.At, err = parseTime(to)
	if err == nil && unblock.At <= block.At {
		err = errors.New("it must end after it begins")
	}
	return []lab.Step{block, unblock}, err
}

// parseSides gives the paths, both ways, between the two sides of NAMES[/OTHERS].
func parseSides(hosts []lab.Host, sides string) ([]network.Path, error) {
	names, otherNames, hasOthers := strings.Cut(sides, "/")
	some, err := findHosts(hosts, names)
	if err != nil {
		return nil, err
	}
	inSome := func(host network.Host) bool { return slices.Contains(some, host) }
	others := slices.DeleteFunc(lab.Every(hosts), inSome)
	if hasOthers {
		others, err = findHosts(hosts, otherNames)
	}
	if err != nil {
		return nil, err
	}
	if len(others) == 0 || slices.ContainsFunc(others, inSome) {
		return nil, errors.New("it needs two sides with no host in common")
	}
	return slices.Concat(network.Paths(some, others), network.Paths(others, some)), nil
}
