package compat

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// readPid reads the process id that a program begins with.
func (c *peer) readPid() int {
	_ = c.SetReadDeadline(time.Now().Add(patience))
	var pid int
	_, err := fmt.Fscanln(bufio.NewReader(c), &pid)
	c.p.must(err)
	return pid
}

// gone waits until a process has died, whether or not anybody has collected it.
func (p *play) gone(pid int) {
	p.Helper()
	p.until(fmt.Sprint("the end of process ", pid), func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(status), ") Z ")
	})
}

func TestKeptPrograms(t *testing.T) {
	t.Parallel()
	ended := func(command string) func(*play) {
		return func(p *play) {
			c := p.server(tcp, "-k --max-conns 1 -c '"+command+"'")
			pid := c.readPid()
			c.reset()
			p.gone(pid)
			p.call(tcp).readPid()
		}
	}
	inTurn := func(script string) func(*play) {
		return func(p *play) {
			p.sh(script + " -lkvn 127.0.0.1 $P -e cat")
			p.said("Listening on")
			var callers []*peer
			for i := range 30 {
				callers = append(callers, p.call(tcp))
				callers[i].send(fmt.Sprint(i))
			}
			callers[len(callers)-1].silent()
			for i, c := range callers {
				c.expect(fmt.Sprint(i))
				c.Close()
			}
		}
	}
	own(t, scenarios{
		"a quiet program is ended":      ended("echo $$; exec sleep 600"),
		"so is its child":               ended("sleep 600 & echo $!; wait"),
		"so is one that ignores TERM":   ended(`trap "" TERM; echo $$; exec sleep 600`),
		"callers past --max-conns wait": inTurn("exec nc --max-conns 2"),
		"callers past ulimit -n wait":   inTurn("ulimit -n 40; exec nc"),
		"also with descriptors used up": inTurn("ulimit -n 32; exec 3<. 4<. 5<. 6<. 7<. 8<. 9<.; exec nc"),
		"a program that has not read what its caller sent is ended": func(p *play) {
			c := p.server(tcp, "-k --max-conns 1 -c 'echo $$; exec sleep 600'")
			pid := c.readPid()
			c.fill()
			c.reset()
			p.gone(pid)
			p.call(tcp).readPid()
		},
		"a slow program gets all from a caller that waits": func(p *play) {
			c := p.server(tcp, "-k -c 'sleep 1.5; wc -c'")
			c.send(noise(1 << 20))
			c.halfClose()
			c.expect("1048576\n")
		},
		"a half-close does not end it": func(p *play) {
			c := p.server(tcp, "-k -c 'cat; sleep 1.5; echo done'")
			c.halfClose()
			c.expect("done\n")
		},
	})
}

func TestArgumentsAfterTheProgram(t *testing.T) {
	t.Parallel()
	if !isolated(t) { // an argument may be looked up as a host
		return
	}
	newNameServer(t)
	all := scenarios{}
	for args, want := range map[string]string{
		"-p $P -e echo ready":             "ready\n",
		"-p $P -e echo -e ready":          "ready\n",
		"-p $P -e sh -c 'echo ready'":     "ready\n",
		"-p $P -e echo 5":                 "5\n",
		"-ke echo 127.0.0.1 $P":           "\n",
		"127.0.0.1 $P -e echo 'a  b' -Y":  "a  b -Y\n",
		"-p $P -e 'echo one' two":         "one two\n",
		"-p $P -e 'echo ours' -k":         "ours\n",
		"-p $P -e 'echo ours' localhost":  "ours\n",
		"-e 'echo ours' -p $P -w 60 -- 0": "ours\n",
	} {
		all[args] = func(p *play) {
			p.nc("-lv " + args)
			p.said("Listening on")
			p.call(tcp).expect(want)
		}
	}
	for args, message := range map[string]string{
		"-p $P -e cat 10.9.9.9":             "Cannot assign requested address",
		"-p $P -e cat --allow 10.9.9.9 -Y":  "invalid option -- 'Y'",
		"-p $P -e no-such-program argument": `cannot run "no-such-program"`,
	} {
		all[args] = func(p *play) {
			p.nc("-l " + args)
			p.ends(1)
			p.said(message)
		}
	}
	all["a client"] = func(p *play) { p.client(tcp, "-e echo ready -i").expect("ready -i\n") }
	own(t, all)
}

func TestPrograms(t *testing.T) {
	t.Parallel()
	own(t, scenarios{
		"-e splits words and runs no shell": func(p *play) {
			c := p.server(tcp, `-e 'printf "%s|" "a b" $HOME ; *'`)
			c.expect("a b|$HOME|;|*|")
			c.expectEOF()
			p.ends(0)
		},
		"-c passes the end of input on": func(p *play) {
			c := p.client(tcp, `-c 'sort; echo from $NCAT_REMOTE_ADDR $NCAT_PROTO'`)
			c.send("b\na\n")
			c.halfClose()
			c.expect("a\nb\nfrom 127.0.0.1 TCP\n")
			c.expectEOF()
			p.ends(0)
		},
		"-k serves callers at once": func(p *play) {
			first, second := p.server(tcp, "-k -e cat"), p.call(tcp)
			for i, c := range []*peer{second, first} {
				c.send(fmt.Sprint(i))
				c.expect(fmt.Sprint(i))
			}
			first.reset()
			second.send("still here")
			second.expect("still here")
		},
		"-u": func(p *play) {
			c := p.server(udp, "-e cat")
			c.send("echo")
			c.datagram("echo")
		},
	})
}
