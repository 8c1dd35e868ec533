//go:build linux

package grade

import (
	"context"
	"os/exec"
	"testing"

	"ringcat/test/rig"
)

// A fakeRun tells when an attempt has begun, and ends it as the test says.
type fakeRun struct {
	begun    chan struct{}
	succeeds chan bool
	done     chan error
}

func startRun(t *testing.T, m *Machine) fakeRun {
	r := fakeRun{make(chan struct{}, 2), make(chan bool), make(chan error, 1)}
	before := m.count()
	go func() {
		r.done <- m.Try(t.Context(), Required, func() (bool, error) {
			r.begun <- struct{}{}
			select {
			case succeeded := <-r.succeeds:
				return succeeded, nil
			case <-t.Context().Done():
				return false, context.Canceled
			}
		})
	}()
	if !rig.Eventually(func() bool { return m.count() != before }) {
		t.Fatal("the run never asked for a turn")
	}
	return r
}

type count struct{ running, waiting int }

func (m *Machine) count() count {
	m.mu.Lock()
	defer m.mu.Unlock()
	return count{len(m.running), len(m.waiting)}
}

func wantCount(t *testing.T, m *Machine, want count) {
	t.Helper()
	if !rig.Eventually(func() bool { return m.count() == want }) {
		t.Fatalf("got %+v, want %+v", m.count(), want)
	}
}

func TestRunsStartOnlyWhenThereIsRoom(t *testing.T) {
	m := &Machine{cores: 2}
	for range 5 {
		startRun(t, m)
	}
	wantCount(t, m, count{1, 4})
	m.react(load{threads: 3})
	m.react(load{memory: 0.6})
	wantCount(t, m, count{1, 4})
	m.react(load{threads: 2})
	wantCount(t, m, count{2, 3})
	m.react(load{})
	wantCount(t, m, count{4, 1})
}

func TestOnlyFailureInACrowdIsTriedAgain(t *testing.T) {
	crowd := load{threads: 8, lasting: 8, busiest: 4}
	for name, c := range map[string]struct {
		load            load
		succeeds, again bool
	}{
		"a failure in a crowd":       {crowd, false, true},
		"a success in a crowd":       {crowd, true, false},
		"a failure in a brief crowd": {load{threads: 8}, false, false},
		"a run that is busy itself":  {load{threads: 8, lasting: 8, busiest: 8}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			m := &Machine{cores: 2}
			first, second := startRun(t, m), startRun(t, m)
			m.react(load{})
			m.react(c.load)
			first.succeeds <- c.succeeds
			if !c.again {
				wantCount(t, m, count{1, 0})
				rig.Check(t, <-first.done)
				return
			}
			// It waits for the machine to empty, and then keeps a later run out.
			wantCount(t, m, count{1, 1})
			startRun(t, m)
			m.react(load{})
			wantCount(t, m, count{1, 2})
			second.succeeds <- true
			<-first.begun
			<-first.begun
			m.react(load{})
			wantCount(t, m, count{1, 1})
			first.succeeds <- false
			rig.Check(t, <-first.done)
		})
	}
}

func TestLoadCountsBusyThreadsByRun(t *testing.T) {
	// Each loop ends with the test, when its parent's input does.
	const spin = "(while :; do :; done) & pids=\"$pids $!\"; "
	for _, script := range []string{spin + spin, spin, ""} {
		run := exec.Command("nice", "sh", "-c", script+"read -r _; kill $pids")
		input, err := run.StdinPipe()
		rig.Check(t, err)
		rig.Check(t, run.Start())
		t.Cleanup(func() {
			input.Close()
			_ = run.Wait() // kill fails where there is no loop
		})
	}
	var s scanner
	var l load
	if !rig.Eventually(func() bool {
		l = s.scan()
		return l.threads == 3 && l.lasting == 3 && l.busiest == 2 && l.memory > 0 && l.memory < 0.5
	}) {
		t.Errorf("got %+v", l)
	}
}
