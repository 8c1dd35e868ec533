//go:build scale

package failover

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	faultCount = flag.Int("faults", 500, "how many faults TestRandomFaults injects")
	faultSeed  = flag.Uint64("seed", 1, "the seed of those faults")
)

const soakLease = 2 * time.Second

// A storm strikes a cluster with faults. Up to two are in force at a time.
type storm struct {
	*cluster
	random *rand.Rand
	counts map[string]int

	stopped map[string]int // by host: the one process of its node that is stopped
}

// TestRandomFaults wants no overlap, and a running command after every few faults.
func TestRandomFaults(t *testing.T) {
	c := newCluster(t, 5, []string{"--lease", soakLease.String(), "--key", "key"}, job)
	c.Run("h1", "ringctl", "keygen", "key")
	c.start(c.hosts...)
	c.awaitStart(record{})
	s := &storm{cluster: c, random: rand.New(rand.NewPCG(*faultSeed, 0)), counts: map[string]int{}, stopped: map[string]int{}}

	for struck := 0; struck < *faultCount && !t.Failed(); {
		for range min(1+s.random.IntN(2), *faultCount-struck) {
			s.strike()
			struck++
			time.Sleep(time.Duration(s.random.Int64N(int64(soakLease * 3 / 2))))
		}
		s.mend()
		c.awaitLog(200 * time.Millisecond)
		if c.read("overlaps") != "" {
			break
		}
	}
	c.wantNeverTwo()
	t.Logf("%d starts of the command, after these faults: %v", len(c.records("starts")), s.counts)
}

func (s *storm) pick(choices []string) string { return choices[s.random.IntN(len(choices))] }

func (s *storm) strike() {
	host := s.lastStart().host
	if s.random.IntN(4) == 0 {
		host = s.pick(s.hosts)
	}
	others := s.except(host)
	kind := s.pick([]string{"crash", "crash of all", "cable", "split", "block out", "block in", "signal", "signal", "signal", "signal"})
	switch kind {
	case "crash":
		s.Crash(host)
		delete(s.stopped, host)
	case "crash of all":
		s.Crash(strings.Join(s.hosts, ","))
		clear(s.stopped)
		s.restartEnded()
	case "cable":
		s.Unplug(host)
	case "split":
		s.Split(host, s.pick(others))
	case "block out":
		s.Block(host, strings.Join(others, ","))
	case "block in":
		s.Block(strings.Join(others, ","), host)
	case "signal":
		kind = s.signalAProcess(host)
	}
	if kind == "" {
		s.strike()
		return
	}
	s.counts[kind]++
}

// signalAProcess returns the name of the fault, or "" if the node could not take it.
func (s *storm) signalAProcess(host string) string {
	role := s.pick(roles)
	name := s.pick(slices.Sorted(maps.Keys(signals)))
	// The promise covers one process of a node at a time.
	if s.stopped[host] != 0 || !s.nodes[host].Running() {
		return ""
	}
	pid, found := s.processes(host)[role]
	if !found || syscall.Kill(pid, signals[name]) != nil {
		return ""
	}
	if name == "STOP" {
		s.stopped[host] = pid
	}
	return name + " for " + role
}

func (s *storm) mend() {
	s.Heal()
	for host, pid := range s.stopped {
		if slices.Contains(slices.Collect(maps.Values(s.processes(host))), pid) {
			_ = syscall.Kill(pid, syscall.SIGCONT) // it may be ending
		}
	}
	clear(s.stopped)
	s.restartEnded()
}

// restartEnded plays the part of a service manager.
func (s *storm) restartEnded() {
	for _, host := range s.hosts {
		node := s.nodes[host]
		if !node.EndsWithin(20 * time.Millisecond) {
			continue
		}
		if notes := node.Notes(); strings.Contains(notes, "panic") || strings.Contains(notes, "remove *.raft") {
			s.t.Errorf("a node failed: %v", node)
		}
		s.start(host)
	}
}
