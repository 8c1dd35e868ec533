package failover

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

// wantRefusal wants a host's node to end with a status, and to say each of some things.
func (c *cluster) wantRefusal(host string, status int, phrases ...string) {
	c.t.Helper()
	got := c.nodes[host].End()
	notes := c.nodes[host].Notes()
	for _, phrase := range phrases {
		if got != status || !strings.Contains(notes, phrase) {
			c.t.Errorf("want status %d and %q, got status %d and:\n%s", status, phrase, got, notes)
		}
	}
}

func TestALostOrTornStateFile(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	follower := c.except(first.host)[0]
	file := follower + ".raft"
	c.Crash(follower)

	rig.Check(t, os.Truncate(c.path(file), 50)) // within its first save
	c.start(follower)
	c.wantRefusal(follower, 2, file+" is damaged", "remove its .raft file", "ringlead apply")

	// The hint is followed, and the command is not disturbed.
	rig.Check(t, os.Remove(c.path(file)))
	c.start(follower)
	c.nodes[follower].AwaitNote("ringlead apply")
	c.Run(first.host, "ringlead", "apply")
	c.await("its return", func() bool { return c.nodes[follower].Out() != "" })
	if c.lastStart() != first {
		t.Errorf("the command was disturbed\n%v", c)
	}
	c.finish(0, c.hosts...)

	// The terms still grow after a fresh start with nothing kept.
	for _, host := range c.hosts {
		rig.Check(t, os.Remove(c.path(host+".raft")))
		rig.Check(t, os.Remove(c.path(host+".snapshot")))
	}
	c.start(c.hosts...)
	c.awaitStart(first)
}

// The new hosts are a majority of the longer file. Without a key, the old ones must also begin to hear them.
func TestNewHostsJoinAndStartNoSecondCluster(t *testing.T) {
	t.Parallel()
	for _, option := range []string{"--restart", "--no-key"} {
		t.Run(option, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 3, []string{option}, append(job, "obedient"))
			rig.Write(t, c.Dir, "nodes", "h1")
			c.start("h1")
			first := c.awaitStart(record{})
			rig.Write(t, c.Dir, "nodes", c.hosts...)
			c.start("h2", "h3")
			c.nodes["h2"].AwaitNote("ringlead apply")
			c.nodes["h3"].AwaitNote("ringlead apply")
			c.Run("h1", "ringlead", "apply")
			c.awaitAgreement(c.hosts...)
			if c.lastStart() != first {
				t.Errorf("the command was disturbed\n%v", c)
			}
			c.Run("h2", "ringlead", "move")
			c.awaitStart(first, "h1")
			c.wantNeverTwo()
		})
	}
}

func TestTheStateFileOfAnotherCluster(t *testing.T) {
	t.Parallel()
	other, _ := runningCluster(t)
	// A file that has yet to record its cluster is no different from a new one.
	for _, host := range other.hosts {
		other.await(host+" to record its cluster", func() bool { return strings.Contains(other.read(host+".raft"), `"cluster"`) })
		other.Run(host, "ringlead", "status") // the leader's answer tells it that the record is committed
	}
	other.finish(0, other.hosts...)

	c, first := runningCluster(t)
	follower := c.except(first.host)[0]
	c.Crash(follower)
	rig.Check(t, os.Rename(other.path(follower+".raft"), c.path(follower+".raft")))
	c.start(follower)
	c.nodes[follower].AwaitNote("it belongs to another cluster")
	c.nodes[follower].AwaitNote("no majority")
	if c.lastStart() != first {
		t.Errorf("the command was disturbed\n%v", c)
	}
	c.finish(0, c.except(follower)...)
}

// h3 works in a small file system of its own, which is filled while it runs the command.
func TestAFullDisk(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3, []string{"--lease", "3", "--stop-timeout", "0.3"}, nil)
	c.line = slices.Concat(c.line, []string{"env", "--chdir", c.Dir}, job)
	const onSmallDisk = `mkdir small && mount -t tmpfs -o size=64k none small && cp nodes port small && cd small && exec "$@"`
	c.nodes["h3"] = c.Start("h3", slices.Concat([]string{"unshare", "--mount", "sh", "-c", onSmallDisk, "sh"}, c.line)...)
	c.nodes["h3"].AwaitNote("no majority")
	c.start("h1")
	first := c.awaitStart(record{})
	c.start("h2")
	c.awaitAgreement("h1", "h2")
	c.await("h3 to join", func() bool { return c.nodes["h3"].Out() != "" })

	smallDisk := filepath.Join("/proc", strconv.Itoa(c.nodes["h3"].Process.Pid), "cwd")
	if err := os.WriteFile(filepath.Join(smallDisk, "filler"), make([]byte, 1<<20), 0o666); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	// A node saves only when something changes, and a few saves fit in the file's last block.
	c.await("h3 to end", func() bool {
		c.ringlead("h1", "move")
		return !c.nodes["h3"].Running()
	})
	c.wantRefusal("h3", 1, "cannot save h3.raft: no space left on device")
	c.awaitStart(first, "h3")
	c.awaitAgreement("h1", "h2")
	c.finish(0, "h1", "h2")
	c.wantNeverTwo()
}
