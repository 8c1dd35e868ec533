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
	cores int

	mu      sync.Mutex
	waiting []*turn // in order of arrival
	running []*turn
}

// A turn is one run's use of the machine.
type turn struct {
	alone      bool
	begin      chan struct{}
	wasCrowded bool
}

const (
	glancePeriod = 50 * time.Millisecond
	// scanPeriod is also how long a crowd must last to count. A shorter one makes no time-out expire.
	scanPeriod = 500 * time.Millisecond
	// startingThreads is what a run is expected to add to the load as it starts.
	startingThreads = 2
)

func newMachine() *Machine { return &Machine{cores: runtime.NumCPU()} }

// Try calls attempt when there is room. If that may have failed because of the
// other runs, it is called once more: alone, if it can fail the submission.
func (m *Machine) Try(ctx context.Context, level Level, attempt func() (succeeded bool, err error)) error {
	var err error
	for _, alone := range []bool{false, level == Required} {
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
	glances, scans := time.NewTicker(glancePeriod), time.NewTicker(scanPeriod)
	defer glances.Stop()
	defer scans.Stop()
	var s scanner
	var last load
	for {
		select {
		case <-ctx.Done():
			return
		case <-scans.C:
			last = s.scan()
			m.react(last)
		case <-glances.C:
			threads, err := othersRunnable()
			if err == nil {
				m.react(load{threads: threads, memory: last.memory})
			}
		}
	}
}

func (m *Machine) react(l load) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// The busiest run would be as busy alone, so only the others make a crowd.
	isCrowded := l.lasting > 2*m.cores && l.lasting-l.busiest >= m.cores || l.memory > 1
	if isCrowded && len(m.running) > 1 {
		for _, t := range m.running {
			t.wasCrowded = true
		}
	}
	if l.memory < 0.5 {
		m.admit(m.cores + 1 - l.threads)
	}
}
