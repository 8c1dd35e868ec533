package compat

import (
	"os"
	"testing"
	"time"
)

// Each of these is a way in which nc loses data without a word.
func TestNothingIsLost(t *testing.T) {
	t.Parallel()
	big := noise(20 << 20)
	own(t, scenarios{
		"a full disk is an error": func(p *play) {
			p.client(tcp, ">/dev/full").send("precious")
			p.ends(1)
			p.said("nc: cannot write to standard output: no space left on device\n")
		},
		"a listener finishes its file after the caller's half-close": func(p *play) {
			p.file("data", big)
			c := p.server(tcp, "<data")
			c.halfClose()
			c.expect(big)
			c.expectEOF()
			p.ends(0)
		},
		"-u -w0 waits for a slow producer": func(p *play) {
			c := p.client(udp, "-w0")
			p.stays()
			p.input("hits:1|c\n")
			p.endInput()
			c.datagram("hits:1|c\n")
			p.ends(0)
		},
		"the largest datagram arrives whole": func(p *play) {
			p.server(udp, "").send(big[:65507])
			p.printed(big[:65507])
		},
		"-w bounds a proxy's handshake": func(p *play) {
			p.serve("tcp", loopback(p.port))
			p.nc("-w 0.2 -x 127.0.0.1:$P 127.0.0.1 $P1")
			p.ends(1)
			p.said("nc: the proxy did not answer in time\n")
		},
	})
}

func TestOtherSpellings(t *testing.T) {
	t.Parallel()
	idles := func(args string) func(*play) {
		return func(p *play) {
			since := time.Now()
			p.client(tcp, args)
			p.endsAfter(since, 300*time.Millisecond)
		}
	}
	all := scenarios{
		"-l HOST -p PORT": func(p *play) {
			p.listener("127.0.0.1 -p $P")
			p.call(tcp).greet()
		},
		"a time with a unit": idles("-w 300ms"),
		"a fraction":         idles("-w .3"),
		"--idle-timeout":     idles("--idle-timeout 0.3s"),
		"-G limits the connect": func(p *play) {
			p.blackHole(p.port)
			p.nc("-G 0.1 127.0.0.1 $P")
			p.ends(1)
		},
		"-G limits nothing else": func(p *play) {
			p.client(tcp, "-G 1")
			p.staysFor(time.Second + glance)
		},
		"-o": func(p *play) {
			p.client(tcp, "-o record").greet()
			p.until("both lines on record", func() bool {
				record, _ := os.ReadFile(p.path("record"))
				return string(record) == "ping\npong\n" || string(record) == "pong\nping\n"
			})
		},
		"ncat's long names": func(p *play) {
			p.nc("--listen --keep-open --verbose --nodns --crlf --source 127.0.0.1 --source-port $P")
			p.said("Listening on 127.0.0.1 $P\n")
			p.call(tcp).Close()
			c := p.call(tcp)
			c.send("second\n")
			p.printed("second\n")
			p.input("line\n")
			c.expect("line\r\n")
		},
		"--send-only": func(p *play) {
			c := p.client(tcp, "--send-only")
			c.send("unwanted")
			p.input("all")
			p.endInput()
			c.expect("all")
			p.ends(0)
			p.printed("")
		},
		"--recv-only": func(p *play) {
			c := p.client(tcp, "--recv-only")
			p.input("unsent")
			c.send("all")
			c.halfClose()
			c.expectEOF()
			p.ends(0)
			p.printed("all")
		},
	}
	own(t, all)
}

func TestForScripts(t *testing.T) {
	t.Parallel()
	all := scenarios{
		"--until-close with stdin open": func(p *play) {
			p.client(tcp, "--until-close").greet().halfClose()
			p.ends(0)
		},
		"--until-close waits for the reply": func(p *play) {
			c := p.client(tcp, "--until-close")
			p.endInput()
			c.expectEOF()
			p.stays()
			c.send("late")
			c.Close()
			p.ends(0)
			p.printed("late")
		},
		"--deadline while connected": func(p *play) {
			p.client(tcp, "--deadline 1")
			p.ends(124)
		},
		"--progress": func(p *play) {
			p.file("data", noise(3<<20))
			c := p.client(tcp, "-N --progress <data")
			c.expect(noise(3 << 20))
			c.send("thanks")
			c.Close()
			p.ends(0)
			p.printed("thanks")
			p.said("sent 3.0 MiB, received 6 B in ")
		},
		"-z reaches a port behind one that hangs, and reports in order": func(p *play) {
			p.blackHole(p.port)
			accept := p.serve("tcp", loopback(p.port+1))
			p.nc("-zv 127.0.0.1 $P-$P1")
			accept().expectEOF()
			p.stays()
			if p.stderr.String() != "" {
				p.fail("the second port was reported before the first")
			}
		},
	}
	for _, over := range []transport{tcp, unixConn} {
		for _, args := range []string{"-z", "-N </dev/null"} {
			all["--retry "+args+" "+over.network] = func(p *play) {
				p.nc(over.operands + " --retry 60 " + args)
				p.stays()
				c := p.serve(over.network, p.address(over))()
				c.expectEOF()
				c.Close()
				p.ends(0)
			}
		}
	}
	own(t, all)
}
