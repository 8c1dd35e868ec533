package compat

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"ringcat/test/rig"
)

// The manual's table has a row for each option of the real ncat, and the rows
// that say "Refused" are the options that ringcat refuses by name.
func TestEveryOptionOfNcat(t *testing.T) {
	t.Parallel()
	rig.Need(t, "ncat")
	help, err := exec.Command("ncat", "--help").Output()
	rig.Check(t, err)
	_, table, _ := strings.Cut(rig.Read(t, rig.Root(), "docs/ringcat.md"), "## Options of ncat")
	options := regexp.MustCompile(`(?m)(?:^ +|, )(--[a-z-]+|-\w)\b`).FindAllStringSubmatch(string(help), -1)
	if len(options) < 60 {
		t.Fatalf("found only %d options in ncat's help", len(options))
	}
	for _, match := range options {
		option := match[1]
		row := regexp.MustCompile(`(?m)^\|[^|]*` + "`" + option + "`" + `[^|]*\| (.*)`).FindStringSubmatch(table)
		if row == nil {
			t.Errorf("the table lacks %s", option)
			continue
		}
		said, _ := exec.Command(rig.Bin("ringcat"), option).CombinedOutput()
		unknown := regexp.MustCompile("invalid option|unrecognized option").Match(said)
		refused := strings.HasPrefix(string(said), "ringcat: "+option+" (") && strings.Contains(string(said), "is not supported")
		if unknown || refused != strings.HasPrefix(row[1], "Refused") {
			t.Errorf("%s: the table says %q, and ringcat says %q", option, row[1], said)
		}
	}
}

// Both programs set the same variables.
func TestVariablesOfNcat(t *testing.T) {
	t.Parallel()
	rig.Need(t, "ncat")
	const report = ` -c 'echo "$NCAT_PROTO $NCAT_LOCAL_ADDR:$NCAT_LOCAL_PORT $NCAT_REMOTE_ADDR:$NCAT_REMOTE_PORT"'`
	all := scenarios{}
	for _, program := range []string{"ncat", "nc"} {
		all[program+" over TCP"] = func(p *play) {
			p.sh("exec " + program + " -lvn 127.0.0.1 $P" + report)
			p.said("Listening on")
			c := p.call(tcp)
			c.expect(fmt.Sprintln("TCP", c.RemoteAddr(), c.LocalAddr()))
		}
		all[program+" over UDP, on every address"] = func(p *play) {
			p.sh("exec " + program + " -4lkuvn $P" + report)
			p.said("0.0.0.0")
			c := p.call(udp)
			c.send("hello")
			c.datagram(fmt.Sprintln("UDP", c.RemoteAddr(), c.LocalAddr()))
		}
		all[program+" over a Unix socket"] = func(p *play) {
			p.sh("exec " + program + " -lvU socket" + report)
			p.said("Listening on")
			p.call(unixConn).expect("TCP localhost: localhost:\n")
		}
	}
	own(t, all)
}

func TestMeaningsOfNcat(t *testing.T) {
	t.Parallel()
	asks := func(command, request string) func(*play) {
		return func(p *play) {
			accept := p.serve("tcp", loopback(p.port))
			p.sh(command + " --proxy 127.0.0.1:$P 22")
			accept().expect(request)
		}
	}
	own(t, scenarios{
		"NCAT_PROXY_AUTH":    asks("NCAT_PROXY_AUTH=me:pw nc db.invalid", "CONNECT db.invalid:22 HTTP/1.0\r\nProxy-Authorization: Basic bWU6cHc=\r\n"),
		"--proxy-dns remote": asks("nc --proxy-dns remote localhost", "CONNECT localhost:22 "),
		"--proxy-dns local":  asks("nc -4 --proxy-dns local localhost", "CONNECT 127.0.0.1:22 "),
		"--proxy-dns both":   asks("nc -4 --proxy-dns both localhost", "CONNECT 127.0.0.1:22 "),
		"SOCKS 4a":           asks("nc --proxy-type socks4 -s 127.0.0.2 db.invalid", "\x04\x01\x00\x16\x00\x00\x00\x01\x00db.invalid\x00"),
		"--append-output": func(p *play) {
			p.file("record", "before\n")
			c := p.client(tcp, "-d -o record --append-output")
			c.send("after\n")
			c.Close()
			p.ends(0)
			if record, _ := os.ReadFile(p.path("record")); string(record) != "before\nafter\n" {
				p.fail("the record holds %q", record)
			}
		},
	})
}
