//go:build scale

package failover

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ringcat/test/rig"
)

var idleFor = flag.Duration("idle", time.Hour, "how long TestIdle watches the nodes")

// What an idle follower may use.
const (
	idleShareOfACore = 0.002
	idleKiB          = 25 * 1024
)

// A usage is what all the processes on one host have used.
type usage struct {
	cpu       time.Duration
	resident  int // KiB, summed, so that pages which two of them share count twice
	anonymous int // KiB, the part that could leak
	files     int // open descriptors
	state     string
	programs  []string
}

// processesOn finds a host's processes by its network, so that orphans count too.
func (c *cluster) processesOn(host string) (dirs []string) {
	network, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", c.nodes[host].Process.Pid))
	rig.Check(c.t, err)
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if own, _ := os.Readlink(dir + "/ns/net"); own == network {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (c *cluster) usage(host string) usage {
	u := usage{state: c.read(host + ".raft")}
	for _, dir := range c.processesOn(host) {
		u.programs = append(u.programs, strings.TrimSpace(rig.Read(c.t, dir, "comm")))
		threads, _ := filepath.Glob(dir + "/task/*")
		for _, thread := range threads {
			var running time.Duration
			_, err := fmt.Sscan(rig.Read(c.t, thread, "schedstat"), &running)
			rig.Check(c.t, err)
			u.cpu += running
		}
		for line := range strings.Lines(rig.Read(c.t, dir, "smaps_rollup")) {
			var field string
			var size int
			_, _ = fmt.Sscan(line, &field, &size) // the heading has no size
			switch field {
			case "Rss:":
				u.resident += size
			case "Anonymous:":
				u.anonymous += size
			}
		}
		descriptors, err := os.ReadDir(dir + "/fd")
		rig.Check(c.t, err)
		u.files += len(descriptors)
	}
	return u
}

// TestIdle watches five keyed hosts at the default lease, and logs what each uses.
// The hook is there because it takes one more process.
func TestIdle(t *testing.T) {
	c := newCluster(t, 5, []string{"--on-change", "true"}, []string{"sh", "-c", `echo "$RING_TERM $RING_SELF" >>starts; exec sleep 1000000`})
	c.start(c.hosts...)
	first := c.awaitStart(record{})
	c.awaitAgreement(c.hosts...)

	const samples = 6
	history := map[string][]usage{}
	time.Sleep(min(*idleFor, time.Minute)) // this lets the heaps fill
	for sample := range samples + 1 {
		if sample > 0 {
			time.Sleep(*idleFor / samples)
		}
		for _, host := range c.hosts {
			history[host] = append(history[host], c.usage(host))
		}
	}
	for _, host := range c.hosts {
		begin, end := history[host][0], history[host][samples]
		var resident, anonymous, files []int
		for _, u := range history[host] {
			resident = append(resident, u.resident)
			anonymous = append(anonymous, u.anonymous)
			files = append(files, u.files)
		}
		share := (end.cpu - begin.cpu).Seconds() / idleFor.Seconds()
		t.Logf("%s (holder: %t) %v: %.3f%% of a core; resident KiB %v, of which anonymous %v; descriptors %v; state file %d bytes",
			host, host == first.host, end.programs, 100*share, resident, anonymous, files, len(end.state))
		if host != first.host && (share >= idleShareOfACore || slices.Max(resident) >= idleKiB) {
			t.Errorf("the follower %s uses more than %.1f%% of a core or %d KiB", host, 100*idleShareOfACore, idleKiB)
		}
		if end.state != begin.state {
			t.Errorf("the state file of %s changed from %s to %s", host, begin.state, end.state)
		}
	}
	if c.lastStart() != first {
		t.Errorf("the command was disturbed\n%v", c)
	}
}
