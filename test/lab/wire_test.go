//go:build linux

package lab

import (
	"fmt"
	"strings"
	"testing"

	"ringcat/internal/study/trace"
	"ringcat/test/rig"
)

func readTrace(t *testing.T, dir string) *trace.Run {
	var run trace.Run
	rig.Check(t, run.Read("trace", strings.NewReader(rig.Read(t, dir, "trace"))))
	return &run
}

// prelude lets two Python programs, on the hosts a and b, wait for each other through files.
const prelude = `
import os, select, socket, time
def tell(name): open(name, "w").close()
def wait(name):
    while not os.path.exists(name): time.sleep(0.01)
def listen():
    server = socket.create_server(("", 50001)); tell("listening"); return server
def call():
    wait("listening"); return socket.create_connection(("b", 50001))
def readable(s): select.select([s], [], [])
def drain(s):
    while s.recv(65536): pass
    s.close()
`

// converse runs a program on each of two hosts, and returns what -v says of the wire.
func converse(t *testing.T, a, b string) (dir, messages string) {
	rig.Need(t, python)
	dir = ringDir(t, "a", "b")
	rig.Write(t, dir, "a.py", prelude, a)
	rig.Write(t, dir, "b.py", prelude, b)
	p := ringlab(t, dir, 0, "run", "-v", "--trace", "trace", "sh", "-c", "exec "+python+" $(hostname).py")
	for line := range strings.Lines(p.Notes()) {
		if strings.Contains(line, " -> ") {
			messages += strings.TrimPrefix(line, "ringlab: ")
		}
	}
	return dir, messages
}

// python is the system's, which a sandbox shows too.
const python = "/usr/bin/python3"

func TestWireIsToldAsItWas(t *testing.T) {
	t.Parallel()
	const drain = "drain(listen().accept()[0])"
	for name, c := range map[string]struct{ a, b, messages string }{
		"a refusal stays a refusal, and is told once": {
			"import errno\nfor _ in range(3): assert socket.socket().connect_ex(('b', 9)) == errno.ECONNREFUSED", "",
			"a -> b (refused)\n",
		},
		"a call with no line": {"s = call(); s.shutdown(1); drain(s)", drain, "a -> b (connected, and sent nothing)\n"},
		"lines in pieces": {
			"s = call(); s.setsockopt(6, 1, 1)\nfor piece in (b'on', b'e\\r\\n\\ntw', b'o\\x1b\\xff'): s.send(piece)\ns.shutdown(1); drain(s)", drain,
			"a -> b: one\\r\na -> b: \na -> b: two\\x1b\\xff\n",
		},
		"an answer ends a question without LF": {
			"s = call(); s.send(b'ping'); s.recv(9); s.send(b'bye'); s.shutdown(1); drain(s)",
			"s = listen().accept()[0]; s.recv(9); s.send(b'pong'); drain(s)",
			"a -> b: ping\nb -> a: pong\na -> b: bye\n",
		},
		"closed without reading": {
			"s = call(); s.send(b'hello\\n'); readable(s)", "s = listen().accept()[0]; readable(s); s.close()",
			"a -> b: hello\na -> b (never read): hello\n",
		},
		"never accepted": {
			"s = call(); s.send(b'one\\ntwo\\n'); s.close(); tell('sent')", "server = listen(); wait('sent')",
			"a -> b: one\na -> b: two\na -> b (never read): one\na -> b (never read): two\n",
		},
		"sent after the close": {
			"s = call(); s.send(b'one\\n'); s.recv(9); s.send(b'two\\n')\nwhile not s.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR): pass",
			"s = listen().accept()[0]; s.recv(9); s.close()",
			"a -> b: one\na -> b: two\na -> b (never read): two\n",
		},
		"datagrams": {
			"wait('listening'); s = socket.socket(type=socket.SOCK_DGRAM); s.sendto(b'one\\n', ('b', 5000)); s.connect(('b', 9)); s.send(b'two'); readable(s)",
			"s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('', 5000)); tell('listening'); s.recv(9)",
			"a -> b: one\na -> b (never read): two\n",
		},
		"a datagram larger than a packet, of two lines": {
			"wait('listening'); socket.socket(type=socket.SOCK_DGRAM).sendto(b'x' * 9000 + b'\\nend', ('b', 5000))",
			"s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('', 5000)); tell('listening'); s.recv(9999)",
			"a -> b: " + strings.Repeat("x", 9000) + "\n+ a -> b: end\n",
		},
		"more datagrams than a kernel refuses aloud": {
			"for _ in range(20): socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('b', 9))", "",
			strings.Repeat("a -> b (never read): x\n", 20),
		},
		"writes without LF that stand alone": {
			"s = call()\nfor word in 'one', 'two': s.send(word.encode()); wait(word); time.sleep(0.3)\ns.shutdown(1); drain(s)",
			"s = listen().accept()[0]\nwhile word := s.recv(9): tell(word)",
			"a -> b: one\na -> b: two\n",
		},
		"a very long line": {
			"s = call(); s.sendall(b'x' * 200000 + b'\\nend\\n'); s.shutdown(1); drain(s)", drain,
			"a -> b: " + strings.Repeat("x", 64<<10) + "...\na -> b: end\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, messages := converse(t, c.a, c.b)
			want(t, "the wire", messages, c.messages)
		})
	}
}

func TestEveryLineOfAStreamIsSeen(t *testing.T) {
	t.Parallel()
	_, messages := converse(t, "s = call()\nfor i in range(3000): s.sendall(b'%d\\n' % i)\ns.shutdown(1); drain(s)", "drain(listen().accept()[0])")
	var expected strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&expected, "a -> b:", i)
	}
	want(t, "the wire", messages, expected.String())
}

func TestTraceMarksMalformedAndUnreadLines(t *testing.T) {
	t.Parallel()
	dir, _ := converse(t,
		"s = call(); s.send(b'E [a]\\nE [a, stranger]\\nmy own words\\n'); s.recv(9); s.send(b'C [a, b]\\n'); readable(s)",
		"s = listen().accept()[0]; s.recv(99); s.send(b'ok\\n'); readable(s); s.close()")
	var got string
	for _, event := range readTrace(t, dir).Events {
		if event.Line != "" {
			got += fmt.Sprintf("%s %s %s %t\n", event.Node, event.What, event.Line, event.Malformed)
		}
	}
	want(t, "the trace", got, `a send E [a] false
a send E [a, stranger] true
a send my own words false
b receive E [a] false
b receive E [a, stranger] true
b receive my own words false
b send ok false
a receive ok false
a send C [a, b] false
`)
}

// The pattern of a lock: what a prints before it lets go comes before what b prints once it may.
func TestPrintedLinesKeepCauseBeforeEffect(t *testing.T) {
	t.Parallel()
	dir, _ := converse(t,
		"s = call()\nfor i in range(0, 400, 2): print(i); s.send(b'go\\n'); s.recv(9)",
		"s = listen().accept()[0]\nfor i in range(1, 400, 2): s.recv(9); print(i); s.send(b'go\\n')")
	printed, received := 0, 0
	for _, event := range readTrace(t, dir).Events {
		if event.What == trace.Receive {
			received++
		}
		if event.What == trace.Print {
			want(t, "the line, and the messages before it", fmt.Sprint(event.Line, " ", received), fmt.Sprint(printed, " ", printed))
			printed++
		}
	}
	want(t, "lines", fmt.Sprint(printed), "400")
}

func TestPartitionLosesCallsAndLines(t *testing.T) {
	t.Parallel()
	const script = `[ $(hostname) = b ] || { ringcat -z -w 1 b 9; echo gone | ringcat -u -w 1 b 9; }; true`
	p := ringlab(t, ringDir(t, "a", "b"), 0, "run", "-v", "--partition", "a", "sh", "-c", script)
	wantIn(t, p.Notes(), "a -> b (no answer)\n", "a -> b (lost): gone\n")
}
