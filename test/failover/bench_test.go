//go:build scale

package failover

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ringcat/test/rig"
)

var (
	trials   = flag.Int("trials", 5, "how often BenchmarkFailover tries each fault on each tool")
	onlyRows = flag.String("rows", "", "measure only the rows whose names contain this")
)

// handoversPerTrial is greater than one because a handover is quick, and varies more.
const handoversPerTrial = 2

// BenchmarkFailover prints a table of its own. Run it with -benchtime 1x.
func BenchmarkFailover(b *testing.B) {
	rig.Need(b, "etcd", "etcdctl", "keepalived", "hyperfine", "python3")
	fmt.Printf("\nThree hosts, a lease of %v, %d trials: median (worst) in ms, and any trials with two copies at once\n", benchLease, *trials)
	fmt.Printf(rowFormat, "", "ringlead", "etcdctl lock", "ratio", "keepalived", "ratio")
	row(b, "gap in service: crash", gapAfterCrash, etcd, keepalived)
	row(b, "gap in service: move", gapAfterMove, etcd, keepalived)
	row(b, "next start: TERM", cleanHandover, etcd)
	row(b, "next start: cable", takeoverAfter(func(c *cluster, host string) { c.Unplug(host) }), etcd)
	row(b, "next start: KILL", takeoverAfter(signalNode(syscall.SIGKILL)), etcd)
	row(b, "next start: STOP", takeoverAfter(signalNode(syscall.SIGSTOP)), etcd)
	row(b, "status", timeOfStatus, etcd)
}

const rowFormat = "%-22s %-17v %-28v %-6s %-17v %s\n"

type measure func(b *testing.B, t tool) results

func row(b *testing.B, name string, measure measure, peers ...tool) {
	if !strings.Contains(name, *onlyRows) {
		return
	}
	ours := measure(b, ringlead)
	cells := []any{name, ours, "", "", "", ""}
	for place, peer := range peers {
		theirs := measure(b, peer)
		cells[2+2*place] = theirs
		cells[3+2*place] = fmt.Sprintf("%.2f", median(ours.times).Seconds()/median(theirs.times).Seconds())
	}
	fmt.Printf(rowFormat, cells...)
	if ours.overlaps > 0 {
		b.Errorf("%s: two copies ran at once", name)
	}
}

type results struct {
	times    []time.Duration
	overlaps int
}

func (r results) String() string {
	text := fmt.Sprintf("%.1f (%.1f)", 1000*median(r.times).Seconds(), 1000*slices.Max(r.times).Seconds())
	if r.overlaps > 0 {
		text += fmt.Sprintf(", %d twice", r.overlaps)
	}
	return text
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// benchClusters starts a tool on several clusters, so that their trials can share
// the wait for a lease. Each has three hosts and a client. The caller must stop them.
func benchClusters(b *testing.B, t tool, count int, command []string) (clusters []*cluster, stop func()) {
	for range count {
		c := newCluster(b, 4, nil, nil)
		c.hosts = c.except(benchClient)
		rig.Write(b, c.Dir, "nodes", c.hosts...)
		t.start(c, command)
		clusters = append(clusters, c)
	}
	for _, c := range clusters {
		t.awaitStandby(c)
	}
	return clusters, func() {
		for _, c := range clusters {
			c.Crash(strings.Join(append(c.hosts, benchClient), ","))
		}
	}
}

const benchClient = "h4"

// pauseAtRandom ends at any moment between two renewals.
func pauseAtRandom() { time.Sleep(rand.N(benchLease / 3)) }

func signalNode(signal syscall.Signal) func(*cluster, string) {
	return func(c *cluster, host string) { rig.Check(c.t, c.nodes[host].Process.Signal(signal)) }
}

// takeoverAfter measures from just before a fault until the command starts on another host.
func takeoverAfter(strike func(c *cluster, host string)) measure {
	return func(b *testing.B, t tool) (r results) {
		clusters, stop := benchClusters(b, t, *trials, job)
		defer stop()
		var firsts []record
		var struck []time.Time
		for _, c := range clusters {
			first := c.awaitStart(record{})
			pauseAtRandom()
			firsts = append(firsts, first)
			struck = append(struck, time.Now())
			strike(c, first.host)
		}
		for trial, c := range clusters {
			r.times = append(r.times, c.awaitStart(firsts[trial], firsts[trial].host).at.Sub(struck[trial]))
			r.overlaps += strings.Count(c.read("overlaps"), "\n")
		}
		return r
	}
}

// cleanHandover measures from a node's TERM until the command starts on another host.
func cleanHandover(b *testing.B, t tool) (r results) {
	clusters, stop := benchClusters(b, t, 1, append(slices.Clone(job), "obedient"))
	defer stop()
	c := clusters[0]
	for range *trials * handoversPerTrial {
		last := c.awaitStart(record{})
		time.Sleep(time.Second) // a node that has just started waits that long for better ones
		struck := time.Now()
		t.leave(c, last.host)
		c.nodes[last.host].End()
		r.times = append(r.times, c.awaitStart(last, last.host).at.Sub(struck))
		c.start(last.host)
		t.awaitStandby(c)
	}
	r.overlaps = strings.Count(c.read("overlaps"), "\n")
	return r
}

// holdAddress is a command that does what keepalived does.
var holdAddress = []string{"sh", "-c", `trap 'ip address delete "$0" dev eth0; exit' TERM
	ip address replace "$0" dev eth0; sleep 1000 & wait`, floatingAddress + "/32"}

// addressHolder waits for a host to have the floating address.
func (c *cluster) addressHolder(among []string) (holder string) {
	c.poll("a holder of the address", func() bool {
		return slices.ContainsFunc(among, func(host string) bool {
			holder = host
			return c.Run(host, "ip", "address", "show", "to", floatingAddress) != ""
		})
	})
	return holder
}

// A probe pings the floating address from the client.
type probe struct {
	*rig.Process
	c *cluster
}

func startProbe(c *cluster) probe {
	p := probe{c.Start(benchClient, "python3", filepath.Join(rig.Root(), "test/failover/testdata/gap.py"), floatingAddress), c}
	p.AwaitNote("answered")
	return p
}

// longestGap ends the probe, which waits for one more answer.
func (p probe) longestGap() time.Duration {
	p.Stop(syscall.SIGTERM)
	gap, err := time.ParseDuration(strings.TrimSpace(p.Out()))
	rig.Check(p.c.t, err)
	return gap
}

func gapAfterCrash(b *testing.B, t tool) (r results) {
	clusters, stop := benchClusters(b, t, *trials, holdAddress)
	defer stop()
	var probes []probe
	for _, c := range clusters {
		holder := c.addressHolder(c.hosts)
		probes = append(probes, startProbe(c))
		pauseAtRandom()
		c.Block(holder, benchClient) // the kernel of a crashed lab host would still answer
		c.Crash(holder)
	}
	for _, p := range probes {
		r.times = append(r.times, p.longestGap())
	}
	return r
}

func gapAfterMove(b *testing.B, t tool) (r results) {
	clusters, stop := benchClusters(b, t, 1, holdAddress)
	defer stop()
	c := clusters[0]
	for range *trials {
		holder := c.addressHolder(c.hosts)
		p := startProbe(c)
		pauseAtRandom()
		t.move(c, holder)
		hasLeft := c.nodes[holder].EndsWithin(benchLease * 3 / 4) // keepalived takes a second
		c.addressHolder(c.except(holder))
		r.times = append(r.times, p.longestGap())
		if hasLeft {
			c.start(holder)
		}
		t.awaitStandby(c)
	}
	return r
}

// timeOfStatus times whole processes, on a host that does not hold the lock.
func timeOfStatus(b *testing.B, t tool) (r results) {
	clusters, stop := benchClusters(b, t, 1, append(slices.Clone(job), "obedient"))
	defer stop()
	c := clusters[0]
	follower := c.except(c.awaitStart(record{}).host)[0]
	c.Run(follower, "hyperfine", "--shell=none", "--warmup=3", fmt.Sprint("--runs=", 10**trials), "--export-json=times", t.status)
	var report struct{ Results []struct{ Times []float64 } }
	rig.Check(b, json.Unmarshal([]byte(c.read("times")), &report))
	for _, seconds := range report.Results[0].Times {
		r.times = append(r.times, time.Duration(seconds*float64(time.Second)))
	}
	return r
}
