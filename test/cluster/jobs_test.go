package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ringcat/internal/election/elect"
	"ringcat/test/rig"
)

// key is the option for a new key of the test's own.
func (c *cluster) key() string {
	dir := c.t.TempDir()
	if keygen := rig.Start(c.t, dir, rig.Bin("ringctl"), "keygen", "key"); keygen.End() != 0 {
		c.t.Fatal(keygen)
	}
	return "--key=" + filepath.Join(dir, "key")
}

// job is a command line that notes, in the file "ran", who ran which job. The
// label is not among the command's words, so nodes do not compare it.
func job(label string, options ...string) []string {
	return slices.Concat([]string{"env", "label=" + label, rig.Homework, "--wait", "3", "--hop", "0.5"}, options,
		[]string{"--coordinator-only", "--", "sh", "-c", `echo "$label on $RING_SELF" >>ran`})
}

func TestEveryAlgorithmWorksKeyed(t *testing.T) {
	c := up(t, five...)
	key := c.key()
	for _, algorithm := range elect.Algorithms {
		for _, node := range c.startAll(five, rig.Homework, "--algorithm", algorithm.Name, key, "--job", "the "+algorithm.Name) {
			node.Elects("ukko1008")
		}
		if saved := rig.Read(t, c.Dir, "ukko411.snapshot"); !strings.Contains(saved, `job="the `+algorithm.Name+"\"\n") {
			t.Errorf("the snapshot names no job:\n%s", saved)
		}
	}
}

// In each case the outsider is on the host that would win.
func TestOutsiderIsPassedOver(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name           string
		ours, theirs   []string // "KEY" and "OTHER" stand for two keys
		weSay, theySay string
	}{
		{"another job on the port", []string{"--job", "backup"}, []string{"--job", "report"},
			`its --job is "report", and this node's is "backup"`, `its --job is "backup", and this node's is "report"`},
		{"another user", []string{"KEY"}, []string{"OTHER"}, "it has another key", "it has another key"},
		{"another user without a key", []string{"KEY"}, []string{"--no-key", "--any-command"}, "it has no key", "it has a key"},
		{"yesterday's node", []string{"KEY", "--job", "night 2"}, []string{"KEY", "--job", "night 1"},
			`its --job is "night 1"`, `its --job is "night 2"`},
		{"the other end of the ranking", []string{"KEY"}, []string{"KEY", "--elect", "lowest"},
			"it has elect=lowest where this node has elect=highest", "it has elect=highest where this node has elect=lowest"},
		{"another quorum", []string{"--job", "j"}, []string{"--job", "j", "--require-all"}, "quorum=3 where", "quorum=2 where"},
		{"another snapshot mode", []string{"--job", "j"}, []string{"--job", "j", "--snapshot", "coordinator"}, "snapshot=coordinator where", "snapshot=announce where"},
		{"other nodes", []string{"--job", "j"}, []string{"--job", "j", "--nodes", "reversed"}, "it has other nodes", "it has other nodes"},
	}
	for _, algorithm := range []string{"ring", "bully"} {
		for _, test := range cases {
			t.Run(algorithm+" "+test.name, func(t *testing.T) {
				three := five[:3]
				c := up(t, three...)
				reversed := slices.Clone(three)
				slices.Reverse(reversed)
				rig.Write(t, c.Dir, "reversed", reversed...)
				keys := strings.NewReplacer("KEY", c.key(), "OTHER", c.key())
				command := func(label string, options []string) []string {
					words := []string{"--algorithm", algorithm}
					for _, option := range options {
						words = append(words, keys.Replace(option))
					}
					return job(label, words...)
				}

				outsider := c.Start("ukko1008", command("theirs", append(test.theirs, "--wait", "60", "--hop", "10"))...)
				c.awaitListening("ukko1008")
				var said string
				for _, node := range c.startAll(without(three, "ukko1008"), command("ours", test.ours)...) {
					node.Elects("ukko922")
					said += node.Notes()
				}
				outsider.AwaitNote(test.theySay)
				if outsider.Stop(syscall.SIGTERM) == 0 || outsider.Out() != "" {
					t.Errorf("the outsider decided: %v", outsider)
				}
				if !strings.Contains(said, test.weSay) {
					t.Errorf("want %q in\n%s", test.weSay, said)
				}
				if ran := rig.Read(t, c.Dir, "ran"); ran != "ours on ukko922\n" {
					t.Errorf("want our job run once, got %q", ran)
				}
			})
		}
	}
}

// The files of a good night are still there after a night on which nobody decided.
func TestCheckFailsAfterAFailedNight(t *testing.T) {
	c := up(t, five...)
	key := c.key()
	for _, node := range c.startAll(five, job("monday", key, "--job", "monday")...) {
		node.Elects("ukko1008")
	}
	for _, node := range c.startAll(five[:2], job("tuesday", key, "--job", "tuesday", "--deadline", "4")...) {
		node.Fails("majority")
	}
	for night, want := range map[string]int{"monday": 0, "tuesday": 1} {
		if check := c.Start(five[0], "ringctl", "snapshot", "check", "--job", night); check.End() != want {
			t.Errorf("want status %d: %v", want, check)
		}
	}
}

func TestQuietSpeaksOnlyOfFailure(t *testing.T) {
	c := up(t, five...)
	key := c.key()
	outsider := c.Start(five[2], job("theirs", "--quiet", c.key(), "--deadline", "6")...)
	for _, node := range c.startAll(without(five, five[2]), job("ours", "--quiet", key)...) {
		if node.End() != 0 || node.Out()+node.Notes() != "" {
			t.Error(node)
		}
	}
	outsider.Fails("it has another key")
}

func TestRedisRecipe(t *testing.T) {
	rig.Need(t, "redis-server", "redis-cli")
	c := up(t, five...)
	recipe := filepath.Join(rig.Root(), "docs", "recipes", "redis-job.sh")
	const want = "ukko008 squares 2: 4\nukko1008 squares 0: 0\nukko411 squares 3: 9\nukko922 squares 1: 1\nukko950 squares 4: 16\n"
	for i, node := range c.startAll(five, rig.Homework, c.key(), "--job", "squares", "--quiet", "--", recipe) {
		gathered := ""
		if five[i] == "ukko1008" {
			gathered = want
		}
		if node.End() != 0 || node.Out() != gathered || node.Notes() != "" {
			t.Errorf("want %q: %v", gathered, node)
		}
	}
	if files, _ := os.ReadDir(c.Dir); len(files) != 7 {
		t.Errorf("want nodes, port and five snapshots, got %v", files)
	}
}
