package loopback

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ringcat/test/rig"
)

// These tests keep the default --wait of five minutes, so a node that waits it out fails them.

var interruptions = map[string]func(node *rig.Process){
	"Ctrl-C": func(node *rig.Process) {
		node.SignalGroup(syscall.SIGINT)
		node.End()
	},
	"KILL": func(node *rig.Process) { node.Stop(syscall.SIGKILL) },
	"power cut": func(node *rig.Process) {
		node.SignalGroup(syscall.SIGKILL)
		node.Stop(syscall.SIGKILL)
	},
}

// startAllBut brings the election to a halt at the node that is left out.
func (r *ring) startAllBut(missing int, command ...string) []*rig.Process {
	nodes := make([]*rig.Process, len(r.names))
	for i := range nodes {
		if i != missing {
			nodes[i] = r.start(i, append(command, "-v")...)
			r.dial(i).Close()
		}
	}
	nodes[missing-1].AwaitNote("cannot reach " + r.names[missing])
	return nodes
}

func (r *ring) wantNoNote() {
	r.t.Helper()
	if notes, _ := filepath.Glob(filepath.Join(r.dir, "*.joined")); len(notes) > 0 {
		r.t.Errorf("left %s", notes)
	}
}

func TestRestartCostsNoWait(t *testing.T) {
	for how, interrupt := range interruptions {
		for _, victims := range [][]int{{0}, {1}, {2}, {1, 2}, {2, 1, 0}} {
			for _, lastStartsFirst := range []bool{false, true} {
				t.Run(fmt.Sprint(how, victims, lastStartsFirst), func(t *testing.T) {
					t.Parallel()
					r := newRing(t, four...)
					nodes := r.startAllBut(3, rig.Homework)
					for _, i := range victims {
						interrupt(nodes[i])
					}
					if lastStartsFirst {
						nodes[3] = r.start(3, rig.Homework)
						r.dial(3).Close()
					}
					for _, i := range victims {
						nodes[i] = r.start(i, rig.Homework)
					}
					if !lastStartsFirst {
						nodes[3] = r.start(3, rig.Homework)
					}
					r.wantAssignment(nodes)
				})
			}
		}
	}
}

// wantAssignment wants the output and snapshots of a run in which nothing went wrong.
func (r *ring) wantAssignment(nodes []*rig.Process) {
	r.t.Helper()
	for i, node := range nodes {
		node.Elects("ukko1008")
		want := fmt.Sprintf("E=\"E [%s]\"\nC=\"C [%s]\"\n", strings.Join(four[:(i+3)%4+1], ", "), strings.Join(four, ", "))
		saved := rig.Read(r.t, r.dir, four[i]+".snapshot")
		if !strings.HasPrefix(saved, want) || strings.Contains(node.Out(), "the new") != (i == 0) {
			r.t.Errorf("saved\n%s%v", saved, node)
		}
	}
	r.wantNoNote()
}

// The blow falls at a random moment of the E line's trip. One node starts only
// afterwards, so the victim cannot have finished, and every round has its restart.
func TestRestartAtAnyMoment(t *testing.T) {
	for how, interrupt := range interruptions {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(5, 5))
			for range 15 {
				r := newRing(t, four...)
				victim := random.IntN(4)
				late := (victim + 1 + random.IntN(3)) % 4
				nodes := make([]*rig.Process, 4)
				for _, i := range []int{1, 2, 3, 0} {
					if i != late {
						nodes[i] = r.start(i, rig.Homework)
						r.dial(i).Close()
					}
				}
				<-time.After(time.Duration(random.IntN(30_000)) * time.Microsecond)
				if !nodes[victim].Running() {
					t.Fatal("it ended before it could be interrupted: ", nodes[victim])
				}
				interrupt(nodes[victim])
				first, second := victim, late
				if random.IntN(2) == 0 {
					first, second = late, victim
				}
				nodes[first] = r.start(first, rig.Homework)
				r.dial(first).Close()
				nodes[second] = r.start(second, rig.Homework)
				r.wantAssignment(nodes)
			}
		})
	}
}

// stopAfterClosing interrupts the second node once it has joined, so the first
// decides and cannot pass its C on.
func (r *ring) stopAfterClosing(command ...string) []*rig.Process {
	nodes := r.startAllBut(3, command...)
	interruptions["Ctrl-C"](nodes[1])
	nodes[3] = r.start(3, command...)
	if !rig.Eventually(func() bool { return nodes[0].Out() != "" }) {
		r.t.Fatal("never decided: ", nodes[0])
	}
	return nodes
}

func TestRestartAfterTheInitiatorHasDecided(t *testing.T) {
	for how, interrupt := range interruptions {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			r := newRing(t, four...)
			nodes := r.stopAfterClosing(rig.Homework)
			for _, i := range []int{0, 2, 3} {
				interrupt(nodes[i])
			}
			for i := range nodes {
				nodes[i] = r.start(i, rig.Homework)
			}
			r.wantAssignment(nodes)
		})
	}
}

// The first node has announced ukko1008, and the rest may not know.
func TestARestartedMajorityElectsNoSecondCoordinator(t *testing.T) {
	t.Parallel()
	r := newRing(t, "ukko1008", "ukko008", "ukko922", "ukko411")
	nodes := r.stopAfterClosing(rig.Homework)
	for _, i := range []int{0, 2, 3} {
		interruptions["KILL"](nodes[i])
	}
	for i := 1; i < 4; i++ {
		nodes[i] = r.start(i, rig.Homework, "--wait", "0.5", "--deadline", "4")
	}
	for i := 1; i < 4; i++ {
		nodes[i].Fails("if that run is over on every host, remove " + r.names[i] + ".joined")
	}
}

// Only the first node still has a note, with the C of a run that the rest have finished.
func TestAnOldResultDoesNotEnterTheNextRun(t *testing.T) {
	t.Parallel()
	r := newRing(t, four...)
	nodes := r.stopAfterClosing(rig.Homework)
	for _, i := range []int{0, 2, 3} {
		interruptions["Ctrl-C"](nodes[i])
	}
	for _, name := range four[1:] {
		rig.Check(t, os.Remove(filepath.Join(r.dir, name+".joined")))
	}
	for i := range nodes {
		nodes[i] = r.start(i, rig.Homework)
	}
	r.wantAssignment(nodes)
}

// The first run had collected ukko1008, which does not come back.
func TestOnlyThoseThatComeBackAreElected(t *testing.T) {
	t.Parallel()
	r := newRing(t, "ukko922", "ukko1008", "ukko008", "ukko411", "ukko950")
	for _, node := range r.startAllBut(4, rig.Homework)[:4] {
		interruptions["Ctrl-C"](node)
	}
	var nodes []*rig.Process
	for _, i := range []int{3, 2, 0} {
		nodes = append(nodes, r.start(i, rig.Homework, "--wait", "3"))
	}
	for _, node := range nodes {
		node.Elects("ukko922")
	}
}

// Each node starts its next run the moment that its last has ended. Where the
// winner changes every time, a line of the wrong run would show.
func TestRunsBackToBack(t *testing.T) {
	const loop = `for round in 1 2 3 4 5; do for end in highest $second; do "$0" --elect $end "$@" || exit; done; done`
	for options, second := range map[string]string{
		"--algorithm=ring":          "lowest",
		"--snapshot=chandy-lamport": "lowest",
		"--algorithm=as-far":        "lowest",
		"--algorithm=all-the-way":   "lowest",
		"--algorithm=bully":         "highest",
		"--algorithm=hs":            "highest",
	} {
		for size, lowest := range map[int]string{2: "ukko411", 4: "ukko008"} {
			t.Run(fmt.Sprint(options, size), func(t *testing.T) {
				t.Parallel()
				r := newRing(t, four[4-size:]...)
				want := strings.Repeat("ukko1008 ", 10)
				if second == "lowest" {
					want = strings.Repeat("ukko1008 "+lowest+" ", 5)
				}
				var nodes []*rig.Process
				for i := range size {
					nodes = append(nodes, r.start(i, "env", "second="+second, "sh", "-c", loop, rig.Homework, "--hop", "10", options))
				}
				for _, node := range nodes {
					status, winners := node.End(), ""
					for line := range strings.Lines(node.Out()) {
						winners += strings.Fields(line)[0] + " "
					}
					if status != 0 || winners != want {
						t.Error(node)
					}
				}
				r.wantNoNote()
			})
		}
	}
}

// The winner has had one vote when it is interrupted, and needs that vote again.
func TestBullyWinnerIsRestarted(t *testing.T) {
	t.Parallel()
	r := newRing(t, four...)
	bully := []string{rig.Homework, "--algorithm", "bully", "-v"}
	voter, winner := r.start(0, bully...), r.start(2, bully...)
	winner.AwaitNote("received bully VOTE")
	interruptions["Ctrl-C"](winner)
	winner = r.start(2, bully...)
	for _, node := range []*rig.Process{r.start(1, bully...), r.start(3, bully...), voter, winner} {
		node.Elects("ukko1008")
	}
}
