package node

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var stories = flag.Uint64("stories", 21, "under how many seeds each story is told")

// story runs one story on clusters of several sizes, under many seeds.
func story(t *testing.T, tell func(w *world) error) {
	t.Helper()
	sizes := []int{3, 5, 3, 4, 3, 5, 7}
	lengths := []time.Duration{time.Second, 2 * time.Second, 10 * time.Second}
	for seed := range *stories {
		w := newWorld(seed, sizes[seed%7], lengths[seed%3])
		if err := errors.Join(tell(w), w.broken); err != nil {
			t.Fatalf("seed %d, %d nodes, lease %v: %v\nstarts: %v", seed, len(w.machines), w.lease, err, w.starts)
		}
	}
}

// ranked is the machine with a place in the ranking, where 0 is the best.
func (w *world) ranked(place int) *machine { return w.machines[place] }

func (w *world) allBut(spared *machine) []*machine {
	return slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return m == spared })
}

// bootAll starts the nodes that are not absent, all within 100 ms.
func (w *world) bootAll(absent ...*machine) {
	for _, m := range w.machines {
		if !slices.Contains(absent, m) {
			w.after(w.upTo(100*time.Millisecond), m.boot)
		}
	}
}

// settle starts the cluster, and stops at a random moment between two rounds.
func (w *world) settle(absent ...*machine) *machine {
	w.bootAll(absent...)
	w.runFor(w.leases(1) + w.upTo(w.lease))
	return w.holder()
}

// wantStart wants the next start of the command to be on a machine, within a limit.
func (w *world) wantStart(m *machine, limit time.Duration) error {
	before := len(w.starts)
	if !w.runUntil(limit, func() bool { return len(w.starts) > before }) {
		return fmt.Errorf("no start within %v", limit)
	}
	if got := w.starts[before].host; got != m {
		return fmt.Errorf("started on %s, not on %s, of the ranking %v", got.name, m.name, namesOf(w.nodes))
	}
	return nil
}

func (w *world) wantNoMove() error {
	w.runFor(w.leases(3))
	if len(w.starts) != 1 || !w.hasHolder() {
		return errors.New("the command was disturbed")
	}
	return nil
}

// wantAllEnd wants every node that is running to end with a status.
func (w *world) wantAllEnd(status int) error {
	running := slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return m.node == nil })
	w.runFor(w.leases(1.1) + lateStart)
	last := w.starts[len(w.starts)-1].term
	for _, m := range running {
		if m.node != nil || m.status != status || m.err != nil {
			return fmt.Errorf("%s: still running %t, status %d, error %v", m.name, m.node != nil, m.status, m.err)
		}
		if !slices.ContainsFunc(m.announced, func(g Grant) bool { return g.Term == last }) {
			return fmt.Errorf("%s announced %v, and not term %d", m.name, m.announced, last)
		}
	}
	return nil
}

func (m *machine) hasNoted(kind EventKind, peer string) bool {
	return slices.ContainsFunc(m.noted, func(e Event) bool { return e.Kind == kind && e.Peer == peer })
}

func (m *machine) wantWait(reason Reason) error {
	if wait, _ := m.node.Waiting(); wait.Reason != reason {
		return fmt.Errorf("%s waits for %+v, not for reason %d", m.name, wait, reason)
	}
	return nil
}

// wantRefusal wants a verb to be refused within seconds, for a reason.
func (m *machine) wantRefusal(request Request, reason string) error {
	began := m.now
	_, err := m.await(request)
	if err == nil || !strings.Contains(err.Error(), reason) || m.now-began > 6*time.Second {
		return fmt.Errorf("%+v gave %q after %v, not %q", request, err, m.now-began, reason)
	}
	return nil
}

func (w *world) wantStarts(count int) error {
	if len(w.starts) != count {
		return fmt.Errorf("the command was started %d times, not %d", len(w.starts), count)
	}
	return nil
}
