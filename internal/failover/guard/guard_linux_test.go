package guard

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/proc"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/lease"
)

// The test binary is also the guard, and a node that a test can kill. The tests
// take turns, since a node kills every stray process below itself.
func TestMain(m *testing.M) {
	if err := AdoptOrphans(); err != nil {
		panic(err)
	}
	switch os.Args[0] {
	case Name:
		if err := Main(os.Args[1:]); err != nil {
			panic(err)
		}
	case "node":
		beANode(os.Args[1])
	default:
		os.Exit(m.Run())
	}
}

// beANode renews a short permit for ever, and prints the command's process id.
func beANode(script string) {
	p, err := Prepare(Command{Args: []string{"sh", "-c", script}, Env: os.Environ(), StopTimeout: time.Hour})
	if err != nil {
		panic(err)
	}
	p.Start(nil, permitFor(2*time.Second))
	eventually(func() bool { return p.PID() != 0 })
	fmt.Println(p.PID())
	for range time.Tick(100 * time.Millisecond) {
		p.Renew(permitFor(2 * time.Second))
	}
}

func permitFor(length time.Duration) lease.Permit { return lease.Confirmed(clock.Now(), length) }

func eventually(condition func() bool) bool {
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// stubborn ignores TERM, and so does its orphan in another session. Both hold the lock.
const stubborn = `exec 9>lock; flock 9; trap '' TERM; (setsid sh -c ': >ready; exec sleep 60' &); exec sleep 60`

func isDead() bool { return exec.Command("flock", "-n", "lock", "true").Run() == nil }

// begin runs a script in a new folder, and waits until it has made the file "ready".
func begin(t *testing.T, script string, stopTimeout time.Duration, permit lease.Permit) *Process {
	t.Helper()
	t.Chdir(t.TempDir())
	p, err := Prepare(Command{Args: []string{"sh", "-c", script}, Env: os.Environ(), StopTimeout: stopTimeout})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	p.Start([]config.Variable{{Name: "STATUS", Value: "7"}}, permit)
	if !eventually(func() bool { return exists("ready") }) {
		t.Fatal("the command never became ready")
	}
	return p
}

func wantOutcome(t *testing.T, p *Process, want Outcome) {
	t.Helper()
	select {
	case got := <-p.Ended:
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	case <-time.After(20 * time.Second):
		t.Fatal("the command did not end")
	}
	if !isDead() {
		t.Error("a process of the command is left")
	}
}

// withGrace is a permit that lasts for an hour, and leaves a short time for KILL.
func withGrace(grace time.Duration) lease.Permit {
	end := clock.Now() + time.Hour
	return lease.Permit{TerminateAt: end, KillAt: end + grace}
}

func TestAnExitGivesItsStatus(t *testing.T) {
	p := begin(t, `: >ready; exit $STATUS`, time.Hour, permitFor(time.Hour))
	wantOutcome(t, p, Outcome{Cause: Exited, Status: 7})
}

func TestWhatAnExitLeavesIsKilled(t *testing.T) {
	script := `exec 9>lock; flock 9; trap '' TERM; setsid sleep 60 & : >ready`
	p := begin(t, script, time.Hour, withGrace(50*time.Millisecond))
	wantOutcome(t, p, Outcome{Cause: Exited, Killed: true})
}

func TestAPlannedStopOutlastsThePermitsThatAreRenewed(t *testing.T) {
	const saver = `trap 'until [ -e go ]; do sleep 0.05; done; : >saved; exit' TERM; : >ready; while :; do sleep 0.05; done 2>&-`
	p := begin(t, fmt.Sprintf("setsid sh -c %q & wait", saver), time.Hour, permitFor(time.Hour))
	first := permitFor(1500 * time.Millisecond)
	p.Renew(first)
	p.Stop()
	for clock.Now() < overdue(first)+100*time.Millisecond {
		p.Renew(permitFor(1500 * time.Millisecond))
		time.Sleep(20 * time.Millisecond)
	}
	p.Renew(permitFor(time.Hour))
	if err := os.WriteFile("go", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	wantOutcome(t, p, Outcome{Cause: Asked})
	if !exists("saved") {
		t.Error("the command's child was not given its time")
	}
}

func TestEachLimitEndsACommandThatIgnoresTerm(t *testing.T) {
	for name, each := range map[string]struct {
		stopTimeout time.Duration
		act         func(*Process)
		want        Outcome
	}{
		"the stop timeout": {50 * time.Millisecond, (*Process).Stop, Outcome{Cause: Asked, Killed: true}},
		"an abort":         {time.Hour, (*Process).Abort, Outcome{Cause: Asked, Killed: true}},
		"an abort after a stop": {time.Hour, func(p *Process) { p.Stop(); p.Abort() },
			Outcome{Cause: Asked, Killed: true}},
		"the permit": {time.Hour, func(p *Process) { p.Renew(permitFor(500 * time.Millisecond)) },
			Outcome{Cause: Lapsed, Killed: true, CutShort: true}},
		"the permit during a stop": {time.Hour, func(p *Process) { p.Stop(); p.Renew(permitFor(500 * time.Millisecond)) },
			Outcome{Cause: Asked, Killed: true, CutShort: true}},
	} {
		t.Run(name, func(t *testing.T) {
			p := begin(t, stubborn, each.stopTimeout, withGrace(50*time.Millisecond))
			each.act(p)
			wantOutcome(t, p, each.want)
		})
	}
}

func parentOf(t *testing.T, pid int) int {
	t.Helper()
	p, err := proc.Read(pid)
	if err != nil {
		t.Fatal(err)
	}
	return p.Parent
}

func TestALostGuardTakesTheCommandAndNothingElse(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		bystander := exec.Command("sleep", "60")
		if err := bystander.Start(); err != nil {
			t.Fatal(err)
		}
		p := begin(t, stubborn, time.Hour, permitFor(time.Hour))
		eventually(func() bool { return p.PID() != 0 })
		_ = syscall.Kill(parentOf(t, p.PID()), signal)
		wantOutcome(t, p, Outcome{Cause: GuardLost, Killed: true})

		_ = bystander.Process.Signal(syscall.SIGTERM)
		if err := bystander.Wait(); err == nil || err.Error() != "signal: terminated" {
			t.Errorf("the node's other child was disturbed: %v", err)
		}
	}
}

func TestTheKernelKillsTheCommandWhenBothWatchersFail(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Chdir(t.TempDir())
		node := &exec.Cmd{Path: "/proc/self/exe", Args: []string{"node", stubborn}}
		output, _ := node.StdoutPipe()
		if err := node.Start(); err != nil {
			t.Fatal(err)
		}
		line, _ := bufio.NewReader(output).ReadString('\n')
		command, _ := strconv.Atoi(strings.TrimSpace(line))
		guard := parentOf(t, command)
		eventually(func() bool { return pipesOf(guard) >= 1+2*2 }) // its stdout, and two groups

		_ = node.Process.Signal(syscall.SIGSTOP)
		eventually(func() bool { p, _ := proc.Read(node.Process.Pid); return p.IsStopped })
		_ = syscall.Kill(guard, signal)
		if !eventually(isDead) {
			t.Errorf("the command outlived %v for both watchers", signal)
		}
		_ = node.Process.Kill()
		_ = node.Wait()
	}
}

func pipesOf(pid int) (count int) {
	paths, _ := filepath.Glob(fmt.Sprint("/proc/", pid, "/fd/*"))
	for _, path := range paths {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "pipe:") {
			count++
		}
	}
	return count
}

func TestCommandsThatCannotRun(t *testing.T) {
	t.Chdir(t.TempDir())
	for content, want := range map[string]struct {
		why    string
		status int
	}{
		"#!/no/shell\n":           {`./job: its interpreter "/no/shell": command not found`, 127},
		"#!/bin/sh\r\n":           {"cannot run ./job: its lines end in CRLF", 127},
		"#!/usr/bin/env no-sh\n":  {`./job: its interpreter "no-sh": command not found`, 127},
		"\x7fELF\x00another kind": {"cannot run ./job: exec format error", 126},
	} {
		if err := os.WriteFile("job", []byte(content), 0o777); err != nil {
			t.Fatal(err)
		}
		_, err := start([]string{"./job"}, nil)
		if got, failed := errors.AsType[cli.Exit](err); !failed || got.Error() != want.why || got.Status != want.status {
			t.Errorf("%q: got %v, want %v", content, err, want)
		}
	}
}
