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
			nodes[i] = r.start(i, command...)
			r.dial(i).Close()
		}
	}
	nodes[missing-1].AwaitNote("waiting for " + r.names[missing] + " to listen")
	return nodes
}

func (r *ring) wantNoNote() {
	r.t.Helper()
	if notes, _ := filepath.Glob(filepath.Join(r.dir, "*.joined")); len(notes) > 0 {
		r.t.Errorf("left %s", notes)
	}
}

func TestRestartCostsNoWait(t *testing.T) {
	for name, script := range scripts {
		for how, interrupt := range interruptions {
			for _, victims := range [][]int{{0}, {1}, {2}, {1, 2}, {2, 1, 0}} {
				for _, lastStartsFirst := range []bool{false, true} {
					t.Run(fmt.Sprint(name, " ", how, victims, lastStartsFirst), func(t *testing.T) {
						t.Parallel()
						r := newRing(t, four...)
						nodes := r.startAllBut(3, script)
						for _, i := range victims {
							interrupt(nodes[i])
						}
						if lastStartsFirst {
							nodes[3] = r.start(3, script)
							r.dial(3).Close()
						}
						for _, i := range victims {
							nodes[i] = r.start(i, script)
						}
						if !lastStartsFirst {
							nodes[3] = r.start(3, script)
						}
						r.wantAssignment(nodes)
					})
				}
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

// The blow falls at a random moment of the lines' two trips round the ring.
func TestRestartAtAnyMoment(t *testing.T) {
	for how, interrupt := range interruptions {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(5, 5))
			for range 15 {
				r := newRing(t, four...)
				nodes := make([]*rig.Process, 4)
				for i := 1; i < 4; i++ {
					nodes[i] = r.start(i, rig.Homework)
					r.dial(i).Close()
				}
				nodes[0] = r.start(0, rig.Homework)
				victim := 1 + random.IntN(3)
				<-time.After(time.Duration(random.IntN(60_000)) * time.Microsecond)
				interrupt(nodes[victim])
				if _, err := os.Stat(filepath.Join(r.dir, four[victim]+".snapshot")); err == nil {
					// It had decided, so to start it again would be to begin the next run.
					for _, node := range nodes {
						node.Stop(syscall.SIGKILL)
					}
					continue
				}
				nodes[victim] = r.start(victim, rig.Homework)
				r.wantAssignment(nodes)
			}
		})
	}
}

// The first run had collected ukko1008, which does not come back.
func TestInterruptedRunCountsForNothing(t *testing.T) {
	names := []string{"ukko922", "ukko1008", "ukko008", "ukko411", "ukko950"}
	for name, script := range scripts {
		for winner, again := range map[string][]int{"ukko922": {0, 2, 3}, "ukko950": {2, 3, 4}} {
			t.Run(name+" "+winner, func(t *testing.T) {
				t.Parallel()
				r := newRing(t, names...)
				for _, node := range r.startAllBut(4, script)[:4] {
					interruptions["Ctrl-C"](node)
				}
				var nodes []*rig.Process
				for _, i := range again {
					nodes = append(nodes, r.start(i, script, "--wait", "3"))
				}
				for _, node := range nodes {
					node.Elects(winner)
				}
			})
		}
	}
}

// Only a node whose note is of this job, and has not expired, takes a C without an E.
func TestWhichNotesCount(t *testing.T) {
	t.Parallel()
	r := newRing(t, four...)
	offer := func(line string, node *rig.Process) {
		_, err := fmt.Fprintln(r.dial(1), line)
		rig.Check(t, err)
		node.AwaitNote("received " + line)
	}
	const e, c = "E [ukko922]", "C [ukko922, ukko008, ukko1008]"
	first := r.start(1, rig.Homework, "-v")
	offer(e, first)
	first.AwaitNote("to listen")
	first.Stop(syscall.SIGTERM)
	note := strings.TrimSuffix(rig.Read(t, r.dir, "ukko008.joined"), "\n")
	fields := strings.Split(note, "\t")

	for what, spoiled := range map[string]string{
		"expired":     strings.Replace(note, fields[1], "1000000000", 1),
		"another job": strings.Replace(note, "nodes=", "other nodes=", 1),
		"torn":        note[:len(note)-3],
		"junk":        "\x00\xff\t\t\t",
	} {
		rig.Write(t, r.dir, "ukko008.joined", spoiled)
		node := r.start(1, rig.Homework, "-v")
		offer(c, node)
		node.AwaitNote("waiting for an E line")
		node.Stop(syscall.SIGTERM)
		if node.Out() != "" {
			t.Errorf("%s: %v", what, node)
		}
		r.wantNoNote()
	}
	rig.Write(t, r.dir, "ukko008.joined", note)
	node := r.start(1, rig.Homework, "-v", "--wait", "3")
	offer(c, node)
	node.Elects("ukko1008")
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
	winner = r.start(2, append(bully, "--require-all")...)
	for _, node := range []*rig.Process{r.start(1, bully...), r.start(3, bully...), voter, winner} {
		node.Elects("ukko1008")
	}
}
