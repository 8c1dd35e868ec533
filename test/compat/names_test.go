package compat

import (
	"net"
	"strings"
	"testing"
	"time"

	"ringcat/test/rig"
)

func TestNames(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	dns := newNameServer(t)
	sendFrom := func(p *play, source string) *play {
		return p.another("echo from " + source + " | nc --send --strict -w 60 -s " + source + " 127.0.0.1 $P")
	}
	own(t, scenarios{
		"a slow answer makes a member wait": func(p *play) {
			dns.set("slow", record{addresses: []string{"127.0.0.2"}, delay: 2300 * time.Millisecond})
			p.listener("--lines --allow slow $P")
			sendFrom(p, "127.0.0.2").ends(0)
			p.printed("from 127.0.0.2\n")
		},
		"a slow name does not hold up the names after it": func(p *play) {
			dns.set("stuck", record{delay: time.Hour})
			dns.set("after", at("127.0.0.2"))
			p.listener("--lines --allow stuck,after $P")
			sendFrom(p, "127.0.0.2").ends(0)
			if dns.timesAsked("stuck") == 0 || strings.Contains(p.stderr.String(), "must wait") {
				p.fail("want the member heard while the first look-up is under way")
			}
		},
		"a name server that comes back": func(p *play) {
			dns.set("dead", record{fails: true})
			p.listener("--lines --allow dead $P")
			member := sendFrom(p, "127.0.0.2")
			p.said("a caller from 127.0.0.2 must wait, because the look-up of the allowed name dead timed out\n")
			dns.set("dead", at("127.0.0.2"))
			member.ends(0)
		},
		"a caller that waits for a name delays no other": func(p *play) {
			dns.set("gone", record{fails: true})
			p.listener("--allow gone,127.0.0.2 127.0.0.1 $P")
			p.call(tcp)
			p.said("must wait")
			sendFrom(p, "127.0.0.2").ends(0)
			p.printed("from 127.0.0.2\n")
		},
		"answers that were wrong a moment ago": func(p *play) {
			p.listener("-k --lines --allow moving $P")
			sendFrom(p, "127.0.0.2").ends(1)
			p.said("nc: the allowed name moving was not found\n")
			for _, address := range []string{"127.0.0.2", "127.0.0.3"} {
				dns.set("moving", at(address))
				sendFrom(p, address).ends(0)
			}
			sendFrom(p, "127.0.0.2").ends(1)
		},
		"a crowd of strangers shares its look-ups": func(p *play) {
			dns.set("popular", at("127.0.0.2"))
			p.listener("-k --lines --allow popular $P")
			for range 200 {
				if conn, err := net.Dial("tcp", loopback(p.port)); err == nil { // the reset may come first
					defer conn.Close()
				}
			}
			p.until("200 refusals", func() bool { return strings.Count(p.stderr.String(), "refused") == 200 })
			if n := dns.timesAsked("popular"); n > 100 {
				p.fail("the name was asked for %d times", n)
			}
		},
		"a denied name must be known": func(p *play) {
			p.nc("-l --deny unknown $P")
			p.ends(1)
			p.said("nc: --deny: cannot look up the name unknown: Name or service not known\n")
		},
		"a look-up does not count against -w": func(p *play) {
			dns.set("tardy", record{addresses: []string{"127.0.0.1"}, delay: 1500 * time.Millisecond})
			p.listener("--lines 127.0.0.1 $P")
			p.another("echo hello | nc --send -w 1 tardy $P").ends(0)
			p.printed("hello\n")
		},
		"--send gets past a silent address": func(p *play) {
			dns.set("twin", at("127.0.0.1", "127.0.0.2"))
			p.blackHole(p.port)
			p.listener("--lines 127.0.0.2 $P")
			p.another("echo hello | nc --send -w 1 twin $P").ends(0)
			p.printed("hello\n")
		},
		"--send --retry follows a name that moves": func(p *play) {
			dns.set("stale", at("127.0.0.9"))
			p.listener("--lines 127.0.0.2 $P")
			sender := p.another("echo hello | nc --send --retry 60 stale $P")
			p.until("a look-up", func() bool { return dns.timesAsked("stale") > 2 })
			dns.set("stale", at("127.0.0.2"))
			sender.ends(0)
		},
		"--route keeps an address while the server is dead, and words its failures": func(p *play) {
			dns.set("kept", at("127.0.0.1"))
			dns.set("mute", record{fails: true})
			p.another("nc -lk --lines 127.0.0.1 $P1 --ready-fd 2").said("$P1")
			p.nc("-l --route -w 60 127.0.0.1 $P")
			want := ""
			for _, step := range [][2]string{
				{"kept", "ok 1"}, {"kept", "ok 1"}, {"absent", "failed 1 name not found"}, {"mute", "failed 1 the name's look-up timed out"},
			} {
				p.input(p.expand("1 " + step[0] + " $P1 hello\n"))
				want += step[1] + "\n"
				p.printed(want)
				dns.set("kept", record{fails: true})
			}
		},
		"getent knows a name that DNS does not": func(p *play) {
			dns.set("directory", record{delay: time.Hour})
			script := "#!/bin/sh\ncase $1:$2 in ahosts:nis | ahosts:directory) printf '127.0.0.2  %s\\n' STREAM DGRAM ;; *) exit 2 ;; esac\n"
			p.file("source", script)
			p.another("install source getent").ends(0)
			p.listener("-k --lines --allow nis 127.0.0.2 $P")
			p.another("nc -z nis $P && echo hello | nc --send --strict -w 60 -s nis directory $P").ends(0)
			p.printed("hello\n")
			p.another("nc -z other $P").said(`getaddrinfo for host "other" port $P: Name or service not known`)
		},
		"a host without getent": func(p *play) {
			p.sh("PATH=" + p.dir + " nc -z other $P")
			p.said("Name or service not known")
		},
	})
}

func TestWithoutIPv4(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	run(t, "ip address del 127.0.0.1/8 dev lo")
	dir := t.TempDir()
	for port, flags := range map[string]string{"9001": "--lines", "9002": "-6d"} {
		listener := rig.Start(t, dir, rig.Bin("ringcat"), "-lvn", flags, port)
		listener.AwaitNote("Listening on :: " + port)
		sender := rig.Start(t, dir, "sh", "-c", "echo hello | ringcat --send -w 60 ::1 "+port)
		if sender.End() != 0 || listener.End() != 0 || listener.Out() != "hello\n" {
			t.Errorf("%v\n%v", sender, listener)
		}
	}
}

func TestCallFrom(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t, "caller", "listener")
	second := c.AddAddress("caller")
	listener := c.Start("listener", "ringcat", "-lkvn", "--lines", "9000")
	listener.AwaitNote("Listening")
	for from, want := range map[string]string{
		second:                second,
		"caller":              c.Address("caller"), // which its hosts file points at loopback
		c.Address("listener"): c.Address("caller"),
		"::1":                 c.Address("caller"),
	} {
		before := len(listener.Notes())
		const script = `echo "1 listener 9000 hello" | ringcat -l --route -w 60 --call-from "$0" 9000`
		out := c.Run("caller", "sh", "-c", script, from)
		if notes := listener.Notes()[before:]; out != "ok 1\n" || !strings.Contains(notes, "received on "+want+" ") {
			t.Errorf("--call-from %s: got %q and %q, want a call from %s", from, out, notes, want)
		}
	}
}
