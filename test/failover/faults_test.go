package failover

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ringcat/test/rig"
)

func TestCrash(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	c.Crash(first.host)
	second := c.awaitStart(first, first.host)
	c.start(first.host)
	c.awaitAgreement(c.hosts...)
	for _, host := range c.hosts {
		want := second.host + " is now the coordinator.\n"
		if host == second.host {
			want = second.host + " is the new coordinator.\n"
		}
		c.await(host+" to print "+want, func() bool { return strings.Contains(c.nodes[host].Out(), want) })
	}
	c.finish(7, c.hosts...)
}

func TestPulledCable(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	c.Unplug(first.host)
	c.awaitStart(first, first.host)
	c.nodes[first.host].AwaitNote("stopped the command")
	c.nodes[first.host].AwaitNote("no majority")
	if p, status := c.ringlead(first.host, "status", "coordinator"); status != 1 || p.Out() != "" {
		t.Errorf("a node that is cut off named a coordinator: %v", p)
	}
	c.nodes[c.lastStart().host].AwaitNote("started again on " + c.lastStart().host + ", because " + first.host + " was lost")
	c.Heal()
	c.nodes[c.lastStart().host].AwaitNote(first.host + " is back")
	c.awaitAgreement(c.hosts...)
	c.finish(0, c.hosts...)
}

func TestOneWayBlock(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	c.Block(first.host, strings.Join(c.except(first.host), ","))
	second := c.awaitStart(first, first.host)
	c.Heal()
	c.awaitAgreement(c.hosts...)
	c.Block(strings.Join(c.except(second.host), ","), second.host)
	c.awaitStart(second, second.host)
	c.awaitLog(300 * time.Millisecond)
}

var signals = map[string]syscall.Signal{"KILL": syscall.SIGKILL, "STOP": syscall.SIGSTOP, "TERM": syscall.SIGTERM}

func TestEachSignalForEachProcess(t *testing.T) {
	t.Parallel()
	for _, role := range roles {
		for name, signal := range signals {
			t.Run(name+" for "+role, func(t *testing.T) {
				t.Parallel()
				c, first := runningCluster(t)
				c.signal(first.host, role, signal)
				// A ringcat that ends is replaced, so the job goes on until the cable is pulled.
				if role == "ringcat" && signal != syscall.SIGSTOP {
					c.nodes[first.host].AwaitNote("ringcat was killed, and has been started again")
				} else {
					c.awaitStart(first)
				}
				c.Unplug(first.host)
				c.awaitStart(first, first.host)
				c.awaitLog(300 * time.Millisecond)
			})
		}
	}
}

// With the cable pulled as well, the node cannot ask the others to wait for it.
func TestAWatcherFailsOnAHostThatIsCutOff(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"ringlead", "ringguard"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			c, first := runningCluster(t)
			pid := c.processes(first.host)[role]
			c.Unplug(first.host)
			_ = syscall.Kill(pid, syscall.SIGSTOP) // on a slow machine the guard has gone already
			c.awaitStart(first, first.host)
			_ = syscall.Kill(pid, syscall.SIGCONT)
			c.Heal()
			c.awaitAgreement(c.hosts...)
			c.finish(0, c.hosts...)
		})
	}
}

// Whoever signals the output of pidof ringlead hits both watchers at once.
func TestBothWatchersFail(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"KILL", "STOP"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, first := runningCluster(t)
			c.awaitLog(time.Second) // the guard takes a moment to find a new session
			c.signal(first.host, "ringlead", syscall.SIGSTOP)
			c.signal(first.host, "ringguard", signals[name])
			c.signal(first.host, "ringlead", signals[name])
			c.awaitStart(first, first.host)
			c.awaitLog(300 * time.Millisecond)
		})
	}
}

// The command takes longer to end than a lease, and the others must wait for it.
func TestAPlannedStopGivesTheCommandItsTime(t *testing.T) {
	t.Parallel()
	const saver = `trap 'sleep 4; echo "$RING_SELF" >saved; exit' TERM; sleep 1000 & echo "$RING_TERM $RING_SELF" >>starts; wait`
	for name, stopped := range map[string]func(*cluster, record) []string{
		"the holder": func(_ *cluster, first record) []string { return []string{first.host} },
		"every host": func(c *cluster, _ record) []string { return c.hosts },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 3, []string{"--lease", "3", "--restart"}, []string{"sh", "-c", saver})
			c.start(c.hosts...)
			first := c.awaitStart(record{})
			c.awaitAgreement(c.hosts...)
			for _, host := range stopped(c, first) {
				rig.Check(t, c.nodes[host].Process.Signal(syscall.SIGTERM))
			}
			c.await("an end", func() bool { return c.lastStart() != first || !c.nodes[first.host].Running() })
			if c.read("saved") != first.host+"\n" {
				t.Errorf("the command had no time to save\n%v", c)
			}
			c.nodes[first.host].End()
			if signal := c.nodes[first.host].ProcessState.Sys().(syscall.WaitStatus).Signal(); signal != syscall.SIGTERM {
				t.Errorf("the node did not end by TERM: %v", c.nodes[first.host].ProcessState)
			}
		})
	}
}

func TestASecondCtrlCCutsAStopShort(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1, []string{"--lease", "3", "--stop-timeout", "1000"}, job)
	c.start("h1")
	c.awaitStart(record{})
	c.awaitLog(100 * time.Millisecond)
	c.await("the node to end", func() bool {
		c.nodes["h1"].SignalGroup(syscall.SIGINT)
		return c.nodes["h1"].EndsWithin(300 * time.Millisecond)
	})
	c.nodes["h1"].AwaitNote("the command needed KILL: its stop was cut short")
	c.wantNoCommand()
}

// A move that was left with a stopped node would be made long after its sender had given up.
func TestAMoveThatAStoppedNodeMissesIsNotMadeLater(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	follower := c.except(first.host)[0]
	c.signal(follower, "ringlead", syscall.SIGSTOP)
	if p, status := c.ringlead(follower, "move"); status != 1 || !strings.Contains(p.Notes(), "nothing was changed") {
		t.Errorf("got status %d: %v", status, p)
	}
	c.signal(follower, "ringlead", syscall.SIGCONT)
	c.nodes[first.host].AwaitNote(follower + " is back")
	c.awaitLog(time.Second)
	if c.lastStart() != first {
		t.Errorf("the command moved\n%v", c)
	}
}

// h1's output is a pipe that is full from the start, and the majority depends on h1.
func TestAFullLogPipe(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3, []string{"--lease", "3", "--verbose"}, append(job, "obedient"))
	const intoFullPipe = `mkfifo pipe; exec 9<>pipe; dd if=/dev/zero of=pipe oflag=nonblock 2>&-; exec "$@" >&9 2>&9`
	c.nodes["h1"] = c.Start("h1", append([]string{"sh", "-c", intoFullPipe, "sh"}, c.line...)...)
	c.start("h2")
	c.awaitStart(record{})
	c.awaitAgreement("h1", "h2")
	c.nodes["h1"].Stop(syscall.SIGTERM)
}

// A terminal signals the script's whole process group.
func TestKeysOfATerminal(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	c.nodes[first.host].SignalGroup(syscall.SIGTSTP)
	second := c.awaitStart(first, first.host)
	c.nodes[first.host].SignalGroup(syscall.SIGCONT)
	c.awaitAgreement(c.hosts...)

	c.nodes[second.host].SignalGroup(syscall.SIGINT)
	c.nodes[second.host].End()
	c.awaitStart(second, second.host)
	c.finish(4, c.except(second.host)...)
}

// The lease is longer than the test will wait, so only a clean handover can pass.
func TestTermHandsOverWithoutWaitingForTheLease(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3, []string{"--lease", "100"}, append(job, "obedient"))
	c.start(c.hosts...)
	first := c.awaitStart(record{})
	c.awaitAgreement(c.hosts...)
	c.signal(first.host, "ringlead", syscall.SIGTERM)
	c.nodes[first.host].End()
	c.awaitStart(first, first.host)
	c.finish(0, c.except(first.host)...)
	c.wantNeverTwo()
	if notes := c.nodes[first.host].Notes(); strings.Contains(notes, "KILL") || !strings.Contains(notes, "because this node leaves") {
		t.Errorf("a node that was asked to leave said:\n%s", notes)
	}
}

// When a host shuts down, the command may die a moment before its node is told.
func TestAShutdownDoesNotEndTheJob(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	node := c.processes(first.host)
	command, err := strconv.Atoi(strings.TrimSpace(c.Run(first.host, "ringlead", "status", "pid")))
	rig.Check(t, err)
	for _, pid := range []int{command, node["ringguard"], node["ringlead"], node["ringcat"]} {
		_ = syscall.Kill(pid, syscall.SIGTERM) // some end by themselves
	}
	c.awaitStart(first, first.host)
	c.finish(0, c.except(first.host)...)
}

func TestNoNeedlessMove(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3, []string{"--lease", "5", "--stop-timeout", "0.3"}, job)
	rig.Write(t, c.Dir, "nodes", "h1 priority=9", "h2", "h3")
	c.start("h2", "h3")
	first := c.awaitStart(record{})
	c.start("h1") // a better node arrives
	c.awaitAgreement(c.hosts...)

	follower := c.except("h1", first.host)[0]
	c.Crash(follower)
	c.start(follower)
	c.await("the follower's return", func() bool { return c.nodes[follower].Out() != "" })

	c.Unplug(first.host)
	c.awaitLog(time.Second)
	c.Heal()
	c.awaitLog(4 * time.Second) // a permit from before the outage has run out
	if c.lastStart() != first {
		t.Fatalf("the command moved\n%v", c)
	}

	c.signal(first.host, "ringlead", syscall.SIGTERM)
	if next := c.awaitStart(first); next.host != "h1" {
		t.Errorf("the command went to %s, though h1 has priority\n%v", next.host, c)
	}
	c.wantNeverTwo()
}

func TestAllHostsRestart(t *testing.T) {
	t.Parallel()
	c, first := runningCluster(t)
	c.Crash(strings.Join(c.hosts, ","))
	c.start(c.hosts...)
	c.awaitStart(first)
	c.awaitAgreement(c.hosts...)
	c.finish(0, c.hosts...)
}

func TestFourNights(t *testing.T) {
	t.Parallel()
	c, last := runningCluster(t)
	c.finish(0, c.hosts...)

	// On the second night a host is down.
	c.start("h1", "h2")
	last = c.awaitStart(last)
	c.awaitAgreement("h1", "h2")
	c.finish(2, "h1", "h2")

	// On the third the job's host dies, and so misses the end.
	c.start(c.hosts...)
	last = c.awaitStart(last)
	c.awaitAgreement(c.hosts...)
	unlucky := last.host
	c.Crash(unlucky)
	last = c.awaitStart(last, unlucky)
	c.awaitAgreement(c.except(unlucky)...)
	c.finish(3, c.except(unlucky)...)

	// On the fourth the majority depends on that host.
	partner := c.except(unlucky)[0]
	c.start(partner, unlucky)
	c.awaitStart(last)
	c.awaitAgreement(unlucky, partner)
	c.finish(4, unlucky, partner)
}

func TestRestartMovesACommandThatFails(t *testing.T) {
	t.Parallel()
	const failsTwice = `echo "$RING_TERM $RING_SELF" >>starts; [ "$(wc -l <starts)" -gt 2 ] || exit 1; exec sleep 1000`
	c := newCluster(t, 3, []string{"--restart"}, []string{"sh", "-c", failsTwice})
	c.start(c.hosts...)
	c.await("three starts", func() bool { return len(c.records("starts")) == 3 })
	starts := c.records("starts")
	if starts[0].host == starts[1].host || starts[1].host == starts[2].host {
		t.Errorf("a command that failed was started again on the same node\n%v", c)
	}
	c.nodes[starts[0].host].AwaitNote("the command failed with status 1, and will be started again")
}

func TestAWrongKeyIsNamedAndKeptOut(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3, []string{"--lease", "3", "--job", "nightly", "--key", "key"}, job)
	c.Run("h1", "ringctl", "keygen", "key")
	c.Run("h1", "ringctl", "keygen", "other")
	c.start("h1", "h2")
	c.awaitStart(record{}, "h3") // a node that refuses would hold the first start back
	c.nodes["h3"] = c.Start("h3", rig.Homework, "--failover", "--lease", "3", "--job", "nightly", "--key", "other", "--", "true")
	c.nodes["h3"].AwaitNote("cannot talk to h1: it has another key")
	c.awaitAgreement("h1", "h2")
	if snapshot := c.read("h1.snapshot"); !strings.Contains(snapshot, "job=nightly\n") {
		t.Errorf("the snapshot does not name the job:\n%s", snapshot)
	}
	c.finish(0, "h1", "h2")
}
