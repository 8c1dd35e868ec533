//go:build linux

package grade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A Machine keeps a busy computer from spoiling a verdict. Most of a run's time
// is spent waiting, so many go on at once, but one starts only when there is room.
// If one fails after it was held back all the same, it is made again.
type Machine struct {
	cores int

	mu      sync.Mutex
	waiting []*turn // by urgency, and then in order of arrival
	running []*turn
}

// A Need is what the machine must know of a run.
type Need struct {
	Level   Level
	Urgency Urgency
}

// An Urgency orders the runs that wait for room. The short ones are left to the
// last, so that they keep the cores busy while the long ones wait for their time-outs.
type Urgency int

// The urgencies, from the highest.
const (
	First Urgency = iota // other runs depend on it, or it is sure to be long
	Next                 // it may be long
	Last                 // it is short
)

// A turn is one run's use of the machine.
type turn struct {
	urgency      Urgency
	alone        bool
	begin        chan struct{}
	lackedMemory bool
}

// An Attempt is how a run went.
type Attempt struct {
	Succeeded bool
	Stall     time.Duration // the longest, as in lab.Starvation
}

const (
	// A failure after a stall this long is tried again.
	suspectStall = 500 * time.Millisecond
	// After one this long it shows nothing, because a sound program's own time-outs may have expired.
	unfairStall = 2 * time.Second
	mostTurns   = 3
)

// A BusyError says that a run failed only while the machine held it back.
type BusyError time.Duration

func (e BusyError) Error() string {
	return fmt.Sprintf("the machine is too busy for a fair verdict: a host waited %.1f s for a core\n"+
		"hint: grade this folder again when there is less other work", time.Duration(e).Seconds())
}

func newMachine() *Machine { return &Machine{cores: runtime.NumCPU()} }

// Try calls attempt when there is room. If that may have failed because of other
// work, it is called again: alone, if it can fail the submission.
func (m *Machine) Try(ctx context.Context, need Need, attempt func() (Attempt, error)) error {
	for turns := 1; ; turns++ {
		t := &turn{urgency: need.Urgency, alone: turns > 1 && need.Level == Required, begin: make(chan struct{})}
		m.join(t)
		select {
		case <-t.begin:
		case <-ctx.Done():
			m.leave(t)
			return ctx.Err()
		}
		a, err := attempt()
		m.leave(t)
		switch {
		case a.Succeeded:
			return err
		case turns == 1 && (a.Stall > suspectStall || t.lackedMemory):
			continue
		case err != nil || a.Stall <= unfairStall:
			return err
		case turns == mostTurns:
			return BusyError(a.Stall)
		}
	}
}

func (m *Machine) join(t *turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiting = append(m.waiting, t)
	slices.SortStableFunc(m.waiting, func(a, b *turn) int { return cmp.Compare(a.urgency, b.urgency) })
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

// admit starts up to so many runs. On an empty machine one always starts.
func (m *Machine) admit(room int) {
	for ; len(m.waiting) > 0; room-- {
		next := m.waiting[0]
		if len(m.running) > 0 && (room <= 0 || next.alone || m.running[0].alone) {
			return
		}
		m.waiting = m.waiting[1:]
		m.running = append(m.running, next)
		close(next.begin)
	}
}

// watch looks at the load until ctx ends.
func (m *Machine) watch(ctx context.Context) {
	glances := time.NewTicker(50 * time.Millisecond)
	defer glances.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-glances.C:
			l, err := readLoad()
			if err == nil { // otherwise the runs take turns
				m.react(l)
			}
		}
	}
}

func (m *Machine) react(l load) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.running {
		t.lackedMemory = t.lackedMemory || l.freeMemory < 0.05
	}
	// Work comes in bursts, so a core stays busy only if a few threads are there to share it.
	const threadsForCore, threadsOfNewRun = 4, 2
	room := min(m.cores, (threadsForCore*m.cores-l.threads)/threadsOfNewRun)
	// The load may be other people's, and never end. So we always take a share.
	if len(m.running) < 2*m.cores {
		room = max(room, 1)
	}
	if l.freeMemory > 0.25 {
		m.admit(room)
	}
}

// TryAll tries each item side by side, since most of a run's time is spent waiting.
func TryAll[Item, Outcome any](ctx context.Context, items []Item, try func(context.Context, Item) (Outcome, error)) ([]Outcome, error) {
	outcomes, failures := make([]Outcome, len(items)), make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { outcomes[i], failures[i] = try(ctx, item) })
	}
	group.Wait()
	return outcomes, cmp.Or(failures...)
}

// A load is what everybody asks of the machine.
type load struct {
	threads    int     // those that have a core or wait for one, apart from the caller
	freeMemory float64 // as a share of all
}

func readLoad() (load, error) {
	var skipped, total, available float64
	var runnable int
	err := errors.Join(
		scanFile("/proc/loadavg", "%f %f %f %d/", &skipped, &skipped, &skipped, &runnable),
		scanFile("/proc/meminfo", "MemTotal: %f kB\nMemFree: %f kB\nMemAvailable: %f", &total, &skipped, &available),
	)
	return load{threads: runnable - 1, freeMemory: available / total}, err
}

func scanFile(path, format string, values ...any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, err = fmt.Sscanf(string(content), format, values...)
	return err
}
