package compat

import (
	"io"
	"strings"
	"testing"

	"ringcat/internal/common/text"
)

func TestLines(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("x", text.MaxLine)
	own(t, scenarios{
		"lines in pieces are not mixed": func(p *play) {
			slow, quick := p.server(tcp, "-k --lines"), p.call(tcp)
			slow.send("first ")
			quick.send("whole\n")
			quick.expectEOF()
			slow.send("half\nand another\n")
			p.printed("whole\nfirst half\nand another\n")
		},
		"the longest line passes": func(p *play) {
			p.server(tcp, "--lines").send(longest + "\n")
			p.ends(0)
			p.printed(longest + "\n")
		},
		"a longer one drops that caller only": func(p *play) {
			other, greedy := p.server(tcp, "--lines"), p.call(tcp)
			_, _ = io.WriteString(greedy, longest+"x\n") // may meet the reset
			p.said("dropped 127.0.0.1:")
			other.send("modest\n")
			p.ends(0)
			p.printed("modest\n")
		},
		"a crowd of silent callers loses its oldest": func(p *play) {
			p.listener("--lines 127.0.0.1 $P")
			oldest := p.call(tcp)
			for range 1024 {
				p.call(tcp)
			}
			oldest.expectReset()
			p.call(tcp).send("heard\n")
			p.printed("heard\n")
		},
		"a line that cannot be written gets no receipt": func(p *play) {
			c := p.server(tcp, "--lines >/dev/full")
			c.send("precious\n")
			c.expectReset()
			p.ends(1)
		},
		"--send connects only once it has a line": func(p *play) {
			p.nc("--send 127.0.0.1 $P")
			p.stays() // a connect would have been refused
			accept := p.serve("tcp", loopback(p.port))
			p.input("line\n")
			c := accept()
			c.expect("line\n")
			c.Close()
			p.ends(0)
		},
		"--send moves on after a reset, and accepts a peer that holds on": func(p *play) {
			first, second := p.serve("tcp", loopback(p.port)), p.serve("tcp", loopback(p.port+1))
			p.nc("--send -w 2 127.0.0.1 $P 127.0.0.1 $P1")
			p.input("line\n")
			first().reset()
			second().expect("line\n")
			p.ends(0)
		},
		"--route ends when its reader has gone, with its input open": func(p *play) {
			p.sh(`{ nc -l --route --ready-fd 1 127.0.0.1 $P; echo "status $?" >&2; } | read -r _`)
			p.said("status 0")
		},
		"--route keeps order per target, and a slow one delays no other": func(p *play) {
			slow, quick := p.serve("tcp", loopback(p.port+1)), p.serve("tcp", loopback(p.port+2))
			p.sh(`printf '%s\n' "1 127.0.0.1 $P1 a" "2 127.0.0.1 $P1 b" "3 127.0.0.1 $P2 c" | nc -l --route -w 60 127.0.0.1 $P`)
			held := slow()
			held.expect("a\n")
			c := quick()
			c.expect("c\n")
			c.Close()
			p.printed("ok 3\n")
			held.reset()
			c = slow()
			c.expect("b\n")
			c.Close()
			p.ends(0)
			if out := p.stdout.String(); !strings.HasPrefix(out, "ok 3\nfailed 1 ") || !strings.HasSuffix(out, "\nok 2\n") {
				p.fail("want ok 3, failed 1, ok 2")
			}
		},
	})
}
