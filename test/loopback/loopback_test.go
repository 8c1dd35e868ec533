// Package loopback runs the scripts as separate nodes on this host, in the
// cases that need loops or signals and so do not fit a story.
package loopback

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"ringcat/internal/election/elect"
	"ringcat/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var (
	four   = []string{"ukko922", "ukko008", "ukko1008", "ukko411"}
	shells = [][]string{{"dash"}, {"bash"}, {"mksh"}, {"busybox", "sh"}, {"bash", "--posix"}, {"bash4.4", "--posix"}}
)

type ring struct {
	t     *testing.T
	dir   string
	names []string
	port  int // of the first node
}

func newRing(t *testing.T, names ...string) *ring {
	r := &ring{t, t.TempDir(), names, rig.Ports(t)}
	var lines []string
	for i, name := range names {
		lines = append(lines, name+" "+r.address(i))
	}
	rig.Write(t, r.dir, "nodes", lines...)
	return r
}

func (r *ring) address(i int) string { return fmt.Sprint("127.0.0.1:", r.port+i%len(r.names)) }

func (r *ring) start(i int, command ...string) *rig.Process {
	return rig.Start(r.t, r.dir, append(command[:len(command):len(command)], "--self", r.names[i])...)
}

// dial connects to a node as soon as it listens.
func (r *ring) dial(i int) (conn net.Conn) {
	if !rig.Eventually(func() bool {
		conn, _ = net.Dial("tcp", r.address(i))
		return conn != nil
	}) {
		r.t.Fatalf("%s never listened", r.names[i])
	}
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

// A node that waited out --wait, five minutes here, would fail these tests.
func TestSizesInAnyOrder(t *testing.T) {
	t.Parallel()
	for _, algorithm := range elect.Algorithms {
		large := 20 // more peers than a node calls at once
		if algorithm == elect.Ring {
			large = 64
		}
		for _, size := range []int{1, 2, 3, 4, large} {
			t.Run(fmt.Sprint(algorithm.Name, size), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(1, uint64(size)))
				var names []string
				for _, n := range random.Perm(size) {
					names = append(names, fmt.Sprint("ukko", 17*(n+1)))
				}
				r := newRing(t, names...)
				var nodes []*rig.Process
				for _, i := range random.Perm(size) {
					nodes = append(nodes, r.start(i, rig.Homework, "--algorithm", algorithm.Name, "--hop", "10"))
				}
				for _, node := range nodes {
					node.Elects(fmt.Sprint("ukko", 17*size))
				}
			})
		}
	}
}
