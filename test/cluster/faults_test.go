package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ringcat/test/rig"
)

// engines are the three ways to elect that outlive faults.
var engines = map[string][]string{
	"steps": {rig.Homework, "--wait", "3", "--hop", "0.5"},
	"ring":  {rig.Elect, "--wait", "3", "--hop", "0.5"},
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
					c.hosts("unplug", absent...)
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
	for _, engine := range []string{"steps", "ring"} {
		for line, victim := range victims {
			t.Run(engine+" "+line, func(t *testing.T) {
				c := up(t, five...)
				dying := c.start("ukko1008", "sh", "-c", victim.script)
				for _, node := range c.startAll(without(five, "ukko1008"), engines[engine]...) {
					node.Elects(victim.winner)
				}
				if dying.End() != 0 {
					t.Error(dying)
				}
			})
		}
	}
}

func TestInitiatorDies(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"steps", "ring"} {
		t.Run(engine, func(t *testing.T) {
			c := up(t, five...)
			nodes := c.startAll(five[1:], append(slices.Clone(engines[engine]), "--deadline", "6")...)
			c.start(five[0], "sh", "-c", "ringctl join 'E []' | ringcat --send --retry 9 $(ringctl next)").End()
			for _, node := range nodes {
				node.Fails("at the deadline, still waiting for the C line")
			}
		})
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
				c.hosts("split", side.cut...)
				for i, node := range c.startAll(side.names, append(slices.Clone(command), "--deadline", "15")...) {
					if side.winner != "" && !slices.Contains(side.cut, side.names[i]) {
						node.Elects(side.winner)
						continue
					}
					node.Fails("majority")
					if _, err := os.Stat(filepath.Join(c.dir, side.names[i]+".snapshot")); err == nil {
						t.Errorf("%s saved without a majority", side.names[i])
					}
				}
			})
		}
	}
}
