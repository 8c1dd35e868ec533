//go:build scale

package failover

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ringcat/test/rig"
)

var trials = flag.Int("trials", 5, "how often BenchmarkTakeover tries each fault on each tool")

// benchLease is the shortest that etcd grants with its default timers.
const benchLease = 2 * time.Second

// A tool keeps a command running on one of a cluster's hosts.
type tool struct {
	// start gets the command running, with the other hosts ready to take over.
	start func(c *cluster, command []string)
	// holder is the process that holds the lock on a host.
	holder func(c *cluster, host string) int
	// leave hands the job over cleanly.
	leave func(node *rig.Process)
}

var ringlead = tool{
	start: func(c *cluster, command []string) {
		c.line = slices.Concat([]string{rig.Homework, "--failover", "--lease", benchLease.String(), "--"}, command)
		c.start(c.hosts...)
		c.awaitStart(record{})
		c.awaitAgreement(c.hosts...)
	},
	holder: func(c *cluster, host string) int { return c.processes(host)["ringlead"] },
	leave:  func(node *rig.Process) { _ = node.Process.Signal(syscall.SIGTERM) },
}

// etcd has a server on each host, and a client that uses it. The lock's holder is
// put on a host whose server does not lead, which is etcd's best case.
var etcd = tool{
	start: func(c *cluster, command []string) {
		var peers []string
		for _, host := range c.hosts {
			peers = append(peers, fmt.Sprintf("%s=http://%s:2380", host, c.Address(host)))
		}
		for _, host := range c.hosts {
			peerURL := fmt.Sprintf("http://%s:2380", c.Address(host))
			c.Start(host, "etcd", "--name", host, "--initial-cluster", strings.Join(peers, ","),
				"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL,
				"--listen-client-urls", "http://127.0.0.1:2379", "--advertise-client-urls", "http://127.0.0.1:2379")
		}
		var follower string
		for _, host := range c.hosts {
			c.await("etcd on "+host, func() bool { return c.Start(host, "etcdctl", "endpoint", "health").End() == 0 })
			if isLeader := strings.Split(c.Run(host, "etcdctl", "endpoint", "status"), ", ")[4]; isLeader == "false" {
				follower = host
			}
		}
		c.line = slices.Concat([]string{"etcdctl", "lock", "--ttl", fmt.Sprint(benchLease.Seconds()), "job", "--"}, command)
		c.start(follower)
		c.awaitStart(record{})
		c.start(c.except(follower)...)
		c.await("the waiters", func() bool {
			return len(strings.Fields(c.Run(follower, "etcdctl", "get", "--prefix", "--keys-only", "job"))) == len(c.hosts)
		})
	},
	holder: func(c *cluster, host string) int { return c.nodes[host].Process.Pid },
	// etcdctl does not pass TERM on, and lets go only when its command has ended.
	leave: func(node *rig.Process) { node.SignalGroup(syscall.SIGTERM) },
}

// A benchFault strikes the holder's host.
type benchFault struct {
	name    string
	command []string
	strike  func(c *cluster, t tool, host string)
}

func signalHolder(signal syscall.Signal) func(*cluster, tool, string) {
	return func(c *cluster, t tool, host string) { rig.Check(c.t, syscall.Kill(t.holder(c, host), signal)) }
}

var benchFaults = []benchFault{
	{"crash", job, func(c *cluster, _ tool, host string) { c.Crash(host) }},
	{"cable", job, func(c *cluster, _ tool, host string) { c.Unplug(host) }},
	{"KILL", job, signalHolder(syscall.SIGKILL)},
	{"STOP", job, signalHolder(syscall.SIGSTOP)},
	{"TERM", append(slices.Clone(job), "obedient"), func(c *cluster, t tool, host string) { t.leave(c.nodes[host]) }},
}

// trial measures from just before a fault until the command starts on another host.
func trial(b *testing.B, t tool, fault benchFault) (took time.Duration, overlap bool) {
	c := newCluster(b, 3, nil, nil)
	defer c.Crash(strings.Join(c.hosts, ","))
	t.start(c, fault.command)
	first := c.lastStart()
	time.Sleep(benchLease/2 + rand.N(benchLease/3)) // a random moment between two renewals
	struck := time.Now()
	fault.strike(c, t, first.host)
	second := c.awaitStart(first, first.host)
	return second.at.Sub(struck), c.read("overlaps") != ""
}

// BenchmarkTakeover prints a table of its own. Run it with -benchtime 1x.
func BenchmarkTakeover(b *testing.B) {
	rig.Need(b, "etcd", "etcdctl")
	fmt.Printf("\nThree hosts, a lease of %v, %d trials: median (worst), and the trials with an overlap\n", benchLease, *trials)
	fmt.Printf("%-6s %-38s %-38s %s\n", "fault", "ringlead", "etcdctl lock", "ratio")
	for _, fault := range benchFaults {
		var ours, theirs results
		for range *trials {
			ours.add(trial(b, ringlead, fault))
			theirs.add(trial(b, etcd, fault))
		}
		fmt.Printf("%-6s %-38v %-38v %.2f\n", fault.name, ours, theirs, ours.median().Seconds()/theirs.median().Seconds())
		if ours.overlaps > 0 {
			b.Errorf("%s: two copies ran at once", fault.name)
		}
	}
}

type results struct {
	times    []time.Duration
	overlaps int
}

func (r *results) add(took time.Duration, overlap bool) {
	r.times = append(r.times, took)
	if overlap {
		r.overlaps++
	}
}

func (r results) median() time.Duration { return slices.Sorted(slices.Values(r.times))[len(r.times)/2] }

func (r results) String() string {
	median := r.median().Seconds()
	return fmt.Sprintf("%.3f s (%.3f) = %.2f leases, %d", median, slices.Max(r.times).Seconds(), median/benchLease.Seconds(), r.overlaps)
}
