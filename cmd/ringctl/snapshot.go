package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ringcat/internal/common/text"
	"ringcat/internal/election/config"
	"ringcat/internal/election/ring"
	"ringcat/internal/election/snapshot"
)

var snapshotVerb = &verb{
	name: "snapshot", operands: "save [KEY=VALUE...|-] | show [KEY] | check [DIR]", summary: "Save this node's state, read it back, or compare all the nodes'",
	details: `  save   Replace the file, atomically. The coordinator comes from C, and the
         hostname and time from this host. With -, the pairs are lines of stdin,
         which can be longer than operands.
  show   Print the file, or the bare value of one key.
  check  List each node's coordinator in DIR, or that its file is missing.
         Status 1 if the files disagree.`,
	example: "ringctl snapshot save number=586 result=42\nringctl snapshot show result",
	define: func(c *call) func([]string) error {
		cfg := c.configure(config.Rules)
		file := c.flags.String("file", "", "use `FILE` and not NAME.snapshot")
		asJSON := c.flags.Bool("json", false, "show as JSON")
		return func(operands []string) (err error) {
			if len(operands) == 0 || !slices.Contains([]string{"save", "show", "check"}, operands[0]) {
				return usagef("snapshot takes save, show or check")
			}
			action, operands := operands[0], operands[1:]
			if action != "show" && *asJSON || action == "check" && *file != "" {
				return usagef("--json goes with show, and --file with save or show")
			} else if action == "check" {
				return c.checkSnapshots(operands)
			}
			if *file == "" {
				name, err := cfg.Name()
				if err != nil {
					return err
				}
				*file = name + snapshot.Suffix
			}
			if action == "save" {
				return c.saveSnapshot(*file, operands)
			}
			return c.showSnapshot(*file, operands, *asJSON)
		}
	},
}

func (c *call) saveSnapshot(file string, pairs []string) (err error) {
	if slices.Equal(pairs, []string{"-"}) {
		if pairs, err = c.readPairs(); err != nil {
			return err
		}
	}
	var s snapshot.Snapshot
	var winner string
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return usagef("want KEY=VALUE, not %s", text.Excerpt(pair))
		} else if key == snapshot.E || key == snapshot.C {
			r, line, err := c.config.Parse(value)
			if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			} else if line.Letter != ring.Letter(key[0]) {
				return fmt.Errorf("%s holds the other kind of line", key)
			}
			if value = r.Format(line); key == snapshot.C {
				winner = r.Name(line.Winner())
			}
		}
		s = append(s, snapshot.Field{Key: key, Value: value})
	}
	if claimed, given := s.Get(snapshot.Coordinator); winner != "" && !given {
		s = append(s, snapshot.Field{Key: snapshot.Coordinator, Value: winner})
	} else if winner != "" && claimed != winner {
		return fmt.Errorf("the C line elects %s, not %s", winner, text.Excerpt(claimed))
	}
	name, err := c.config.Name()
	if errors.Is(err, config.ErrNoNodes) || errors.As(err, &config.UnknownHost{}) {
		name, err = os.Hostname() // nothing makes this host a node
	}
	if err != nil {
		return err
	}
	return s.Complete(name).Save(file)
}

func (c *call) readPairs() (pairs []string, err error) {
	size := 0
	err = text.Lines("stdin", c.stdin, func(line string) error {
		if size += len(line) + 1; size > snapshot.MaxSize {
			return snapshot.ErrTooLarge
		} else if strings.TrimSpace(line) != "" {
			pairs = append(pairs, line)
		}
		return nil
	})
	return pairs, err
}

func (c *call) showSnapshot(file string, operands []string, asJSON bool) error {
	s, err := snapshot.Load(file)
	if err = cmp.Or(atMost(1, operands), err); err != nil {
		return err
	}
	if len(operands) == 1 {
		value, found := s.Get(operands[0])
		if !found {
			return fmt.Errorf("%s has no key %s", file, text.Excerpt(operands[0]))
		} else if asJSON {
			value = jsonString(value)
		}
		return c.print(value)
	} else if asJSON {
		members := make([]string, len(s)) // by hand, to keep the order of the file
		for i, f := range s {
			members[i] = "  " + jsonString(f.Key) + ": " + jsonString(f.Value)
		}
		return c.print("{", strings.Join(members, ",\n"), "}")
	}
	content, err := s.Format()
	if err != nil {
		return err
	}
	return c.print(strings.TrimSuffix(content, "\n"))
}

func jsonString(s string) string {
	quoted, _ := json.Marshal(s) // every string has a JSON form
	return string(quoted)
}
