package compat

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

// overwrite fills a file with zeros, in place.
func (p *play) overwrite(name string, size int) {
	f, err := os.OpenFile(p.path(name), os.O_WRONLY, 0)
	p.must(err)
	defer f.Close()
	_, err = f.Write(make([]byte, size))
	p.must(err)
}

func TestNoWrongByte(t *testing.T) {
	t.Parallel()
	const large = 120 << 20 // long enough for its start to be sent without a copy
	all := scenarios{
		"two receivers share an output file": func(p *play) {
			p.sh(`head -c 50M /dev/zero >data
				{ nc -dl 127.0.0.1 $P & nc -dl 127.0.0.1 $P1 & wait; } >got &
				nc -N --retry 60 127.0.0.1 $P <data & nc -N --retry 60 127.0.0.1 $P1 <data; wait; wc -c <got`)
			p.printed("104857600\n")
		},
		"two senders share an input file": func(p *play) {
			p.sh(`truncate -s 400M data
				for port in $P $P1; do nc -dl 127.0.0.1 $port | wc -c >count$port & done
				exec 3<data; nc -N --retry 60 127.0.0.1 $P <&3 & nc -N --retry 60 127.0.0.1 $P1 <&3; wait
				echo $(($(cat count$P) + $(cat count$P1)))`)
			p.printed("419430400\n")
		},
		"another program's sendfile, and its file changed once we have closed": func(p *play) {
			data := noise(30 << 20)
			p.file("data", data)
			accept := p.serve("tcp", loopback(p.port))
			// The reader pauses before the last bytes, which then wait in the pipe.
			p.sh(fmt.Sprintf("mkfifo go; nc -d 127.0.0.1 $P | { head -c %d; read -r _ <go; cat; }", len(data)-30<<10))
			c := accept()
			file, err := os.Open(p.path("data"))
			p.must(err)
			defer file.Close()
			_, err = io.Copy(c.Conn, file) // which calls sendfile
			p.must(err)
			c.halfClose()
			c.expectEOF()
			p.overwrite("data", len(data))
			p.another("echo >go").ends(0)
			p.ends(0)
			p.printed(data)
		},
	}
	for _, size := range []int{900 << 10, large} {
		all[fmt.Sprint("a file of ", size, " bytes is changed after its sender has ended")] = func(p *play) {
			data := noise(size)
			unread := size - 40<<10 // from here on, the bytes wait in the peer's socket
			p.file("data", data)
			c := p.client(tcp, "--send-only <data")
			c.expect(data[:unread])
			p.ends(0)
			p.overwrite("data", size)
			c.expect(data[unread:])
		}
	}
	own(t, all)
}

// The tests above would also pass if nothing were ever sent by reference.
func TestLargeTransfersSkipCopies(t *testing.T) {
	t.Parallel()
	rig.Need(t, "strace")
	own(t, scenarios{"sendfile and splice": func(p *play) {
		const size, copiedEnd = 300 << 20, 64 << 20
		p.sh(`truncate -s 300M data
			traced() { call=$1; shift; strace -f -qq -z -o $call --seccomp-bpf -e trace=$call "$@"; }
			traced splice nc -dl 127.0.0.1 $P | cmp - data &
			traced sendfile nc -N --retry 60 127.0.0.1 $P <data && wait $! &&
			for call in sendfile splice; do awk '{ sum += $NF } END { printf "%d ", sum }' $call; done`)
		p.ends(0)
		var sent, spliced int
		_, err := fmt.Sscan(p.stdout.String(), &sent, &spliced)
		p.must(err)
		if sent == 0 || sent > size-copiedEnd || spliced == 0 {
			p.fail("%d bytes went by sendfile and %d by splice", sent, spliced)
		}
	}})
}

func TestIncompleteTransfers(t *testing.T) {
	t.Parallel()
	// nc has status 0 after each of these.
	faults := map[string]func(p *play, flags string){
		"a reset with input unsent": func(p *play, flags string) {
			c := p.client(tcp, flags+" </dev/zero")
			c.expect("\x00")
			c.reset()
		},
		"a close before the input has ended": func(p *play, flags string) {
			p.client(tcp, flags).Close()
			p.until("the end", func() bool {
				_, _ = io.WriteString(p.stdin, "more")
				return p.ended(0)
			})
		},
		"-w with input unsent": func(p *play, flags string) { p.client(tcp, flags+" -w1 </dev/zero") },
		"-w with input unacknowledged": func(p *play, flags string) {
			p.file("data", noise(1<<20))
			p.client(tcp, flags+" -w1 <data")
		},
	}
	all := scenarios{}
	for name, cause := range faults {
		for _, flags := range []string{"", "-N", "--send-only", "-N --strict"} {
			all[name+" "+flags] = func(p *play) {
				cause(p, flags)
				p.ends(1)
				p.said(incomplete)
			}
		}
	}
	own(t, all)
	own(t, scenarios{
		"a last line to a peer that has closed": func(p *play) {
			p.client(tcp, "").greet().Close()
			p.stays()
			p.input("into the void\n")
			p.endInput()
			p.ends(1)
		},
		"a Unix peer that closes without reading": func(p *play) {
			c := p.client(unixConn, "")
			p.input("read, unread")
			c.expect("read")
			c.Close()
			p.ends(1)
		},
		"a caller that half-closes while the listener's input has more": func(p *play) {
			p.listener("127.0.0.1 $P </dev/zero")
			c := p.call(tcp)
			c.halfClose()
			_, _ = io.Copy(io.Discard, c)
			p.ends(1)
		},
		"what -w gives up on arrives whole, or with a reset": func(p *play) {
			p.file("data", noise(1<<20))
			c := p.client(tcp, "-w0 <data")
			p.ends(1)
			got, err := io.ReadAll(c)
			if err == nil && string(got) != noise(1<<20) {
				p.fail("%d bytes ended with a clean close", len(got))
			}
		},
		"a lost port does not keep the next from its turn": func(p *play) {
			first, second := p.serve("tcp", loopback(p.port)), p.serve("tcp", loopback(p.port+1))
			p.nc("127.0.0.1 $P $P1 </dev/zero")
			for _, accept := range []func() *peer{first, second} {
				c := accept()
				c.expect("\x00")
				c.reset()
			}
			p.ends(1)
		},
		"--strict and a whole conversation": func(p *play) {
			c := p.client(tcp, "-N --strict").greet()
			p.endInput()
			c.expectEOF()
			c.Close()
			p.ends(0)
		},
		"--strict and a listener whose input says nothing": func(p *play) {
			c := p.server(tcp, "--strict")
			c.send("all")
			c.Close()
			p.ends(0)
			p.printed("all")
		},
		"--strict and a listener whose input has not ended": func(p *play) {
			p.server(tcp, "--strict").greet().halfClose()
			p.ends(1)
			p.said(incomplete + "the peer ended before all input was sent\n")
		},
		"--strict and a reset download": func(p *play) {
			p.server(tcp, "-d --strict").reset()
			p.ends(1)
			p.said(incomplete + "connection reset by peer\n")
		},
		"--strict and -w on a download": func(p *play) {
			p.client(tcp, "-d --strict -w1")
			p.ends(1)
			p.said(incomplete + "nothing moved within the time limit\n")
		},
		"a --strict sender that is killed resets": func(p *play) {
			c := p.client(tcp, "--strict").greet()
			p.signal(syscall.SIGKILL)
			c.expectReset()
		},
		"a receiver with a full disk resets": func(p *play) {
			p.listener("-d 127.0.0.1 $P >/dev/full")
			p.another("echo precious | nc -N --strict 127.0.0.1 $P").ends(1)
		},
		"-k --send-only outlives a caller that resets": func(p *play) {
			c := p.server(tcp, "-k --send-only")
			p.input("first\n")
			c.expect("first\n")
			c.reset()
			p.said(incomplete)
			p.input("second\n")
			p.call(tcp).expect("second\n")
		},
		"--send-only and a program that has not ended": func(p *play) {
			c := p.client(tcp, "--send-only -c 'echo start; exec sleep 1'")
			c.expect("start\n")
			c.reset()
			p.ends(1)
		},
		"--send-only outlasts the peer's half-close": func(p *play) {
			data := noise(8 << 20)
			p.file("data", data)
			c := p.client(tcp, "--send-only <data")
			c.halfClose()
			c.expect(data)
			p.ends(0)
		},
	})
}
