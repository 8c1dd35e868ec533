//go:build scale

package failover

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	faultCount   = flag.Int("faults", 500, "how many faults TestRandomFaults injects, in all")
	clusterCount = flag.Int("clusters", 4, "how many clusters share those faults")
	faultSeed    = flag.Uint64("seed", 1, "the seed of those faults")
	soakLease    = flag.Duration("lease", 2*time.Second, "the lease of those clusters")
)

// A storm strikes a cluster with faults, most of them in the middle of an operation.
type storm struct {
	*cluster
	random  *rand.Rand
	members []string       // the hosts in the nodes file
	stopped map[string]int // by host: the one process of its node that is stopped
	tally   *tally
	struck  int
	history []string // for the report of a failure
}

// A tally is what all the storms have done.
type tally struct {
	sync.Mutex
	faults      map[string]int // by kind
	interrupted map[string]int // by operation and class of fault, if the operation was still under way
	starts      int
	takeovers   []time.Duration
}

func (t *tally) update(change func()) {
	t.Lock()
	defer t.Unlock()
	change()
}

// TestRandomFaults wants no overlap, no term going back, and a whole cluster after every few faults.
func TestRandomFaults(t *testing.T) {
	total := &tally{faults: map[string]int{}, interrupted: map[string]int{}}
	var storms sync.WaitGroup
	for number := range *clusterCount {
		share := (*faultCount + number) / *clusterCount
		storms.Go(func() {
			t.Run(fmt.Sprint("cluster ", number), func(t *testing.T) { newStorm(t, uint64(number), total).blow(share) })
		})
	}
	storms.Wait()

	t.Logf("%d starts of the command, after these faults: %v", total.starts, total.faults)
	t.Logf("operations that a fault came in the middle of: %v", total.interrupted)
	if len(total.takeovers) > 0 {
		t.Logf("%d takeovers: median %.2f leases, worst %.2f", len(total.takeovers),
			median(total.takeovers).Seconds()/soakLease.Seconds(), slices.Max(total.takeovers).Seconds()/soakLease.Seconds())
	}
}

func newStorm(t *testing.T, number uint64, total *tally) *storm {
	// The job ignores TERM, so a planned stop takes all of --stop-timeout, which leaves time for a fault.
	options := []string{"--lease", soakLease.String(), "--stop-timeout", soakLease.String(), "--restart", "--check", soakCheck}
	c := newCluster(t, 6, options, job)
	s := &storm{cluster: c, random: rand.New(rand.NewPCG(*faultSeed, number)), stopped: map[string]int{}, tally: total}
	s.setMembers(c.hosts[:5])
	s.start(s.members...)
	s.awaitStart(record{})
	return s
}

func (s *storm) blow(faults int) {
	defer func() {
		s.wantNeverTwo()
		if s.t.Failed() {
			s.t.Log("what was done:\n" + strings.Join(s.history, "\n"))
		}
		s.tally.update(func() { s.tally.starts += len(s.records("starts")) })
	}()
	s.mend()
	for s.struck < faults && s.read("overlaps") == "" && !s.t.Failed() {
		switch s.random.IntN(8) {
		case 0:
			s.timeTakeover()
		case 1:
			s.strike(s.victim(), s.pickFault())
			s.pause(*soakLease * 3 / 2)
		default:
			s.interruptAnOperation()
		}
		if s.struck < faults && s.random.IntN(3) == 0 {
			s.strike(s.victim(), s.pickFault())
			s.pause(*soakLease * 3 / 2)
		}
		s.mend()
	}
}

func pick[T any](s *storm, choices []T) T { return choices[s.random.IntN(len(choices))] }

func (s *storm) pause(atMost time.Duration) {
	time.Sleep(time.Duration(s.random.Int64N(int64(atMost))))
}

func (s *storm) remember(event string, hosts ...string) {
	s.history = append(s.history, fmt.Sprint(time.Now().UTC().Format("15:04:05.000 "), event, " ", hosts))
}

func (s *storm) holder() string { return s.lastStart().host }

func (s *storm) victim() string {
	if s.random.IntN(3) == 0 {
		return pick(s, s.members)
	}
	return s.holder()
}

// timeTakeover takes the holder out of a cluster that is otherwise well.
func (s *storm) timeTakeover() {
	s.pause(*soakLease / 2) // a random moment between two renewals
	last := s.lastStart()
	struck := time.Now() // before the fault, so the time to start ringlab counts against the takeover
	s.strike(last.host, pick(s, []fault{crash, cable}))
	var next record
	s.poll("a takeover", func() bool {
		next = s.lastStart()
		return next.host != last.host && next.at.After(struck)
	})
	s.tally.update(func() { s.tally.takeovers = append(s.tally.takeovers, next.at.Sub(struck)) })
}

func (s *storm) interruptAnOperation() {
	name := pick(s, slices.Sorted(maps.Keys(operations)))
	s.remember(name)
	underWay := operations[name](s)
	chosen := s.pickFault()
	wasUnderWay := underWay()
	if s.strike(s.victim(), chosen) && wasUnderWay {
		s.tally.update(func() { s.tally.interrupted[name+" by "+chosen.class]++ })
	}
	s.pause(*soakLease * 2)
}

// A fault strikes a host, and reports whether it could.
type fault struct {
	name, class string
	strike      func(s *storm, host string) bool
}

func partition(name string, cut func(s *storm, host, others string)) fault {
	return fault{name, "partition", func(s *storm, host string) bool {
		cut(s, host, strings.Join(s.except(host), ","))
		return true
	}}
}

var (
	crash = fault{"crash", "crash", func(s *storm, host string) bool {
		s.Crash(host)
		delete(s.stopped, host)
		return true
	}}
	crashOfAll = fault{"crash of all", "crash", func(s *storm, _ string) bool {
		s.Crash(strings.Join(s.hosts, ","))
		clear(s.stopped)
		s.restartEnded()
		return true
	}}
	cable    = partition("cable", func(s *storm, host, _ string) { s.Unplug(host) })
	split    = partition("split", func(s *storm, host, _ string) { s.Split(host, pick(s, s.membersExcept(host))) })
	blockOut = partition("block out", func(s *storm, host, others string) { s.Block(host, others) })
	blockIn  = partition("block in", func(s *storm, host, others string) { s.Block(others, host) })
)

func (s *storm) pickFault() fault {
	if s.random.IntN(4) > 0 {
		return pick(s, []fault{crash, crash, crashOfAll, cable, split, blockOut, blockIn})
	}
	role := pick(s, roles)
	signal := pick(s, slices.Sorted(maps.Keys(signals)))
	return fault{signal + " for " + role, "signal", func(s *storm, host string) bool { return s.trySignal(host, role, signals[signal]) }}
}

func (s *storm) strike(host string, f fault) bool {
	if !f.strike(s, host) {
		return false
	}
	s.remember(f.name, host)
	s.struck++
	s.tally.update(func() { s.tally.faults[f.name]++ })
	return true
}

// trySignal reports whether the node had such a process to signal.
func (s *storm) trySignal(host, role string, signal syscall.Signal) bool {
	if s.stopped[host] != 0 || !s.nodes[host].Running() {
		return false
	}
	pid, found := s.processes(host)[role]
	if !found || syscall.Kill(pid, signal) != nil {
		return false
	}
	if signal == syscall.SIGSTOP {
		s.stopped[host] = pid
	}
	return true
}

// mend undoes the faults, finishes any change of the members, and waits for all to be well.
func (s *storm) mend() {
	s.remember("mend")
	s.Heal()
	for host, pid := range s.stopped {
		if slices.Contains(slices.Collect(maps.Values(s.processes(host))), pid) {
			_ = syscall.Kill(pid, syscall.SIGCONT) // it may be ending
		}
	}
	clear(s.stopped)
	s.poll("a whole cluster", func() bool {
		s.restartEnded()
		host := pick(s, s.members)
		_, status := s.ringlead(host, "apply")
		return status == 0 && s.isWhole(host)
	})
}

// isWhole asks a host for the status, which must not be older than the last start.
func (s *storm) isWhole(host string) bool {
	before := s.lastStart()
	p, status := s.ringlead(host, "status")
	if status != 0 {
		return false
	}
	answer := map[string]string{}
	for line := range strings.Lines(p.Out()) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		answer[key] = value
	}
	term, err := strconv.Atoi(answer["term"])
	if err != nil || term < before.term {
		s.t.Fatalf("the status went back from term %d: %v\n%v", before.term, p, s)
	}
	return term == before.term && len(strings.Split(answer["up"], ",")) == len(s.members) && !s.isSick(term)
}

// restartEnded plays the part of a service manager.
func (s *storm) restartEnded() {
	for _, host := range s.members {
		node := s.nodes[host]
		if !node.EndsWithin(20 * time.Millisecond) {
			continue
		}
		if node.ProcessState.ExitCode() > 0 {
			s.t.Errorf("a node failed: %v", node)
		}
		s.start(host)
	}
}
