package compat

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"ringcat/test/rig"
)

func TestBytes(t *testing.T) {
	t.Parallel()
	big := noise(3 << 20)
	same(t, scenarios{
		"-C": func(p *play) {
			c := p.client(tcp, "-CN")
			p.input("bare\nkept\r\n\nend")
			p.endInput()
			c.expect("bare\r\nkept\r\n\r\nend")
			c.expectEOF()
			c.send("a\nb\r\n")
			p.printed("a\nb\r\n")
		},
		"-i": func(p *play) {
			c := p.client(tcp, "-i1")
			since := time.Now()
			p.input("one\ntwo\nthree\n")
			c.expect("one\ntwo\nthree\n")
			if time.Since(since) < 2*time.Second {
				p.fail("three lines took only %v", time.Since(since))
			}
		},
		"-t": func(p *play) {
			const requests = "\xff\xfd\x18\xff\xfb\x01login: "
			c := p.client(tcp, "-t")
			c.send(requests)
			c.expect("\xff\xfc\x18\xff\xfe\x01")
			p.printed(requests)
		},
		"-u sends each read as one datagram of up to 16 KiB": func(p *play) {
			p.file("data", big[:20000])
			c := p.client(udp, "-w1 <data")
			c.datagram(big[:16384])
			c.datagram(big[16384:20000])
			p.ends(0)
		},
		"-uv probes first": func(p *play) {
			p.file("data", "data")
			c := p.client(udp, "-v -w1 <data")
			for _, want := range []string{"X", "X", "X", "data"} {
				c.datagram(want)
			}
			p.ends(0)
		},
		"a blocked upload does not stop the download": func(p *play) {
			p.file("data", strings.Repeat(big, 4))
			c := p.client(tcp, "-N <data")
			c.send(big)
			p.printed(big)
			c.expect(strings.Repeat(big, 4))
			c.expectEOF()
			c.Close()
			p.ends(0)
		},
		"one byte after a long download is not held back": func(p *play) {
			c := p.client(tcp, "")
			c.send(big + big)
			c.send("!")
			p.printed(big + big + "!")
		},
		"output appended to a file": func(p *play) {
			p.file("log", "before\n")
			p.file("want", "before\n"+big)
			accept := p.serve("tcp", loopback(p.port))
			p.sh("nc -d 127.0.0.1 $P >>log && cmp log want")
			c := accept()
			c.send(big)
			c.Close()
			p.ends(0)
		},
		"the next command finds stdin and stdout blocking": func(p *play) {
			accept := p.serve("tcp", loopback(p.port))
			p.sh("nc -W1 127.0.0.1 $P; grep -h flags /proc/self/fdinfo/0 /proc/self/fdinfo/1; cat")
			accept().send("x")
			p.printed("xflags:\t00\nflags:\t01\n")
			p.input("rest")
			p.endInput()
			p.ends(0)
		},
	})
}

func TestAddresses(t *testing.T) {
	t.Parallel()
	reaches := func(over transport, args, message string) func(*play) {
		return func(p *play) {
			accept := p.serve(over.network, p.address(over))
			p.nc(args)
			accept().greet()
			p.said(message)
		}
	}
	listens := func(args, message string, heard []transport, unheard ...transport) func(*play) {
		return func(p *play) {
			p.listener("-k " + args)
			p.said(message)
			for _, over := range unheard {
				if conn, err := net.Dial(over.network, p.address(over)); err == nil {
					conn.Close()
					p.fail("it listens on %s", over.network)
				}
			}
			for _, over := range heard {
				c := p.call(over).greet()
				c.halfClose()
				c.expectEOF()
			}
			p.until("a note of each caller", func() bool { return strings.Count(p.stderr.String(), "\n") == 1+len(heard) })
			p.stderr.reset() // nc shows an IPv4 caller of an IPv6 socket as ::ffff:127.0.0.1
		}
	}
	four, both := []transport{tcp}, []transport{tcp, tcp6}
	same(t, scenarios{
		"-v":                   reaches(tcp, "-v 127.0.0.1 $P", "Connection to 127.0.0.1 $P port [tcp/*] succeeded!\n"),
		"-4 and a name":        reaches(tcp, "-4vv localhost $P", "Connection to localhost (127.0.0.1) $P port [tcp/*] succeeded!\n"),
		"-6":                   reaches(tcp6, "-6v ::1 $P", "Connection to ::1 $P port"),
		"a short address":      reaches(tcp, "-nv 127.1 $P", "Connection to 127.1 "),
		"flags after operands": reaches(tcp, "127.0.0.1 -n $P -vw60", "succeeded"),
		"--":                   reaches(tcp, "-v -- 127.0.0.1 $P", "succeeded"),
		"-l PORT":              listens("$P", "Listening on 0.0.0.0 $P\n", four, tcp6),
		"-l -p PORT":           listens("-p $P", "Listening on 0.0.0.0 $P\n", four, tcp6),
		"-l -s HOST -p PORT":   listens("-s 127.0.0.1 -p $P", "Listening on 127.0.0.1 $P\n", four, tcp6),
		"-l 0.0.0.0":           listens("0.0.0.0 $P", "Listening on 0.0.0.0 $P\n", four, tcp6),
		"-l -6":                listens("-6 $P", "Listening on :: $P\n", both),
		"-l ::":                listens(":: $P", "Listening on :: $P\n", both),
		"-l port 0": func(p *play) {
			p.listener("127.0.0.1 0")
			p.said("\n")
			_, err := fmt.Sscanf(p.stderr.String(), "Listening on 127.0.0.1 %d", &p.port)
			p.must(err)
			p.call(tcp).greet()
		},
		"-lv shows names": func(p *play) {
			p.nc("-lv 127.0.0.1 $P")
			p.said("Listening on localhost $P\n")
			p.call(tcp).greet()
			p.said("Connection received on localhost ")
		},
		"-s and -p": func(p *play) {
			c := p.client(tcp, "-s 127.0.0.2 -p $P1").greet()
			if want := fmt.Sprint("127.0.0.2:", p.port+1); c.RemoteAddr().String() != want {
				p.fail("the call came from %v, want %s", c.RemoteAddr(), want)
			}
		},
		"-uU -s": func(p *play) {
			c := p.client(unixDgram, "-s mine")
			p.input("hello")
			c.datagram("hello")
			if c.Conn.(*replier).last.String() != "mine" {
				p.fail("the datagram came from %v", c.Conn.(*replier).last)
			}
		},
		"an abstract socket": func(p *play) {
			accept := p.serve("unix", "@"+p.dir)
			p.nc("-U @" + p.dir)
			accept().greet()
		},
		"-lU replaces a stale socket, and leaves its own": func(p *play) {
			for range 2 {
				p.server(unixConn, "").greet().Close()
				p.ends(0)
				_, err := os.Stat(p.path("socket"))
				p.must(err)
				p.stderr.reset()
			}
		},
		"several ports get a conversation each": func(p *play) {
			first, second := p.serve("tcp", loopback(p.port)), p.serve("tcp", loopback(p.port+2))
			p.nc("-dv 127.0.0.1 $P-$P2")
			for _, accept := range []func() *peer{first, second} {
				c := accept()
				c.send("hello\n")
				c.Close()
			}
			p.ends(0)
			p.printed("hello\nhello\n")
		},
		"signals are not caught": func(p *play) {
			p.client(tcp, "").greet()
			p.must(p.process.Signal(syscall.SIGTERM))
			p.ends(-1)
		},
	})
}

func TestScan(t *testing.T) {
	t.Parallel()
	scan := func(args string, status int, messages ...string) func(*play) {
		return func(p *play) {
			p.serve("tcp", loopback(p.port+1))
			p.nc(args)
			p.ends(status)
			p.said(strings.Join(messages, ""))
		}
	}
	const open = "Connection to 127.0.0.1 $P1 port [tcp/*] succeeded!\n"
	closed := func(port string) string {
		return "nc: connect to 127.0.0.1 port " + port + " (tcp) failed: Connection refused\n"
	}
	same(t, scenarios{
		"open":              scan("-z 127.0.0.1 $P1", 0),
		"closed":            scan("-z 127.0.0.1 $P", 1),
		"closed without -z": scan("127.0.0.1 $P", 1),
		"-w0":               scan("-zw0 127.0.0.1 $P1", 0),
		"a range":           scan("-zvw9 127.0.0.1 $P-$P2", 0, closed("$P"), open, closed("$P2")),
		"a range backwards": scan("-zv 127.0.0.1 $P2-$P", 0, closed("$P"), open, closed("$P2")),
		"a list":            scan("-zv -i600 127.0.0.1 $P2 $P1", 0, closed("$P2"), open),
		"-u":                scan("-zu 127.0.0.1 $P", 0),
		"-uv closed":        scan("-zuv 127.0.0.1 $P", 1),
		"-uv open": func(p *play) {
			p.client(udp, "-zvw1")
			p.ends(0)
			p.said("port [udp/*] succeeded!")
		},
		"-U": func(p *play) {
			p.client(unixConn, "-z").expectEOF()
			p.ends(0)
		},
		"stdin is left unread": func(p *play) {
			accept := p.serve("tcp", loopback(p.port))
			p.sh("echo kept | { nc -z 127.0.0.1 $P; cat; }")
			accept().expectEOF()
			p.ends(0)
			p.printed("kept\n")
		},
		"-r": func(p *play) {
			p.nc("-zvr 127.0.0.1 $P-$((P + 29))")
			p.ends(1)
			ports := portNumber.FindAllString(p.stderr.String(), -1)
			if slices.IsSorted(ports) || len(slices.Compact(slices.Sorted(slices.Values(ports)))) != 30 {
				p.fail("want 30 ports in some other order")
			}
		},
		"a connect that times out": func(p *play) {
			p.blackHole(p.port)
			p.nc("-zvw1 127.0.0.1 $P")
			p.ends(1)
			p.said("nc: connect to 127.0.0.1 port $P (tcp) timed out: Operation now in progress\n")
		},
	})
}

// blackHole makes a port ignore calls, by filling a listener's queue.
func (p *play) blackHole(port int) {
	l, err := net.Listen("tcp", loopback(port))
	p.must(err)
	p.Cleanup(func() { l.Close() })
	raw, err := l.(*net.TCPListener).SyscallConn()
	p.must(err)
	p.must(raw.Control(func(fd uintptr) { p.must(syscall.Listen(int(fd), 0)) }))
	p.peer(net.Dial("tcp", loopback(port)))
}

// Well-known ports and broadcasts need a network of their own.
func TestInNamespace(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	inside := func(script, message string) func(*play) {
		var fixedPort sync.Mutex // the two programs are played at once
		return func(p *play) {
			fixedPort.Lock()
			defer fixedPort.Unlock()
			p.sh("set -e; " + script)
			p.ends(0)
			p.said(message)
		}
	}
	run(t, "ip route add 224.0.0.0/4 dev lo")
	const scan = "nc -l 127.0.0.1 %[1]s & until nc -z%[2]s 127.0.0.1 %[1]s 2>said; do :; done; wait; cat said >&2"
	same(t, scenarios{
		"a service name":   inside(fmt.Sprintf(scan, "ftp-data", "v"), "127.0.0.1 20 port [tcp/ftp-data] succeeded!"),
		"-n hides service": inside(fmt.Sprintf(scan, "ssh", "vn"), "127.0.0.1 22 port [tcp/*] succeeded!"),
		"-b": inside("nc -zub 127.255.255.255 9; nc -zuv 127.255.255.255 9 || :",
			"nc: connect to 127.255.255.255 port 9 (udp) failed: Permission denied"),
		"-lu on a multicast address hears only that group": func(p *play) {
			p.listener("-uk 224.0.0.1 $P")
			p.said("Bound on 224.0.0.1 $P\n")
			p.another("echo unicast | nc -uq0 127.0.0.1 $P; echo multicast | nc -uq0 224.0.0.1 $P")
			p.printed("multicast\n")
		},
		"-lu on an IPv6 multicast address": func(p *play) {
			p.listener("-u ff02::1%lo $P")
			p.said("Bound on ff02::1%lo $P\n")
		},
	})
	own(t, scenarios{
		"-lu joins the group": func(p *play) {
			p.listener("-u 239.1.2.3 $P")
			p.another("echo multicast | nc -uq0 -s 127.0.0.1 239.1.2.3 $P")
			p.printed("multicast\n")
		},
	})
}

func TestSocketOptions(t *testing.T) {
	t.Parallel()
	rig.Need(t, "strace")
	all := scenarios{}
	for args, call := range map[string]string{
		"-I 5000 127.0.0.1":        "SO_RCVBUF, [5000]",
		"-O 6000 127.0.0.1":        "SO_SNDBUF, [6000]",
		"-M 7 127.0.0.1":           "IP_TTL, [7]",
		"-m 8 127.0.0.1":           "IP_MINTTL, [8]",
		"-T lowdelay 127.0.0.1":    "IP_TOS, [16]",
		"-T af21 127.0.0.1":        "IP_TOS, [72]",
		"-T cs3 127.0.0.1":         "IP_TOS, [96]",
		"-T ef 127.0.0.1":          "IP_TOS, [184]",
		"-T critical 127.0.0.1":    "IP_TOS, [160]",
		"-T 0x20 127.0.0.1":        "IP_TOS, [32]",
		"-M 7 ::1":                 "IPV6_UNICAST_HOPS, [7]",
		"-m 8 ::1":                 "IPV6_MINHOPCOUNT, [8]",
		"-T throughput ::1":        "IPV6_TCLASS, [8]",
		"-D 127.0.0.1 2>/dev/null": "SO_DEBUG, [1]", // the system may refuse it
	} {
		all[args] = func(p *play) {
			p.sh("strace -f -qq -o calls -e trace=setsockopt nc -z " + args + " $P; grep -cF '" + call + "' calls")
			p.ends(0)
			p.printed("1\n")
		}
	}
	same(t, all)
}

// A call to 0.0.0.0 stays on this machine, but does not name a loopback address.
func TestOnlyLoopbackSkipsPacing(t *testing.T) {
	t.Parallel()
	rig.Need(t, "strace")
	all := scenarios{}
	for address, count := range map[string]string{"127.0.0.1": "1", "::1": "1", "0.0.0.0": "0"} {
		all[address] = func(p *play) {
			p.sh("strace -f -qq -o calls -e trace=setsockopt nc -z " + address + " $P; echo $(grep -c TCP_CONGESTION calls)")
			p.ends(0)
			p.printed(count + "\n")
		}
	}
	own(t, all)
}

func TestErrors(t *testing.T) {
	t.Parallel()
	all := scenarios{}
	for args, message := range map[string]string{
		"127.0.0.1":             "nc: missing port number\n",
		"-l":                    "nc: missing port number\n",
		"127.0.0.1 x":           "nc: port number invalid: x\n",
		"127.0.0.1 1,2":         "nc: port number invalid: 1,2\n",
		"127.0.0.1 0":           "nc: port number too small: 0\n",
		"127.0.0.1 65536":       "nc: port number too large: 65536\n",
		"-n localhost $P":       "nc: getaddrinfo for host \"localhost\" port $P: Name or service not known\n",
		"-4 ::1 $P":             "Address family for hostname not supported\n",
		"-6 127.0.0.1 $P":       "Address family for hostname not supported\n",
		"-ln localhost $P":      "nc: getaddrinfo: Name or service not known\n",
		"-l4 ::1 $P":            "nc: getaddrinfo: Address family for hostname not supported\n",
		"-l nosuchservice":      "nc: getaddrinfo: Servname not supported for ai_socktype\n",
		"-s ::1 127.0.0.1 $P":   "nc: getaddrinfo: Address family for hostname not supported\n",
		"-lU":                   "nc: missing socket pathname\n",
		"-FU socket":            "nc: cannot use -F and -U\n",
		"-F 127.0.0.1 $P1":      "nc: sendmsg: Socket operation on non-socket\n",
		"-U missing":            "nc: missing: No such file or directory\n",
		"-U socket $P":          "nc: cannot use port with -U\n",
		"-k 127.0.0.1 $P":       "nc: must use -l with -k\n",
		"-lz $P":                "nc: cannot use -z and -l\n",
		"-p $P1 127.0.0.1 $P":   "nc: bind failed: Address already in use\n",
		"-l 127.0.0.1 $P1":      "nc: Address already in use\n",
		"-Y 2>&1 | head -1 >&2": "nc: invalid option -- 'Y'\n",
		"-q 2>&1 | head -1 >&2": "nc: option requires an argument -- 'q'\n",
	} {
		all[args] = func(p *play) {
			p.serve("tcp", loopback(p.port+1))
			p.nc(args)
			if strings.Contains(args, "|") {
				p.ends(0)
			} else {
				p.ends(1)
			}
			p.said(message)
		}
	}
	for _, args := range []string{"", "-Y", "-w x", "-w -1", "-W 0", "-M 256", "-T x", "-X 6", "-V 1", "-u -x 127.0.0.1:$P"} {
		all["status of "+args] = func(p *play) {
			p.serve("tcp", loopback(p.port))
			if args != "" {
				args += " 127.0.0.1 $P"
			}
			p.sh("nc " + args + " 2>said; echo $?; test -s said")
			p.ends(0)
			p.printed("1\n")
		}
	}
	all["no arguments"] = func(p *play) {
		p.nc("")
		p.ends(1)
		p.evenOut()
	}
	all["flavour checks"] = func(p *play) {
		p.sh(`nc -h 2>help && for word in -N -q -U OpenBSD; do grep -q -e "$word" help || exit; done &&
			! grep -i -e GNU -e ncat -e nmap -e busybox help && head -n 1 help | cut -c 1-14`)
		p.ends(0)
		p.printed("OpenBSD netcat\n")
	}
	same(t, all)
}
