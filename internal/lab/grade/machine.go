//go:build linux

package grade

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A Machine keeps the runs from spoiling each other. Most of a run's time is
// spent waiting, so many go on at once, but one starts only when there is room.
// If one fails after the others have crowded it all the same, it is made again
// with the machine to itself.
type Machine struct {
	cores   int
	measure func() load

	mu           sync.Mutex
	waiting      []*turn // in order of arrival
	running      []*turn
	crowdedLooks int // how many looks in a row have found the machine crowded
}

// A turn is one run's use of the machine.
type turn struct {
	alone      bool
	begin      chan struct{}
	wasCrowded bool
}

const (
	lookPeriod = 100 * time.Millisecond
	// looksThatHarm is how long a crowd must last before it can make a time-out expire.
	looksThatHarm = 5
	// startingThreads is what a run is expected to add to the load as it starts.
	startingThreads = 2
)

func newMachine() *Machine { return &Machine{cores: runtime.NumCPU(), measure: measureLoad} }

// Try calls attempt when there is room. It calls it once more, alone, if it may
// have failed because of the other runs.
func (m *Machine) Try(ctx context.Context, attempt func() (succeeded bool, err error)) error {
	var err error
	for _, alone := range []bool{false, true} {
		t := &turn{alone: alone, begin: make(chan struct{})}
		m.join(t)
		select {
		case <-t.begin:
		case <-ctx.Done():
			m.leave(t)
			return ctx.Err()
		}
		var succeeded bool
		succeeded, err = attempt()
		m.leave(t)
		if succeeded || !t.wasCrowded {
			break
		}
	}
	return err
}

func (m *Machine) join(t *turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiting = append(m.waiting, t)
	m.admit(0)
}

func (m *Machine) leave(t *turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	isThis := func(other *turn) bool { return other == t }
	m.waiting = slices.DeleteFunc(m.waiting, isThis)
	m.running = slices.DeleteFunc(m.running, isThis)
	m.admit(0)
}

// admit starts as many runs as there is room for, in threads. On an empty machine one always starts.
func (m *Machine) admit(room int) {
	for len(m.waiting) > 0 {
		next := m.waiting[0]
		mayShare := len(m.running) > 0 && room > 0 && !next.alone && !m.running[0].alone
		if len(m.running) > 0 && !mayShare {
			return
		}
		m.waiting = m.waiting[1:]
		m.running = append(m.running, next)
		close(next.begin)
		room -= startingThreads
	}
}

// watch looks at the load until ctx ends.
func (m *Machine) watch(ctx context.Context) {
	looks := time.NewTicker(lookPeriod)
	defer looks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-looks.C:
			if m.isShared() {
				m.react(m.measure())
			}
		}
	}
}

func (m *Machine) isShared() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.running)+len(m.waiting) > 1
}

func (m *Machine) react(l load) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// The busiest run would be as busy alone, so only the others make a crowd.
	isCrowded := l.threads > 2*m.cores && l.threads-l.busiest >= m.cores || l.memory > 1
	if isCrowded && len(m.running) > 1 {
		m.crowdedLooks++
	} else {
		m.crowdedLooks = 0
	}
	if m.crowdedLooks >= looksThatHarm {
		for _, t := range m.running {
			t.wasCrowded = true
		}
	}
	if l.memory < 0.5 {
		m.admit(m.cores + 1 - l.threads)
	}
}
