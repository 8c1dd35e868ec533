package compat

import (
	"testing"
	"time"
)

// TestStreamEndings has a scenario for each way that a TCP or Unix stream ends.
func TestStreamEndings(t *testing.T) {
	t.Parallel()
	all := scenarios{}
	for _, over := range []transport{tcp, unixConn} {
		all.add(over.network+" client", eitherEnd(over, (*play).client))
		all.add(over.network+" client", clientEnd(over))
		all.add(over.network+" listener", eitherEnd(over, (*play).server))
		all.add(over.network+" listener", listenerEnd(over))
	}
	same(t, all)
}

func eitherEnd(over transport, start func(*play, transport, string) *peer) scenarios {
	noFIN := func(flags string) func(*play) {
		return func(p *play) {
			c := start(p, over, flags).greet()
			p.endInput()
			c.silent()
			c.send("late\n")
			p.printed("pong\nlate\n")
			c.halfClose()
			p.ends(0)
			c.expectEOF()
		}
	}
	all := scenarios{
		"stdin EOF sends no FIN": noFIN(""),
		"a negative -q is none":  noFIN("-q -1"),
		"-N sends FIN and reads on": func(p *play) {
			c := start(p, over, "-N").greet()
			p.endInput()
			c.expectEOF()
			p.stays()
			c.send("late\n")
			c.Close()
			p.ends(0)
			p.printed("pong\nlate\n")
		},
		"idle for -w": func(p *play) {
			since := time.Now()
			c := start(p, over, "-w1")
			p.endsAfter(since, time.Second)
			c.expectEOF()
		},
		"traffic restarts -w": func(p *play) {
			c := start(p, over, "-w3")
			p.staysFor(glance)
			since := time.Now()
			c.send("tick")
			p.endsAfter(since, 3*time.Second)
		},
		"-d leaves stdin unread": func(p *play) {
			c := start(p, over, "-d")
			p.input("unread")
			c.silent()
			c.Close()
			p.ends(0)
		},
		"-dN holds its FIN until the peer speaks": func(p *play) {
			c := start(p, over, "-dN")
			c.silent()
			c.send("hello")
			c.expectEOF()
			c.Close()
			p.ends(0)
		},
		"-W counts reads": func(p *play) {
			c := start(p, over, "-W2").greet()
			p.stays()
			c.send("second")
			p.ends(0)
			p.printed("pong\nsecond")
		},
	}
	if over == tcp {
		all["a reset is silent"] = func(p *play) {
			start(p, over, "").greet().reset()
			p.ends(0)
		}
	}
	return all
}

func clientEnd(over transport) scenarios {
	quit := func(flag string, wait time.Duration) func(*play) {
		return func(p *play) {
			c := p.client(over, flag).greet()
			p.endInput()
			c.expectEOF()
			p.staysFor(wait + glance)
			c.send("late\n")
			since := time.Now()
			c.Close()
			p.endsAfter(since, wait)
			p.printed("pong\nlate\n")
		}
	}
	return scenarios{
		"-q0 waits for the peer":           quit("-q0", 0),
		"-q1 waits for the peer, and then": quit("-q1", time.Second),
		"-w cuts -q short": func(p *play) {
			p.client(over, "-q600 -w1 </dev/null").Close()
			p.ends(0)
		},
		"peer EOF with stdin open keeps sending": func(p *play) {
			c := p.client(over, "").greet()
			c.halfClose()
			p.stays()
			p.input("more\n")
			c.expect("more\n")
			p.endInput()
			p.ends(0)
		},
		"a full close with stdin open": func(p *play) {
			p.client(over, "").greet().Close()
			if over == tcp {
				p.stays()
				p.endInput()
			}
			p.ends(0)
		},
	}
}

func listenerEnd(over transport) scenarios {
	quit := func(flags string, wait time.Duration) func(*play) {
		return func(p *play) {
			c := p.server(over, flags).greet()
			since := time.Now()
			p.endInput()
			c.expectEOF()
			_, _ = c.Write([]byte("unheard"))
			p.endsAfter(since, wait)
			p.printed("pong\n")
		}
	}
	return scenarios{
		"-q0 ends at once":      quit("-q0", 0),
		"-q1 stops reading":     quit("-q1", time.Second),
		"-q0 ends even with -k": quit("-k -q0", 0),
		"-q1 ends even with -k": quit("-k -q1", time.Second),
		"peer EOF with stdin open ends": func(p *play) {
			p.server(over, "").greet().halfClose()
			p.ends(0)
		},
		"-w does not limit the wait for a caller": func(p *play) {
			p.listener("-w1 " + over.operands)
			p.staysFor(time.Second + glance)
		},
		"-k serves callers in turn from one stdin": func(p *play) {
			first := p.server(over, "-k").greet()
			second := p.call(over)
			second.send("queued\n")
			second.silent()
			p.printed("pong\n")
			first.halfClose()
			first.expectEOF()
			p.printed("pong\nqueued\n")
			second.greet()
		},
		"-k drops an idle caller": func(p *play) {
			p.server(over, "-k -w1").expectEOF()
			p.call(over).expectEOF()
			p.stays()
		},
		"-kN sends each caller a FIN": func(p *play) {
			p.listener("-kN </dev/null " + over.operands)
			for _, want := range []string{"x", "xx"} {
				c := p.call(over)
				c.expectEOF()
				c.send("x")
				c.Close()
				p.printed(want)
			}
			p.stays()
		},
	}
}

func TestDatagramEndings(t *testing.T) {
	t.Parallel()
	compared := scenarios{}
	for _, over := range []transport{udp, unixDgram} {
		client := func(p *play, flags string) *peer {
			c := p.client(over, flags)
			p.input("ping\n")
			c.datagram("ping\n")
			c.send("pong\n")
			p.printed("pong\n")
			return c
		}
		listener := func(p *play, flags string) *peer { return p.server(over, flags).greet() }
		clients, listeners := scenarios{}, scenarios{
			"an empty datagram ends a listener": func(p *play) {
				listener(p, "").send("")
				p.ends(0)
			},
			"a listener holds stdin for its first sender": func(p *play) {
				p.listener("-w1 " + over.operands)
				p.input("held")
				p.staysFor(time.Second + glance)
				c := p.call(over)
				c.send("hello")
				c.datagram("held")
				p.ends(0)
			},
			"-k sends nothing and outlives -w": func(p *play) {
				c := p.server(over, "-k -w1")
				p.input("unsent")
				c.send("a")
				c.silent()
				p.staysFor(time.Second)
				c.send("b")
				p.printed("ab")
			},
		}
		for role, start := range map[string]func(*play, string) *peer{"client": client, "listener": listener} {
			all := clients
			if role == "listener" {
				all = listeners
			}
			for _, flags := range []string{"", "-N"} {
				all[role+" reads on after stdin EOF "+flags] = func(p *play) {
					c := start(p, flags)
					p.endInput()
					c.silent()
					c.send("late\n")
					p.printed("pong\nlate\n")
					p.stays()
				}
			}
			all[role+" -q1"] = func(p *play) {
				start(p, "-q1")
				since := time.Now()
				p.endInput()
				p.endsAfter(since, time.Second)
			}
			all[role+" idle for -w"] = func(p *play) {
				since := time.Now()
				start(p, "-w3")
				p.endsAfter(since, 3*time.Second)
			}
			all[role+" -W2"] = func(p *play) {
				start(p, "-W2").send("last")
				p.ends(0)
			}
		}
		compared.add(over.network, clients)
		if over == unixDgram {
			own(t, listeners) // nc's ends with "connect: Invalid argument", status 1
		} else {
			compared.add(over.network, listeners)
		}
	}
	compared.add("udp", scenarios{
		"port unreachable is silent": func(p *play) {
			p.nc(udp.operands)
			p.input("anyone?")
			p.ends(0)
		},
		"a listener locks on to its first sender": func(p *play) {
			first := p.server(udp, "").greet()
			p.call(udp).send("stranger\n")
			first.send("again\n")
			p.printed("pong\nagain\n")
		},
		"-k hears every sender": func(p *play) {
			p.server(udp, "-k").send("a")
			p.call(udp).send("b")
			p.printed("ab")
		},
		"-lu -w0 takes one datagram": func(p *play) {
			p.server(udp, "-w0").send("only")
			p.ends(0)
			p.printed("only")
		},
	})
	same(t, compared)
}

func TestBrokenOutput(t *testing.T) {
	t.Parallel()
	same(t, scenarios{"a closed pipe is silent, and stdin is still sent": func(p *play) {
		accept := p.serve("tcp", loopback(p.port))
		p.sh(`{ nc 127.0.0.1 $P; echo "status $?" >&2; } | { head -n 1; exec <&-; echo gone; }`)
		c := accept()
		c.send("one\n")
		p.printed("one\ngone\n")
		c.send("two\n")
		p.input("still sent")
		c.expect("still sent")
		p.endInput()
		p.ends(0)
		p.said("status 0")
	}})
}
