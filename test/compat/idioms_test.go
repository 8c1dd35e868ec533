package compat

import (
	"testing"

	"ringcat/test/rig"
)

// The command lines that scripts are most often found to hold, with real programs.
func TestIdioms(t *testing.T) {
	t.Parallel()
	rig.Need(t, "redis-server", "curl", "tar")
	// script runs to its end. A probe would use up a listener, so "up" asks the kernel.
	script := func(script, stdout string) func(*play) {
		return func(p *play) {
			p.sh(`up() { until grep -q ":$(printf %04X $P) 00000000:0000 0A" /proc/net/tcp; do :; done; }; ` + script)
			p.ends(0)
			p.printed(stdout)
		}
	}
	redis := func(command, stdout string) func(*play) {
		return func(p *play) {
			p.daemon(p.port, "redis-server --bind 127.0.0.1 --port $P --unixsocket socket --save ''")
			script(command, stdout)(p)
		}
	}
	const (
		ask    = `printf 'SET k v\nGET k\n' | nc `
		answer = "+OK\r\n$1\r\nv\r\n"
	)
	same(t, scenarios{
		"wait for a port": func(p *play) {
			p.sh("until nc -z -w1 127.0.0.1 $P; do :; done; echo open")
			p.stays()
			p.serve("tcp", loopback(p.port))
			p.ends(0)
			p.printed("open\n")
		},
		"redis -w1":  redis(ask+"-w1 127.0.0.1 $P", answer),
		"redis -q1":  redis(ask+"-q1 127.0.0.1 $P", answer),
		"redis -CN":  redis(ask+"-CN 127.0.0.1 $P", answer),
		"redis -U":   redis("until [ -S socket ]; do :; done; echo QUIT | nc -U socket", "+OK\r\n"),
		"redis pipe": redis("yes 'INCR n' | head -n 50000 | nc -q0 127.0.0.1 $P | head -n 1", ":1\r\n"),
		"one message": script(`{ up; echo hello | nc -N 127.0.0.1 $P; } & message=$(nc -l -p $P); echo "got $message"; wait`,
			"got hello\n"),
		"a log": script(`nc -lk $P >>log & up; for word in a b c; do echo $word | nc -N 127.0.0.1 $P; done; kill $!; cat log`,
			"a\nb\nc\n"),
		"a page for curl, three times on one port": script(`printf 'HTTP/1.0 200 OK\r\n\r\npage\n' >page
			for i in 1 2 3; do nc -Nl $P <page >request & up; curl -sS --noproxy '*' http://127.0.0.1:$P/$i; wait; head -n 1 request; done`,
			"page\nGET /1 HTTP/1.1\r\npage\nGET /2 HTTP/1.1\r\npage\nGET /3 HTTP/1.1\r\n"),
		"a counter for statsd": func(p *play) {
			c := p.bound(udp)
			script("echo 'hits:1|c' | nc -u -w1 127.0.0.1 $P", "")(p)
			c.datagram("hits:1|c\n")
		},
		"a tar pipe": func(p *play) {
			p.file("big", noise(30<<20))
			script(`mkdir from to; mv big from; seq 1000 >from/small
				nc -l $P | tar -x -C to & up; tar -c -C from . | nc -N 127.0.0.1 $P; wait; diff -r from to && ls to`, "big\nsmall\n")(p)
		},
	})
}
