package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

// engines are the two ways to elect that outlive faults.
var engines = map[string][]string{
	"ring":  {rig.Homework, "--wait", "3", "--hop", "0.5"},
	"bully": {rig.Homework, "--wait", "3", "--hop", "0.5", "--algorithm", "bully"},
}

func TestMinorityAbsent(t *testing.T) {
	t.Parallel()
	for engine, command := range engines {
		for _, fault := range []string{"refusing", "switched off"} {
			t.Run(engine+" "+fault, func(t *testing.T) {
				c := up(t, five...)
				absent := []string{"ukko922", "ukko1008"} // the first and the highest
				if fault == "switched off" {
					c.Unplug(absent...)
				}
				for _, node := range c.startAll(without(five, absent...), command...) {
					node.Elects("ukko950")
					if !strings.Contains(node.Notes(), "ukko1008\n") || !strings.Contains(node.Notes(), "decided without") {
						t.Errorf("does not name the absent: %v", node)
					}
				}
			})
		}
	}
}

func TestNodeTakesALineAndDies(t *testing.T) {
	t.Parallel()
	const take = "ringcat -l --lines 50001"
	victims := map[string]struct{ script, winner string }{
		"E": {take, "ukko950"},
		// It was alive when it joined, and that is all that the ring promises.
		"C": {"ringcat -lk --lines 50001 | { read -r e; ringctl join \"$e\" | ringcat --send --retry 9 ukko411 50001; grep -q ^C; }", "ukko1008"},
	}
	for line, victim := range victims {
		t.Run(line, func(t *testing.T) {
			c := up(t, five...)
			dying := c.Start("ukko1008", "sh", "-c", victim.script)
			for _, node := range c.startAll(without(five, "ukko1008"), engines["ring"]...) {
				node.Elects(victim.winner)
			}
			if dying.End() != 0 {
				t.Error(dying)
			}
		})
	}
}

// The node that would win takes calls, but passes nothing on.
func TestRingPassesOverANodeThatHangs(t *testing.T) {
	t.Parallel()
	faults := map[string]func(c *cluster, host string, node *rig.Process){
		"stopped": func(_ *cluster, _ string, node *rig.Process) { node.SignalGroup(syscall.SIGSTOP) },
		"mute": func(c *cluster, host string, _ *rig.Process) {
			c.Run(host, "ip", "rule", "add", "ipproto", "tcp", "dport", "50001", "prohibit")
		},
	}
	for name, fault := range faults {
		for host, winner := range map[string]string{"ukko1008": "ukko950", "ukko922": "ukko1008"} {
			t.Run(name+" "+host, func(t *testing.T) {
				c := up(t, five...)
				hung := c.Start(host, rig.Homework)
				c.awaitListening(host)
				fault(c, host, hung)
				for _, node := range c.startAll(without(five, host), engines["ring"]...) {
					node.Elects(winner)
					if !strings.Contains(node.Notes(), "decided without "+host) || strings.Contains(node.Notes(), host+" to listen") {
						t.Errorf("misreports %s: %v", host, node)
					}
				}
			})
		}
	}
}

func TestInitiatorDies(t *testing.T) {
	c := up(t, five...)
	nodes := c.startAll(five[1:], append(slices.Clone(engines["ring"]), "--deadline", "6")...)
	c.Start(five[0], "sh", "-c", "ringctl join 'E []' | ringcat --send --retry 9 $(ringctl next)").End()
	for _, node := range nodes {
		node.Fails("at the deadline, still waiting for the C line")
	}
}

func TestPartition(t *testing.T) {
	t.Parallel()
	sides := map[string]struct {
		names, cut []string
		winner     string // of the rest
	}{
		"3 and 2": {five, []string{"ukko922", "ukko1008"}, "ukko950"},
		"2 and 2": {five[:4], five[:2], ""},
	}
	for engine, command := range engines {
		for name, side := range sides {
			t.Run(engine+" "+name, func(t *testing.T) {
				c := up(t, side.names...)
				c.Split(side.cut...)
				for i, node := range c.startAll(side.names, append(slices.Clone(command), "--deadline", "15")...) {
					if side.winner != "" && !slices.Contains(side.cut, side.names[i]) {
						node.Elects(side.winner)
						continue
					}
					node.Fails("majority")
					if _, err := os.Stat(filepath.Join(c.Dir, side.names[i]+".snapshot")); err == nil {
						t.Errorf("%s saved without a majority", side.names[i])
					}
				}
			})
		}
	}
}
