package compat

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// subsets is every choice of some of the flags.
func subsets(flags ...string) []string {
	all := []string{""}
	for _, flag := range flags {
		for _, without := range all {
			all = append(all, without+flag+" ")
		}
	}
	return all
}

var (
	synopsis     = regexp.MustCompile(`(?s)usage: nc .*`)
	scratchReply = regexp.MustCompile(`Bound on (/\S+/recv\.sock|@ringcat\.\w+)`)
)

// evenOut hides the two things on stderr that are each program's own: its
// synopsis, and the address that it makes up for a datagram client.
func (p *play) evenOut() {
	said := synopsis.ReplaceAllString(p.stderr.String(), "usage")
	p.stderr.reset()
	fmt.Fprint(&p.stderr, scratchReply.ReplaceAllString(said, "Bound on SCRATCH"))
}

// noteFiles adds the sockets that are left to what is compared.
func (p *play) noteFiles() {
	for _, name := range []string{"socket", "mine"} {
		_, err := os.Stat(p.path(name))
		fmt.Fprintln(&p.wire, name, "exists:", err == nil)
	}
}

func TestEveryUnixCombination(t *testing.T) {
	t.Parallel()
	all := scenarios{}
	for _, flags := range subsets("-l", "-u", "-k", "-v") {
		has := func(flag string) bool { return strings.Contains(flags, flag) }
		over := unixConn
		if has("-u") {
			over = unixDgram
		}
		for _, operands := range []string{"socket", "-s mine socket", "-s socket", "absent/socket", "-s absent/mine socket", strings.Repeat("a", 108)} {
			listens := has("-l") && (operands == "socket" || operands == "-s socket")
			connects := !has("-l") && !has("-k") && (operands == "socket" || has("-u") && operands == "-s mine socket")
			all[flags+operands] = func(p *play) {
				args := "-U " + flags + operands
				switch {
				case listens:
					p.unixListener(args, over, has("-k"))
				case connects:
					p.unixClient(args, over)
				default:
					p.nc(args)
					p.ends(1)
				}
				p.evenOut()
				p.noteFiles()
			}
		}
	}
	same(t, all)
}

func (p *play) unixListener(args string, over transport, keeps bool) {
	p.nc(args)
	var conn net.Conn
	p.until("a listener", func() bool {
		var err error
		conn, err = net.Dial(over.network, p.address(over))
		return err == nil
	})
	c := p.peer(conn, nil)
	if over == unixDgram && !keeps {
		// nc fails at its first datagram. TestDatagramEndings goes on with ringcat alone.
		if strings.Contains(args, "-v") {
			p.said("Bound on socket\n")
		}
		return
	}
	c.send("hello\n")
	c.Close()
	p.printed("hello\n")
	if keeps {
		p.call(over).send("again\n")
		p.printed("hello\nagain\n")
		p.signal(syscall.SIGTERM)
		p.ends(-1)
		return
	}
	p.ends(0)
}

func (p *play) unixClient(args string, over transport) {
	var c *peer
	if over == unixDgram {
		c = p.bound(over)
		p.nc(args + " -W1")
	} else {
		accept := p.serve(over.network, p.address(over))
		p.nc(args + " -W1")
		c = accept()
	}
	p.input("ping\n")
	c.expect("ping\n")
	if r, ok := c.Conn.(*replier); ok && r.last.String() == "mine" {
		r.last = &net.UnixAddr{Name: p.path("mine"), Net: over.network} // this test runs in another folder
	}
	c.send("pong\n")
	p.ends(0)
}

func TestAbstractNames(t *testing.T) {
	t.Parallel()
	name := func(p *play, size int) string { return fmt.Sprintf("@%0*d", size-1, os.Getpid()<<16|p.port) }
	same(t, scenarios{
		"a name may fill the address": func(p *play) {
			p.nc("-lU " + name(p, 108))
			p.another("until echo hello | nc -NU " + name(p, 108) + "; do :; done")
			p.ends(0)
			p.printed("hello\n")
		},
		"and no more": func(p *play) {
			p.nc("-lU " + name(p, 109))
			p.ends(1)
			p.said("nc: File name too long\n")
		},
	})
}
