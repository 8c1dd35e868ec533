package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ringcat/test/rig"
)

var tutorial = filepath.Join(rig.Root(), "docs", "tutorial")

// Each stage does what the page says that it adds.
func TestTutorialStages(t *testing.T) {
	rig.Need(t, "nc.openbsd")
	c := up(t, four...)
	nc, _ := exec.LookPath("nc.openbsd")
	rig.Check(t, os.Symlink(nc, filepath.Join(c.Dir, "nc")))
	elects := func(winner string, nodes ...*rig.Process) {
		for _, node := range nodes {
			node.Elects(winner)
		}
	}

	// The first stage needs its peers to be listening, whenever it calls them.
	plain := []string{"sh", "-c", `PATH=$PWD:$PATH; exec "$0"`, filepath.Join(tutorial, "1-plain.sh")}
	nodes := c.startAll(four[1:], plain...)
	for _, host := range four[1:] {
		c.awaitListening(host)
	}
	elects(four[2], append(nodes, c.Start(four[0], plain...))...)

	stage := filepath.Join(tutorial, "2-ringcat.sh")
	first := c.Start(four[0], stage)
	elects(four[2], append(c.startAll(four[1:], stage), first)...)

	elects(four[0], c.startAll(without(four, four[2]), "env", "RING_WAIT=3", filepath.Join(tutorial, "3-ringctl.sh"))...)
}

func TestTutorialQuotesItsScripts(t *testing.T) {
	scripts := rig.Read(t, rig.Root(), "homework4.sh") + rig.Read(t, rig.Root(), "scripts/node.sh")
	for _, stage := range []string{"1-plain.sh", "2-ringcat.sh", "3-ringctl.sh"} {
		scripts += rig.Read(t, tutorial, stage)
	}
	quotes := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(rig.Read(t, rig.Root(), "docs/tutorial.md"), -1)
	if len(quotes) == 0 {
		t.Error("the page quotes nothing")
	}
	for _, quote := range quotes {
		if !strings.Contains(scripts, quote[1]) {
			t.Errorf("no script has\n%s", quote[1])
		}
	}
}
