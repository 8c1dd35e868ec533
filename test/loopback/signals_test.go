package loopback

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ringcat/test/rig"
)

// The signal comes at random moments of the start, and once the node waits.
func TestSignalsLeaveNothing(t *testing.T) {
	commands := [][]string{{rig.Homework}, {rig.Homework, "--algorithm", "bully"}}
	for _, shell := range shells {
		t.Run(strings.Join(shell, " "), func(t *testing.T) {
			rig.Need(t, shell[0])
			t.Parallel()
			r, random := newRing(t, four...), rand.New(rand.NewPCG(2, 2))
			for round := range 36 {
				i := round / 6 % 2 // the first node is sending, and the second receiving
				node := r.start(i, append(shell, commands[round/2%2]...)...)
				if round < 12 {
					r.dial(i).Close()
				} else {
					<-time.After(time.Duration(random.IntN(40_000)) * time.Microsecond)
				}
				if round%2 == 0 {
					rig.Check(t, node.Process.Signal(syscall.SIGTERM))
				} else {
					node.SignalGroup(syscall.SIGINT)
				}
				if node.End() == 0 || node.Out() != "" {
					t.Errorf("round %d succeeded: %v", round, node)
				}
			}
			var nodes []*rig.Process
			for i := range four {
				nodes = append(nodes, r.start(i, append(shell, rig.Homework)...))
			}
			for _, node := range nodes {
				node.Elects("ukko1008")
			}
		})
	}
}

func TestSignalEndsEveryLocalNode(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		r := newRing(t, four...)
		all := rig.Start(t, r.dir, rig.Homework, "--local", "--", "sh", "-c", `echo "$RING_SELF runs" >&2; exec sleep 600`)
		for _, name := range four {
			all.AwaitNote(name + " runs")
		}
		if all.Stop(signal) == 0 {
			t.Error(all)
		}
	}
}

// KILL gives the script no say, but its processes follow it, and free the port.
func TestKillLeavesNoProcess(t *testing.T) {
	for _, shell := range shells {
		t.Run(strings.Join(shell, " "), func(t *testing.T) {
			rig.Need(t, shell[0])
			t.Parallel()
			r, random := newRing(t, four...), rand.New(rand.NewPCG(3, 3))
			for round := range 12 {
				algorithm := []string{"ring", "bully"}[round%2]
				node := r.start(2, slices.Concat(shell, []string{rig.Homework, "--algorithm", algorithm})...)
				if round < 4 {
					r.dial(2).Close()
				} else {
					<-time.After(time.Duration(random.IntN(40_000)) * time.Microsecond)
				}
				node.Stop(syscall.SIGKILL)
				if strings.Contains(node.Notes(), "cannot listen") {
					t.Errorf("the last round kept the port: %v", node)
				}
			}
		})
	}
}

// strace sends one TERM at each fork of the start in turn, and at each change
// of a signal handler: the moments at which a script can hang, or drop it.
func TestTermAtEveryForkAndTrap(t *testing.T) {
	commands := map[string][]string{"steps": {rig.Homework}, "loop": {rig.Homework, "--algorithm", "bully"}}
	for _, shell := range shells {
		for name, command := range commands {
			for _, call := range []string{"clone", "rt_sigaction"} {
				t.Run(strings.Join(shell, " ")+"/"+name+"/"+call, func(t *testing.T) {
					rig.Need(t, shell[0], "strace")
					t.Parallel()
					if sweep(newRing(t, four...), "TERM", call, slices.Concat(shell, command)) == 0 {
						t.Error("no TERM was sent")
					}
				})
			}
		}
	}
}

// Left to itself, bash drops a Ctrl-C that comes while it collects a $(...), and
// version 4.4 any signal just before a wait. With -x, a write falls in that span.
func TestBashOverlooksNoSignal(t *testing.T) {
	for _, shell := range []string{"bash", "bash4.4"} {
		for signal, call := range map[string]string{"INT": "wait4", "TERM": "write"} {
			t.Run(shell+"/"+signal, func(t *testing.T) {
				rig.Need(t, shell, "strace")
				t.Parallel()
				if sweep(newRing(t, four...), signal, call, []string{shell, "--posix", "-x", rig.Homework}) == 0 {
					t.Error("no signal was sent")
				}
			})
		}
	}
}

// sweep signals a node at the first of its calls, then one at the second, and so
// on until a node waits before it has made so many. It gives the number that ended.
func sweep(r *ring, signal, call string, command []string) (ended int) {
	for nth := 1; ; nth++ {
		inject := fmt.Sprintf("inject=%s:signal=%s:when=%d", call, signal, nth)
		node := r.start(1, slices.Concat([]string{"strace", "-o", "calls", "-e", "trace=" + call, "-e", inject}, command)...)
		if !rig.Eventually(func() bool { return !node.Running() || strings.Contains(node.Notes(), "waiting for") }) {
			r.t.Fatalf("hung: %v", node)
		}
		calls := rig.Read(r.t, r.dir, "calls")
		if strings.Contains(calls, "SIG"+signal+" {") {
			ended++
		} else {
			node.SignalGroup(syscall.SIGTERM) // none came: mksh ignores TERM for a moment as it starts
		}
		if node.End() == 0 {
			r.t.Errorf("succeeded: %v", node)
		}
		if strings.Count(calls, call+"(") < nth {
			return ended
		}
	}
}
