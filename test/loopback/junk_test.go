package loopback

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ringcat/test/rig"
)

func TestJunkChangesNothing(t *testing.T) {
	junk := []struct{ line, note string }{
		{"GET / HTTP/1.1\r\nHost: x\r\n\r", `ignored "GET / HTTP/1.1\r"`},
		{"E [ukko1, ukko2]", "ukko1 is not one of the nodes"},
		{"E [$(touch x)]", "is not a host name"},
		{"E [ukko922, ukko922]", "ukko922 is named twice"},
		{"C [ukko922, ukko008]", "only 2 of 4 nodes"},
		{"\x1b[2J\x00\xff", `"\x1b[2J\x00\xff"`},
		{"repeat\ndeadline\nok 1", `ignored "ok 1"`},
		{"as-far NOTIFY from=ukko922 id=ukko922", "likely a mismatch of options"},
		{"all-the-way ELECTION from=ukko922 id=ukko922 hops=99999999999999999999", "hops=9"},
	}
	commands := map[string][]string{"steps": {rig.Homework}, "all-the-way": {rig.Homework, "--algorithm", "all-the-way"}}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRing(t, four...)
			gauged, peak := rig.Gauge(t, command)
			nodes := []*rig.Process{r.start(1, gauged...)}
			r.dial(1).Close() // a probe
			r.dial(1)         // a caller that stays silent
			_, _ = io.WriteString(r.dial(1), "E [ukko9")
			for _, j := range junk {
				_, err := io.WriteString(r.dial(1), j.line+"\n")
				rig.Check(t, err)
				nodes[0].AwaitNote(j.note)
			}
			var callers sync.WaitGroup
			for range 4 {
				endless, long := r.dial(1), r.dial(1)
				callers.Go(func() { flood(endless, strings.Repeat("x", 1<<20), 1<<20) })
				callers.Go(func() { flood(long, "E ["+strings.Repeat("a,", 2<<20-10)+"]\n", 8) })
			}
			callers.Wait()
			for _, i := range []int{0, 2, 3} {
				nodes = append(nodes, r.start(i, command...))
			}
			for _, node := range nodes {
				node.Elects("ukko1008")
			}
			if _, err := os.Stat(filepath.Join(r.dir, "x")); err == nil {
				t.Error("a line was run")
			}
			if t.Log(peak(), "KiB"); peak() > 64<<10 {
				t.Error("a process took more than 64 MiB")
			}
		})
	}
}

func flood(conn net.Conn, text string, times int) {
	for range times {
		if _, err := io.WriteString(conn, text); err != nil {
			return
		}
	}
}
