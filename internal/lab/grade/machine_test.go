//go:build linux

package grade

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// startRun asks for a turn, and gives the channel that ends each of its attempts.
func startRun(t *testing.T, m *Machine) chan<- Attempt {
	ends := make(chan Attempt)
	go func() {
		_ = m.Try(t.Context(), Need{Level: Required}, func() (Attempt, error) { // the tests look at the machine
			select {
			case a := <-ends:
				return a, nil
			case <-t.Context().Done():
				return Attempt{Succeeded: true}, nil
			}
		})
	}()
	synctest.Wait()
	return ends
}

func wantTurns(t *testing.T, m *Machine, running, waiting int) {
	t.Helper()
	synctest.Wait()
	if len(m.running) != running || len(m.waiting) != waiting {
		t.Fatalf("%d run and %d wait, want %d and %d", len(m.running), len(m.waiting), running, waiting)
	}
}

var quiet, busy = load{freeMemory: 1}, load{threads: 30, freeMemory: 1}

func TestRunsStartOnlyWhenThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &Machine{cores: 2}
		for range 8 {
			startRun(t, m)
		}
		m.react(load{freeMemory: 0.2})
		wantTurns(t, m, 1, 7)
		for range 8 {
			m.react(busy)
		}
		wantTurns(t, m, 4, 4)
		m.react(quiet)
		wantTurns(t, m, 6, 2)
	})
}

func TestShortRunsAreLeftToTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &Machine{cores: 2}
		blocker := startRun(t, m)
		var order []int
		for i, urgency := range []Urgency{Last, Next, First, Last, First} {
			go func() {
				_ = m.Try(t.Context(), Need{Level: Beyond, Urgency: urgency}, func() (Attempt, error) { // it cannot fail
					order = append(order, i)
					return Attempt{Succeeded: true}, nil
				})
			}()
			synctest.Wait()
		}
		blocker <- Attempt{Succeeded: true}
		wantTurns(t, m, 0, 0)
		if want := []int{2, 4, 1, 0, 3}; !slices.Equal(order, want) {
			t.Errorf("the runs began in the order %v, want %v", order, want)
		}
	})
}

func TestRunIsTriedAgainAlone(t *testing.T) {
	for name, c := range map[string]struct {
		load    load
		attempt Attempt
	}{
		"after a stall":          {quiet, Attempt{Stall: time.Second}},
		"after a lack of memory": {load{freeMemory: 0.01}, Attempt{}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &Machine{cores: 2}
				first, second := startRun(t, m), startRun(t, m)
				m.react(quiet)
				m.react(c.load)
				first <- c.attempt
				// It waits for the machine to empty, and then keeps a later run out.
				wantTurns(t, m, 1, 1)
				startRun(t, m)
				m.react(quiet)
				wantTurns(t, m, 1, 2)
				second <- Attempt{Succeeded: true}
				wantTurns(t, m, 1, 1)
				m.react(quiet)
				wantTurns(t, m, 1, 1)
				first <- Attempt{}
				wantTurns(t, m, 1, 0)
			})
		})
	}
}

func TestFailureCountsOnlyIfTheRunWasFair(t *testing.T) {
	delayed, starved := Attempt{Stall: time.Second}, Attempt{Stall: 3 * time.Second}
	for name, c := range map[string]struct {
		attempts []Attempt
		err      error
	}{
		"a plain failure":          {[]Attempt{{}}, nil},
		"a success, though slow":   {[]Attempt{{Succeeded: true, Stall: time.Minute}}, nil},
		"a short delay, twice":     {[]Attempt{delayed, delayed}, nil},
		"a fair third turn":        {[]Attempt{starved, starved, {}}, nil},
		"a machine that stays hot": {[]Attempt{starved, starved, starved}, BusyError(starved.Stall)},
	} {
		made := 0
		err := newMachine().Try(t.Context(), Need{Level: Required}, func() (Attempt, error) {
			made++
			return c.attempts[made-1], nil
		})
		if !errors.Is(err, c.err) || made != len(c.attempts) {
			t.Errorf("%s: got %v after %d attempts", name, err, made)
		}
	}
}

func TestLoadIsRead(t *testing.T) {
	l, err := readLoad()
	if err != nil || l.threads < 0 || l.freeMemory <= 0 || l.freeMemory >= 1 {
		t.Errorf("got %+v, %v", l, err)
	}
}
