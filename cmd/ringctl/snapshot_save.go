package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/snapshot"
)

// saveSnapshot is "snapshot save".
func (c *call) saveSnapshot(o snapshotOptions, operands []string) error {
	pairs, err := c.readPairs(operands)
	if err != nil {
		return err
	}
	given, err := c.fieldsOf(pairs)
	if err != nil {
		return err
	}
	name, err := c.config.Name()
	if errors.Is(err, config.ErrNoNodes) || errors.As(err, &config.UnknownHost{}) {
		name, err = os.Hostname() // nothing makes this host a node
	}
	if err != nil {
		return err
	}
	if !o.merge {
		return given.Complete(name).Save(o.file)
	}
	return snapshot.Update(o.file, func(old snapshot.Snapshot) (snapshot.Snapshot, error) {
		merged, err := mergeFields(old, given)
		if err != nil {
			return nil, err
		}
		return merged.Complete(name), nil
	})
}

// readPairs gives the operands, or the lines of stdin in place of a lone "-".
func (c *call) readPairs(operands []string) ([]string, error) {
	if !slices.Equal(operands, []string{"-"}) {
		return operands, nil
	}
	var pairs []string
	size := 0
	err := text.Lines("stdin", c.Stdin, func(line string) error {
		size += len(line) + 1
		if size > snapshot.MaxSize {
			return snapshot.ErrTooLarge
		}
		if strings.TrimSpace(line) != "" {
			pairs = append(pairs, line)
		}
		return nil
	})
	return pairs, err
}

// fieldsOf reads KEY=VALUE pairs. It gives E and C lines their one form, and
// adds what follows from the C line.
func (c *call) fieldsOf(pairs []string) (snapshot.Snapshot, error) {
	var s snapshot.Snapshot
	winner := ""
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, cli.Usagef("want KEY=VALUE, not %s", text.Excerpt(pair))
		}
		if key == snapshot.E || key == snapshot.C {
			r, line, err := c.config.Parse(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			if string(line.Letter) != key {
				return nil, fmt.Errorf("%s holds the other kind of line", key)
			}
			value = ring.Format(r, line)
			if key == snapshot.C {
				winner = r.Name(line.Winner())
			}
		}
		s = append(s, snapshot.Field{Key: key, Value: value})
	}
	if winner == "" {
		return s, nil
	}
	if c.config.Order == cluster.Lowest && !s.Has(snapshot.Elect) {
		s = append(s, snapshot.Field{Key: snapshot.Elect, Value: string(cluster.Lowest)})
	}
	if !s.Has(snapshot.Coordinator) {
		s = append(s, snapshot.Field{Key: snapshot.Coordinator, Value: winner})
	}
	return s, checkCoordinator(s, winner)
}

// checkCoordinator refuses a coordinator other than the winner of the C line.
func checkCoordinator(s snapshot.Snapshot, winner string) error {
	coordinator, _ := s.Get(snapshot.Coordinator)
	if coordinator != winner {
		return fmt.Errorf("the C line elects %s, not %s", winner, text.Excerpt(coordinator))
	}
	return nil
}

// mergeFields keeps the old fields, as far as they stay true beside the given ones.
func mergeFields(old, given snapshot.Snapshot) (snapshot.Snapshot, error) {
	if given.Has(snapshot.C) { // this is a new election
		return old.Without(snapshot.Elect, snapshot.Time).Merge(given), nil
	}
	merged := old.Merge(given)
	winner, found := old.Get(snapshot.Coordinator)
	if found && old.Has(snapshot.C) {
		return merged, checkCoordinator(merged, winner)
	}
	return merged, nil
}
