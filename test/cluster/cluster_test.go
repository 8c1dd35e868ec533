// Package cluster runs the scripts on separate hosts: those of ringlab, with
// their own names and hosts files, one port and one shared directory.
package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ringcat/internal/election/elect"
	"ringcat/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const domain = ".hpc.cs.helsinki.fi" // these hosts have no route out

var (
	four = []string{"ukko572" + domain, "ukko411" + domain, "ukko586" + domain, "ukko406" + domain}
	five = []string{"ukko922", "ukko008", "ukko1008", "ukko411", "ukko950"}
)

type cluster struct {
	*rig.Cluster
	t *testing.T
}

func up(t *testing.T, names ...string) *cluster {
	t.Parallel()
	return &cluster{rig.NewCluster(t, names...), t}
}

func (c *cluster) startAll(hosts []string, command ...string) (nodes []*rig.Process) {
	for _, host := range hosts {
		nodes = append(nodes, c.Start(host, command...))
	}
	return nodes
}

func (c *cluster) awaitListening(host string) {
	const listening = ":C351 0+:0000 0A" // port 50001, as the kernel writes it
	pattern := regexp.MustCompile(listening)
	if !rig.Eventually(func() bool { return pattern.MatchString(c.Run(host, "sh", "-c", "cat /proc/net/tcp*")) }) {
		c.t.Fatalf("%s never listened", host)
	}
}

// setHosts replaces a host's /etc/hosts.
func (c *cluster) setHosts(host string, entries ...string) {
	dir, file := filepath.Split(c.HostsFile(host))
	rig.Write(c.t, dir, file, entries...)
}

// counter is a field, from 2, of a protocol's line in the kernel's statistics for a host.
func (c *cluster) counter(host, protocol string, field int) int {
	program := fmt.Sprintf("/^%s: [0-9]/ { print $%d }", protocol, field)
	n, err := strconv.Atoi(strings.TrimSpace(c.Run(host, "awk", program, "/proc/net/snmp")))
	rig.Check(c.t, err)
	return n
}

func (c *cluster) wantNoStrayFile() {
	c.t.Helper()
	if files, _ := os.ReadDir(c.Dir); len(files) != 6 {
		c.t.Errorf("want nodes, port and four snapshots, got %v", files)
	}
}

func without(names []string, absent ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(absent, name) })
}

func TestAssignmentToTheByte(t *testing.T) {
	c := up(t, four...)
	list := func(n int) string { return "[" + strings.Join(four[:n], ", ") + "]" }
	for _, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {2, 0, 3, 1}} {
		nodes := make([]*rig.Process, 4)
		for _, i := range order {
			nodes[i] = c.Start(four[i], rig.Homework)
			if i != order[3] {
				c.awaitListening(four[i])
			}
		}
		for i, node := range nodes {
			node.Elects(four[2])
			if initiator := strings.Contains(node.Out(), "the new"); initiator != (i == 0) {
				t.Errorf("node %d says %q", i, node.Out())
			}
			want := fmt.Sprintf("E=\"E %s\"\nC=\"C %s\"\ncoordinator=%s\nhostname=%s\ntime=\"", list((i+3)%4+1), list(4), four[2], four[i][:7])
			pattern := regexp.MustCompile("^" + regexp.QuoteMeta(want) + `\d\d:\d\d:\d\d up .*load average: [0-9., ]*\d"\n$`)
			if got := rig.Read(t, c.Dir, four[i]+".snapshot"); !pattern.MatchString(got) {
				t.Errorf("order %v: the snapshot is\n%swant\n%s...", order, got, want)
			}
		}
	}
	c.wantNoStrayFile()
}

func TestEveryAlgorithmAndMode(t *testing.T) {
	c := up(t, five...)
	ends := []struct{ order, winner string }{{"highest", "ukko1008"}, {"lowest", "ukko008"}}
	for i, algorithm := range elect.Algorithms {
		for j, mode := range elect.Modes {
			end := ends[(i+j)%2] // so each algorithm, and each mode, meets both
			for _, node := range c.startAll(five, rig.Homework, "--algorithm", algorithm.Name, "--snapshot", mode.Name, "--elect", end.order) {
				node.Elects(end.winner)
			}
			if check := rig.Start(t, c.Dir, rig.Bin("ringctl"), "snapshot", "check", "--require-all"); check.End() != 0 {
				t.Error(check)
			}
		}
	}
}

func TestHostIsKnownByItsAddress(t *testing.T) {
	c := up(t, "a1", "a2", "a3")
	rig.Write(t, c.Dir, "nodes", "10.77.0.1", "second9 10.77.0.2", "alias3.example")
	for _, host := range []string{"a1", "a2", "a3"} {
		c.setHosts(host, "10.77.0.3 other alias3.example")
	}
	for _, node := range c.startAll([]string{"a1", "a2", "a3"}, rig.Homework) {
		node.Elects("10.77.0.1")
	}
	rig.Write(t, c.Dir, "nodes", "ukko1", "ukko2")
	if stranger := c.Start("a1", rig.Homework); stranger.End() != 2 || !strings.Contains(stranger.Notes(), "this host, a1, is not one of the nodes") {
		t.Error(stranger)
	}
}

// Each host's calls would come from its first address, which nodes does not list.
func TestHostCallsFromItsListedAddress(t *testing.T) {
	hosts := []string{"a1", "a2", "a3"}
	c := up(t, hosts...)
	var addresses, entries []string
	for _, host := range hosts {
		address := c.AddAddress(host)
		addresses = append(addresses, address)
		entries = append(entries, address+" "+host)
	}
	for _, host := range hosts {
		c.setHosts(host, entries...)
	}
	for _, listed := range [][]string{addresses, hosts} {
		rig.Write(t, c.Dir, "nodes", listed...)
		for _, algorithm := range []string{"ring", "bully"} {
			for _, node := range c.startAll(hosts, rig.Homework, "--algorithm", algorithm) {
				node.Elects(listed[2])
			}
		}
	}
}

func TestStrangerIsNotHeard(t *testing.T) {
	c := up(t, "a1", "a2", "outsider")
	rig.Write(t, c.Dir, "nodes", "a1", "a2")
	forge := []string{"sh", "-c", "echo 'E [a1]' | ringcat --send a2 50001"}
	for _, option := range []string{"-v", "--allow-any"} {
		node := c.Start("a2", rig.Homework, "-v", option)
		c.awaitListening("a2")
		sender := c.Start("outsider", forge...)
		if option == "-v" {
			sender.Fails("cannot deliver")
			node.AwaitNote("--allow-any")
		} else {
			node.AwaitNote("received E [a1]")
		}
		rig.Check(t, node.Process.Signal(syscall.SIGTERM))
		node.End()
	}
}

// With only its neighbours in a host's file, any other look-up goes to a name
// server that is not there, which the kernel counts.
func TestRingLooksUpOnlyItsNeighbours(t *testing.T) {
	c := up(t, five...)
	var entries []string
	for _, host := range five {
		entries = append(entries, c.Address(host)+" "+host)
	}
	for i, host := range five {
		c.setHosts(host, entries[(i+4)%5], entries[(i+1)%5])
	}
	queried := func(host string) bool { return c.counter(host, "Udp", 3) != 0 }
	for _, node := range c.startAll(five, rig.Homework) {
		node.Elects("ukko1008")
	}
	if slices.ContainsFunc(five, queried) {
		t.Error("a node looked up more than its neighbours")
	}
	c.Start(five[0], "sh", "-c", "echo | ringcat --send "+five[2]+" 1").End()
	if !queried(five[0]) {
		t.Error("the count misses a look-up")
	}
}
