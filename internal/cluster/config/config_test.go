package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"ringcat/internal/common/cli"
	"ringcat/internal/common/route"
)

// inJobFolder moves the test to a folder with these nodes, and gives it a home of its own.
func inJobFolder(t *testing.T, nodes string) {
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	check(t, os.WriteFile("nodes", []byte(nodes), 0o644))
	check(t, os.WriteFile("port", []byte("50001"), 0o644))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// decide takes a command line as homework4.sh does.
func decide(t *testing.T, line string) *Config {
	t.Helper()
	flags := cli.NewFlags()
	c := New(flags, Script)
	check(t, flags.Parse(strings.Fields(line)))
	check(t, c.Inherit())
	check(t, c.Decide(flags.Args()))
	return c
}

func TestTheRunDirectoryGivesBackEverySetting(t *testing.T) {
	inJobFolder(t, "n1 192.0.2.1 priority=-2\nn2 192.0.2.2:7\nn3 192.0.2.3\n")
	for _, line := range []string{
		"--self n1",
		"--self n2 --elect lowest --require-all --wait 0.25 --algorithm hs --snapshot coordinator --job=-x -v -- true",
		"--self n3 --failover --lease 1.5 --restart --every 1d --check true --on-change=: --stop-timeout 0 --no-key -- true",
	} {
		saved, dir := decide(t, line), t.TempDir()
		check(t, saved.Save(dir, nil))
		loaded, err := Load(dir)
		check(t, err)
		if !slices.Equal(loaded.ring.Nodes, saved.ring.Nodes) || loaded.ring.Quorum != saved.ring.Quorum {
			t.Errorf("%s: saved the ring %v, loaded %v", line, saved.ring, loaded.ring)
		}
		loaded.RunDir, loaded.flags, loaded.ring = "", saved.flags, saved.ring
		if *loaded != *saved {
			t.Errorf("%s:\nsaved  %+v\nloaded %+v", line, saved, loaded)
		}
	}
}

func TestARefusalNamesWhatDiffers(t *testing.T) {
	inJobFolder(t, "n1 192.0.2.1\nn2 192.0.2.2\n")
	check(t, os.WriteFile("ranked", []byte("n1 192.0.2.1 priority=1\nn2 192.0.2.2\n"), 0o644))
	check(t, os.WriteFile("moved", []byte("n1 192.0.2.7\nn2 192.0.2.2\n"), 0o644))
	identity := func(line string) string {
		c := decide(t, "--self n1 "+line)
		return c.Identity(c.ring)
	}
	for _, pair := range []struct{ ours, theirs, want string }{
		{"--job a", "--job b", `its --job is "b", and this node's is "a"`},
		{"--job nodes=1", "--job nodes=2", `its --job is "nodes=2"`},
		{"", "--elect lowest", "elect=lowest where this node has elect=highest"},
		{"", "--nodes ranked", "another order or priority"},
		{"", "--require-all --nodes ranked --algorithm bully", "algorithm=bully"},
		{"--coordinator-only -- echo a b", "--coordinator-only -- echo ab", "another command"},
		{"--coordinator-only -- true", "-- true", "only one of the two has --coordinator-only"},
		{"--coordinator-only -- true", "--coordinator-only --any-command -- true", "--any-command"},
		{"--wait 1 -- true", "--nodes moved --quiet -- false", ""},
		{"--coordinator-only --any-command -- true", "--coordinator-only --any-command -- false", ""},
	} {
		ours, theirs := identity(pair.ours), identity(pair.theirs)
		if agree := ours == theirs; agree != (pair.want == "") {
			t.Errorf("%v: the identities are %q and %q", pair, ours, theirs)
		}
		if got := Explain(route.Failure{Cause: route.OtherJob, Detail: theirs}, ours, "key"); !strings.Contains(got, pair.want) {
			t.Errorf("%v: got %q", pair, got)
		}
	}
}

func TestOnlyTheAssignmentSpeaksThePlainWire(t *testing.T) {
	inJobFolder(t, "n1 192.0.2.1\nn2 192.0.2.2\n")
	check(t, os.WriteFile("ranked", []byte("n1 192.0.2.1\nn2 192.0.2.2 priority=-1\n"), 0o644))
	for line, plain := range map[string]bool{
		"": true, "--wait 3 -v": true, "--no-key -- true": true,
		"-- true": false, "--job a": false, "--elect lowest": false, "--nodes ranked": false,
		"--no-key --coordinator-only -- true": false,
	} {
		c := decide(t, "--self n1 "+line)
		if c.comparesIdentity(c.ring) == plain {
			t.Errorf("%q: want plain = %v", line, plain)
		}
		if c.LimitsCallers() != (line != "-- true") {
			t.Errorf("%q: only a key may lift the list of callers", line)
		}
	}
}

func TestHostsThatMakeTheKeyAtOnceGetOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ringcat", "key")
	keys := make([]string, 16)
	var hosts sync.WaitGroup
	for i := range keys {
		hosts.Go(func() {
			if err := ensureKey(path); err != nil {
				t.Error(err)
			}
			key, _ := os.ReadFile(path)
			keys[i] = string(key)
		})
	}
	hosts.Wait()
	if keys = slices.Compact(keys); len(keys) != 1 || len(keys[0]) != 65 {
		t.Errorf("the hosts read %q", keys)
	}
}

func TestPeriods(t *testing.T) {
	for value, seconds := range map[string]string{"1d": "86400", "1h": "3600", "5m": "300", "90": "90", "0": "", "0d": "", "d": "", "-1d": "", "65536d": "", "daily": ""} {
		var period Period
		err := period.Set(value)
		if (err != nil) != (seconds == "") || err == nil && period.String() != seconds {
			t.Errorf("%s: got %v, %v, want %q", value, period, err, seconds)
		}
	}
}
