package compat

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

const (
	keyedClient = "nc --key key 127.0.0.1 $P "
	incomplete  = "nc: the transfer is incomplete: "
)

func (p *play) keyedListener(args string) {
	p.keys()
	p.listener("--key key 127.0.0.1 $P " + args)
}

// stillServes wants a listener that has printed nothing to take one more caller.
func (p *play) stillServes() {
	p.Helper()
	p.endInput()
	p.another("echo friend | " + keyedClient).ends(0)
	p.ends(0)
	p.printed("friend\n")
}

func TestKeyedTransfers(t *testing.T) {
	t.Parallel()
	big := noise(100 << 10) // more than a pipe holds
	all := scenarios{
		"a download waits for a slow producer": func(p *play) {
			p.keyedListener("")
			client := p.another(keyedClient + "-d")
			p.said("Connection received")
			client.stays()
			p.input("late")
			client.printed("late")
			client.stays()
			p.endInput()
			client.ends(0)
			p.ends(0)
		},
		"the sender waits until the receiver has written all": func(p *play) {
			p.keys()
			p.file("data", big)
			p.sh("mkfifo go; nc -dlv --key key 127.0.0.1 $P | { read -r _ <go; cat; }")
			p.said("Listening")
			client := p.another(keyedClient + "<data")
			p.said("Connection received")
			client.stays()
			p.another("echo >go")
			client.ends(0)
			p.printed(big)
		},
		"a terminal as the listener's input": func(p *play) {
			rig.Need(p, "script")
			p.keys()
			p.sh(`script -qec "nc -l --key key 127.0.0.1 $P >got" /dev/null && cat got`)
			p.another("echo hello | " + keyedClient + "--retry 60").ends(0)
			p.ends(0)
			p.printed("hello\n")
		},
		"through a proxy": func(p *play) {
			p.keyedListener("-d")
			p.another("echo hello | " + keyedClient + p.socksProxy()).ends(0)
			p.ends(0)
			p.printed("hello\n")
		},
	}
	own(t, all)
}

func TestKeyedFailures(t *testing.T) {
	t.Parallel()
	// underWay starts a transfer that has not ended.
	underWay := func(p *play, flags string) *play {
		p.keyedListener("")
		client := p.another("exec " + keyedClient + flags)
		client.input("start")
		p.printed("start")
		return client
	}
	fails := func(p *play) {
		p.Helper()
		p.ends(1)
		p.said(incomplete)
	}
	all := scenarios{
		"a killed sender": func(p *play) {
			underWay(p, "").signal(syscall.SIGKILL)
			fails(p)
		},
		"a killed receiver": func(p *play) {
			client := underWay(p, "")
			p.signal(syscall.SIGKILL)
			fails(client)
		},
		"a receiver that is killed before the first byte": func(p *play) {
			p.keyedListener("-d")
			client := p.another(keyedClient)
			p.said("Connection received")
			p.signal(syscall.SIGKILL)
			fails(client)
		},
		"-w": func(p *play) {
			fails(underWay(p, "--idle-timeout 1"))
			fails(p)
		},
		"a reader that has gone": func(p *play) {
			p.keys()
			p.sh(`{ nc -dlv --key key 127.0.0.1 $P; echo "status $?" >&2; } | { exec <&-; echo gone; }`)
			p.said("Listening")
			p.printed("gone\n")
			fails(p.another("echo precious | " + keyedClient))
			p.said("broken pipe\nstatus 1")
		},
		"a receiver that discards": func(p *play) {
			p.keyedListener("--send-only")
			client := p.another("echo precious | " + keyedClient)
			p.said("Connection received")
			p.endInput()
			fails(client)
		},
		"a program does not take a cut for the end": func(p *play) {
			p.keyedListener("-c 'cat >&2; echo complete >&2'")
			client := p.another("exec " + keyedClient)
			client.input("start")
			p.said("start")
			client.signal(syscall.SIGKILL)
			fails(p)
			if strings.Contains(p.stderr.String(), "startcomplete") {
				p.fail("the program went on")
			}
		},
		"-k outlives a failed upload": func(p *play) {
			p.keyedListener("-dk")
			client := p.another("exec " + keyedClient)
			client.input("start ")
			p.printed("start ")
			client.signal(syscall.SIGKILL)
			p.said(incomplete)
			p.another("echo next | " + keyedClient).ends(0)
			p.printed("start next\n")
		},
		"-k gives nobody the rest of a failed download": func(p *play) {
			p.keyedListener("-k")
			client := p.another("exec " + keyedClient + "-d")
			p.input("start")
			client.printed("start")
			client.signal(syscall.SIGKILL)
			fails(p)
		},
	}
	own(t, all)
}

// Both ends give up by themselves, with bytes on their way and without.
func TestKeyedPulledCable(t *testing.T) {
	c := rig.NewCluster(t, "sender", "receiver")
	rig.Check(t, os.WriteFile(c.Dir+"/key", []byte(strings.Repeat("k", 32)), 0o600))
	var ends []*rig.Process
	for _, port := range []string{"9001", "9002"} {
		receiver := c.Start("receiver", "ringcat", "-dl", "--key", "key", port)
		const script = `mkfifo in$0; exec 3<>in$0; echo data >&3; exec ringcat --key key --retry 60 receiver $0 <&3`
		ends = append(ends, receiver, c.Start("sender", "sh", "-c", script, port))
		if !rig.Eventually(func() bool { return receiver.Out() == "data\n" }) {
			t.Fatal("the transfer did not begin: ", receiver)
		}
	}
	c.Unplug("receiver")
	c.Run("sender", "sh", "-c", "echo more >in9001")
	t.Parallel() // only now, so that the other tests run during the 30 s
	for _, end := range ends {
		if end.End() != 1 || !strings.Contains(end.Notes(), "the transfer is incomplete: connection timed out") {
			t.Error("want status 1 and a time-out: ", end)
		}
	}
}

func TestCallersWithoutTheKey(t *testing.T) {
	t.Parallel()
	own(t, scenarios{
		"a plain caller gets none of the input": func(p *play) {
			p.file("data", "private")
			p.keyedListener("<data")
			stranger := p.call(tcp)
			stranger.send("x")
			stranger.expectReset()
			p.said("nc: refused 127.0.0.1: no key\n")
			friend := p.another(keyedClient + "-d")
			friend.ends(0)
			friend.printed("private")
		},
		"silent callers delay nobody": func(p *play) {
			p.keyedListener("")
			for range 300 {
				p.call(tcp)
			}
			p.call(tcp).send("\x16\x03\x01") // half a header
			p.stillServes()
		},
		"a plain listener gets none of the input": func(p *play) {
			p.keys()
			accept := p.serve("tcp", loopback(p.port))
			p.sh("echo private | " + keyedClient + "-w 1")
			got, _ := io.ReadAll(accept())
			p.ends(1)
			p.said("the peer did not answer in time\nnc: hint: give both ends the same --key")
			if strings.Contains(string(got), "private") {
				p.fail("the input was sent")
			}
		},
	})
}
