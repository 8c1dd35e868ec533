//go:build scale

package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ringcat/internal/election/elect"
	"ringcat/test/rig"
)

// numbered is hosts with distinct numbers, in no order.
func numbered(size int) (names []string) {
	for _, n := range rand.New(rand.NewPCG(3, 3)).Perm(size) {
		names = append(names, fmt.Sprint("ukko", 100+n, ".cluster.example"))
	}
	return names
}

// accepted counts the connections that the hosts have taken: one for each line.
func (c *cluster) accepted(hosts []string) (total int) {
	for _, host := range hosts {
		total += c.counter(host, "Tcp", 7)
	}
	return total
}

// measure starts the hosts together and reports on their election.
func (c *cluster) measure(label string, hosts []string, command ...string) {
	command, peak := rig.Gauge(c.t, command)
	before, began := c.accepted(hosts), time.Now()
	for _, node := range c.startAll(hosts, command...) {
		node.Elects(slices.Max(hosts))
	}
	took := time.Since(began)
	messages := c.accepted(hosts) - before
	c.t.Logf("%3d hosts %-20s %6.2f s %6d messages %6.2f ms each, largest process %4.1f MiB",
		len(hosts), label, took.Seconds(), messages, took.Seconds()*1000/float64(messages), float64(peak())/1024)
}

func TestScale(t *testing.T) {
	for _, size := range []int{25, 250} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			hosts := numbered(size)
			c := up(t, hosts...)
			for _, algorithm := range elect.Algorithms {
				c.measure(algorithm.Name, hosts, rig.Homework, "--algorithm", algorithm.Name)
			}
			c.measure("homework4.sh, keyed", hosts, rig.Homework, c.key())
			c.measure("bully, keyed", hosts, rig.Homework, "--algorithm", "bully", c.key())
		})
	}
}

// A tenth is absent, the first and the highest among them. Half of those are switched off.
func TestScaleWithAbsences(t *testing.T) {
	hosts := numbered(250)
	c := up(t, hosts...)
	absent := []string{slices.Max(hosts)}
	for i := 0; len(absent) < 25; i += 10 {
		if hosts[i] != absent[0] {
			absent = append(absent, hosts[i])
		}
	}
	c.Unplug(absent[:12]...)
	present := without(hosts, absent...)
	c.measure("homework4.sh", present, rig.Homework, "--wait", "20")
	c.measure("bully", present, rig.Homework, "--wait", "20", "--algorithm", "bully")
	c.measure("bully, keyed", present, rig.Homework, "--wait", "20", "--algorithm", "bully", c.key())
}

func TestSoak(t *testing.T) {
	c, random := up(t, four...), rand.New(rand.NewPCG(4, 4))
	for range 500 {
		var nodes []*rig.Process
		for _, i := range random.Perm(4) {
			nodes = append(nodes, c.Start(four[i], rig.Homework))
			if len(nodes) < 4 && random.IntN(2) == 0 {
				c.awaitListening(four[i])
			}
		}
		for _, node := range nodes {
			node.Elects(four[2])
		}
	}
	c.wantNoStrayFile()
}
