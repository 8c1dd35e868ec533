package loopback

import (
	"fmt"
	"strings"
	"testing"

	"ringcat/test/rig"
)

// peer is somebody else's script: plain nc, deaf between two listens. It keeps
// the bytes of every call, and writes lines in a style of its own.
const peer = `
hear() { $listen </dev/null >"call$1" 2>/dev/null; }
tell() { printf "$style" "$1" | $send; }
[ "$self" != ukko922 ] || { hear E & tell "E[ $self ]"; wait; hear C & tell "C$(cut -c2- callE)"; wait; exit; }
hear E
tell "$(tr -d ']' <callE),$self]"
hear C
tell "$(cat callC)"
`

func TestPlainNetcatPeers(t *testing.T) {
	flavours := []struct{ listen, send, style string }{
		{"nc.openbsd -l 127.0.0.1", "nc.openbsd -N", `%s\n`},
		{"nc.openbsd -l 127.0.0.1", "nc.openbsd -N", `%s`},
		{"nc.openbsd -l 127.0.0.1", "nc.openbsd", `%s\r\n`},
		{"nc.traditional -l -s 127.0.0.1 -p", "nc.traditional", `%s\n`},
		{"ncat --no-shutdown -l 127.0.0.1", "ncat", `%s\n`},
		{"ncat -l 127.0.0.1", "ncat --no-shutdown", `%s\n`},
	}
	list := func(n int) string { return " [" + strings.Join(four[:n], ", ") + "]\n" }
	for _, nc := range flavours {
		t.Run(nc.send, func(t *testing.T) {
			rig.Need(t, strings.Fields(nc.send)[0])
			t.Parallel()
			for position := range four {
				r := newRing(t, four...)
				var nodes []*rig.Process
				for i := range four {
					if i != position {
						nodes = append(nodes, r.start(i, rig.Homework))
						r.dial(i).Close()
					}
				}
				foreign := rig.Start(t, r.dir, "env", "self="+four[position], "style="+nc.style, fmt.Sprint("listen=", nc.listen, " ", r.port+position),
					"send="+nc.send+" "+strings.Replace(r.address(position+1), ":", " ", 1), "sh", "-c", peer)
				for _, node := range nodes {
					node.Elects("ukko1008")
				}
				foreign.End()
				// A probe or a second copy would have used up one of the two listens.
				if got, want := rig.Read(t, r.dir, "callE")+rig.Read(t, r.dir, "callC"), "E"+list((position+3)%4+1)+"C"+list(4); got != want {
					t.Errorf("position %d heard %q, want %q", position, got, want)
				}
			}
		})
	}
}
