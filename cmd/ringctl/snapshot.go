package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/election/snapshot"
)

var snapshotVerb = &cli.Verb{
	Name:     "snapshot",
	Operands: "save [KEY=VALUE...|-] | show [KEY] | check [DIR]",
	Words:    []string{"save", "show", "check"},
	Summary:  "Save this node's state, read it back, or compare all the nodes'",
	Details: `  save   Replace the file, atomically. The coordinator comes from C, and the
         hostname and time from this host. With -, the pairs are lines of stdin,
         which can be longer than operands.
  show   Print the file, or the bare value of one key.
  check  List each node's coordinator in DIR, or that its file is missing.
         Status 1 if the files disagree, if one is impossible or another run's,
         if the winner of --coordinator-only may not have started the command,
         or if a --failover job has not ended with status 0.`,
	Example: "ringctl snapshot save --merge number=586 result=42\n" +
		"ringctl snapshot show result\n" +
		"ringctl snapshot check --job nightly --since 8h",
	Define: func(base *cli.Call) cli.Action {
		c := configure(base, config.Rules)
		var o snapshotOptions
		c.Flags.StringVar(&o.file, "file", "", "save or show `FILE`, not NAME.snapshot")
		c.Flags.BoolVar(&o.merge, "merge", false, "save: keep the file's other keys")
		c.Flags.BoolVar(&o.asJSON, "json", false, "show: print JSON")
		c.Flags.StringVar(&o.job, "job", "", "check: fail on a file that is not of the job `NAME`")
		c.Flags.Var(&o.since, "since", "check: fail on a file saved before `TIME`: 8h (ago), 2026-01-31 02:00, or what date +%s prints")
		return func(operands []string) error { return c.runSnapshot(o, operands) }
	},
}

type snapshotOptions struct {
	file          string
	merge, asJSON bool
	job           string
	since         snapshot.Moment
}

func (c *call) runSnapshot(o snapshotOptions, operands []string) error {
	if len(operands) == 0 || !slices.Contains([]string{"save", "show", "check"}, operands[0]) {
		return cli.Usagef("snapshot takes save, show or check")
	}
	action, operands := operands[0], operands[1:]
	switch {
	case o.file != "" && action == "check":
		return cli.Usagef("--file goes with save or show")
	case o.merge && action != "save":
		return cli.Usagef("--merge goes with save")
	case o.asJSON && action != "show":
		return cli.Usagef("--json goes with show")
	case (c.Flags.Changed("job") || c.Flags.Changed("since")) && action != "check":
		return cli.Usagef("--job and --since go with check")
	case action == "check":
		return c.checkSnapshots(o, operands)
	}
	if o.file == "" {
		name, err := c.config.Name()
		if err != nil {
			return err
		}
		o.file = snapshot.Path("", name)
	}
	if action == "save" {
		return c.saveSnapshot(o, operands)
	}
	return c.showSnapshot(o, operands)
}

func (c *call) saveSnapshot(o snapshotOptions, pairs []string) (err error) {
	if slices.Equal(pairs, []string{"-"}) {
		if pairs, err = snapshot.ReadPairs("stdin", c.Stdin); err != nil {
			return err
		}
	}
	given, err := snapshot.FromPairs(pairs, c.config.Parse)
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
		return given.Complete(name).SaveUninterrupted(o.file)
	}
	return snapshot.Update(o.file, func(old snapshot.Snapshot) (snapshot.Snapshot, error) {
		merged, err := snapshot.Amend(old, given)
		return merged.Complete(name), err
	})
}

// checkSnapshots prints a row for each node, and then the verdict.
func (c *call) checkSnapshots(o snapshotOptions, operands []string) (err error) {
	if err := cli.AtMost(1, operands); err != nil {
		return err
	}
	if c.Flags.Changed("job") && o.job == "" { // as from an unset variable
		return cli.Usagef("--job is empty: give the job's name")
	}
	folder := snapshot.Folder{
		Path:       cmp.Or(strings.Join(operands, ""), "."),
		Job:        cmp.Or(o.job, os.Getenv("RING_JOB")),
		Since:      o.since,
		RequireAll: c.config.RequireAll,
	}
	if _, err := os.ReadDir(folder.Path); err != nil {
		return err
	}

	// The ring comes from the nodes file there, or else from the usual one, or else from the snapshots.
	nodesThere := filepath.Join(folder.Path, "nodes")
	if _, err := os.Stat(nodesThere); err == nil {
		c.config.NodesFile = cmp.Or(c.config.NodesFile, nodesThere)
	}
	folder.Ring, err = c.config.Ring()
	if errors.Is(err, config.ErrNoNodes) {
		folder.RanksUnknown = true
		folder.Ring, err = snapshot.RingNamedIn(folder.Path)
	}
	if err != nil {
		return err
	}

	files, verdict, fault := folder.Check()
	var rows []string
	for _, f := range files {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s", f.Node, f.State, cmp.Or(f.Coordinator, "-")))
	}
	if fault == nil {
		rows = append(rows, verdict)
	}
	return cmp.Or(c.Print(rows...), fault)
}

func (c *call) showSnapshot(o snapshotOptions, operands []string) error {
	if err := cli.AtMost(1, operands); err != nil {
		return err
	}
	s, err := snapshot.Load(o.file)
	if err != nil {
		return err
	}
	if len(operands) == 1 {
		key := operands[0]
		if !s.Has(key) {
			return fmt.Errorf("%s has no key %s", o.file, text.Excerpt(key))
		}
		if o.asJSON {
			return c.Print(jsonString(s.Get(key)))
		}
		return c.Print(s.Get(key))
	}
	if o.asJSON {
		return c.Print(jsonObject(s))
	}
	content, err := s.Format()
	if err != nil {
		return err
	}
	return c.Print(strings.TrimSuffix(content, "\n"))
}

// jsonObject keeps the order of the file, which a map would lose.
func jsonObject(s snapshot.Snapshot) string {
	members := make([]string, len(s))
	for i, f := range s {
		members[i] = "  " + jsonString(f.Key) + ": " + jsonString(f.Value)
	}
	return "{\n" + strings.Join(members, ",\n") + "\n}"
}

func jsonString(s string) string {
	quoted, _ := json.Marshal(s) // every string has a JSON form
	return string(quoted)
}
