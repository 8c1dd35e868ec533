package snapshot

import (
	"fmt"
	"io"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// ReadPairs gives the lines that are not blank, for FromPairs.
func ReadPairs(name string, r io.Reader) (pairs []string, err error) {
	size := 0
	err = text.Lines(name, r, func(line string) error {
		size += len(line) + 1
		if size > MaxSize {
			return ErrTooLarge
		}
		if strings.TrimSpace(line) != "" {
			pairs = append(pairs, line)
		}
		return nil
	})
	return pairs, err
}

// FromPairs reads KEY=VALUE pairs. It gives E and C lines their one form, and
// adds what follows from the C line.
func FromPairs(pairs []string, parse func(line string) (*cluster.Ring, ring.Line, error)) (Snapshot, error) {
	var s Snapshot
	winner := ""
	var order cluster.Order
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, cli.Usagef("want KEY=VALUE, not %s", text.Excerpt(pair))
		}
		if key == E || key == C {
			r, line, err := parse(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			if string(line.Letter) != key {
				return nil, fmt.Errorf("%s holds the other kind of line", key)
			}
			value = ring.Format(r, line)
			if key == C {
				winner = r.Name(line.Winner())
				order = r.Order
			}
		}
		s.Add(key, value)
	}
	if winner == "" {
		return s, nil
	}
	if order == cluster.Lowest && !s.Has(Elect) {
		s.Add(Elect, string(cluster.Lowest))
	}
	if !s.Has(Coordinator) {
		s.Add(Coordinator, winner)
	}
	return s, checkCoordinator(s, winner)
}

// checkCoordinator refuses a coordinator other than the winner of the C line.
func checkCoordinator(s Snapshot, winner string) error {
	if coordinator := s.Get(Coordinator); coordinator != winner {
		return fmt.Errorf("the C line elects %s, not %s", winner, text.Excerpt(coordinator))
	}
	return nil
}

// Amend keeps the old fields, as far as they stay true beside the given ones.
func Amend(old, given Snapshot) (Snapshot, error) {
	if given.Has(C) { // this is a new election
		return old.Without(Elect, Time).Merge(given), nil
	}
	merged := old.Merge(given)
	if old.Has(Coordinator) && old.Has(C) {
		return merged, checkCoordinator(merged, old.Get(Coordinator))
	}
	return merged, nil
}
