package compat

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"ringcat/internal/common/text"
)

// pausedListener starts a listener whose output is a FIFO that nobody reads yet.
func (p *play) pausedListener(args string) {
	p.keys()
	p.sh("mkfifo out; exec nc -lvn " + args + " 127.0.0.1 $P 1<>out")
	p.said("Listening on")
}

// fillOutput sends the start of a line that the paused output cannot take whole.
func (p *play) fillOutput(flags string) *play {
	p.file("long", "0"+strings.Repeat("x", 1<<20)+"\n")
	sender := p.another("nc --send --strict -w 60 " + flags + " 127.0.0.1 $P <long")
	p.another("head -c 1 out").printed("0")
	return sender
}

func TestALineIsWrittenOnlyWithItsReceipt(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("x", text.MaxLine-10)
	all := scenarios{
		"a stalled long line makes way": func(p *play) {
			p.listener("-k --lines 127.0.0.1 $P")
			for range 3 {
				go io.WriteString(p.call(tcp), longest) //nolint:errcheck // it may meet the reset
			}
			p.file("long", longest+"\n")
			p.another("nc --send --strict -w 60 127.0.0.1 $P <long").ends(0)
			p.printed(longest + "\n")
		},
		"--strict drops a line without its ending": func(p *play) {
			c := p.server(tcp, "--lines --strict")
			c.send("half")
			c.halfClose()
			c.expectReset()
			p.another("printf half | nc --send --strict 127.0.0.1 $P").ends(1)
			p.call(tcp).send("whole\n")
			p.printed("whole\n")
		},
		"a peer that holds on without reading has not taken the line": func(p *play) {
			p.serve("tcp", loopback(p.port))
			p.file("long", longest[:1<<20]+"\n")
			p.nc("--send -w 1 127.0.0.1 $P <long")
			p.ends(1)
			p.said("timed out")
		},
		"callers past the limit on descriptors wait": func(p *play) {
			p.sh("mkfifo out; ulimit -n 24; exec nc -lkvn --lines 127.0.0.1 $P 1<>out")
			p.said("Listening on")
			p.fillOutput("")
			var callers []*peer
			for range 60 {
				c := p.call(tcp)
				c.send("line\n")
				c.halfClose()
				callers = append(callers, c)
			}
			callers[0].silent()
			p.another("cat out >/dev/null")
			for _, c := range callers {
				c.expectEOF()
			}
		},
	}
	for name, flags := range map[string]string{"plain": "", "keyed": "--key key"} {
		all[name+": a paused reader makes long lines wait, in little memory"] = func(p *play) {
			const callers = 24
			p.pausedListener("-k --lines " + flags)
			p.file("long", longest+"\n")
			senders := p.another(fmt.Sprintf(`for i in $(seq 10 %d); do
				{ printf $i; cat long; } | nc --send --strict -w 120 %s 127.0.0.1 $P || echo failed &
			done; wait`, 9+callers, flags))
			p.until("every caller", func() bool { return strings.Count(p.stderr.String(), "received") == callers })
			senders.stays()
			reader := p.another(fmt.Sprintf("head -n %d out | cut -b 1-2 | sort -u | wc -l", callers))
			senders.ends(0)
			senders.printed("")
			reader.printed(fmt.Sprintln(callers))
			if peak := p.peakMemory(); peak >= 64 {
				p.fail("it took %d MiB", peak)
			}
		}
		all[name+": a sender that gives up takes its line back"] = func(p *play) {
			p.pausedListener("-k --lines " + flags)
			first := p.fillOutput(flags)
			p.another("echo withdrawn | nc --send --strict -w 1 " + flags + " 127.0.0.1 $P").ends(1)
			reader := p.another("head -n 2 out | cut -c 1-4")
			first.ends(0)
			p.another("echo last | nc --send -w 60 " + flags + " 127.0.0.1 $P").ends(0)
			reader.printed("xxxx\nlast\n")
		}
		all[name+": a listener that is stopped in mid-line gives no receipt"] = func(p *play) {
			p.pausedListener("--lines " + flags)
			sender := p.fillOutput(flags)
			p.signal(syscall.SIGTERM)
			p.ends(-1)
			sender.ends(1)
		}
		all[name+": a reader that stops the listener at once costs no receipt"] = func(p *play) {
			p.keys()
			p.sh(`mkfifo out; for i in $(seq 20); do
				nc -lk --lines --retry 60 ` + flags + ` 127.0.0.1 $P >out & listener=$!
				{ read -r _; kill $listener; cat; } <out &
				until echo line | nc --send --strict -w 60 ` + flags + ` 127.0.0.1 $P 2>said; do grep -q refused said || exit; done
				wait
			done 2>/dev/null`)
			p.ends(0)
		}
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		all[fmt.Sprint("a sender in mid-line is ", signal)] = func(p *play) {
			p.file("long", longest+"\n")
			c := p.client(tcp, "--send -w 60 -O 4096 <long")
			c.expect("x")
			p.signal(signal)
			p.ends(-1)
			if _, err := io.Copy(io.Discard, c); err == nil {
				p.fail("the fragment ended with a clean close")
			}
		}
	}
	own(t, all)
}

// Each caller holds as much as it can before it has said anything useful.
func TestCrowdsTakeLittleMemory(t *testing.T) {
	t.Parallel()
	crowd := func(flags, start string) func(*play) {
		return func(p *play) {
			p.keys()
			p.listener("-k --lines 127.0.0.1 $P " + flags)
			for range 1100 {
				p.call(tcp).send(start)
			}
			p.another("{ head -c 100000 /dev/zero; echo; } | nc --send --strict -w 60 127.0.0.1 $P " + flags).ends(0)
			if peak := p.peakMemory(); peak >= 64 {
				p.fail("it took %d MiB", peak)
			}
		}
	}
	own(t, scenarios{
		"unfinished lines":      crowd("", strings.Repeat("x", 30000)),
		"unfinished handshakes": crowd("--key key", "\x16\x03\x01\x40\x00"+strings.Repeat("x", 8000)),
	})
}
