package compat

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

// trusting is a client that trusts the tests' authority.
const trusting = "nc -N4 --ssl-trustfile ca.pem localhost $P "

// badCertificates gives the reason why a client refuses each.
var badCertificates = map[string]string{
	"expired":   "has expired",
	"untrusted": "unknown authority",
	"misnamed":  "valid for another.test, not localhost",
}

// opensslServer answers each line with the line reversed.
func (p *play) opensslServer(certificate, options string) {
	p.certificates()
	p.daemon(p.port, fmt.Sprintf("openssl s_server -quiet -rev -accept 127.0.0.1:$P -cert %[1]s.pem -key %[1]s.key %s", certificate, options))
}

// ncatServer is opensslServer played by ncat, for the one line that the clients send.
func (p *play) ncatServer(certificate string) {
	p.certificates()
	const script = "exec ncat -lkvn --ssl-cert %[1]s.pem --ssl-key %[1]s.key 127.0.0.1 $P -c 'read -r _; echo olleh'"
	p.another(fmt.Sprintf(script, certificate)).said("Listening on")
}

// isRefused runs a client that must fail for this reason, and print nothing.
func (p *play) isRefused(command, why string) {
	p.Helper()
	p.sh("echo hello | " + command)
	p.ends(1)
	p.said(why)
	p.printed("")
}

// isAnswered runs a client that must get its line back, reversed.
func (p *play) isAnswered(command string) {
	p.Helper()
	p.sh("echo hello | " + command)
	p.ends(0)
	p.printed("olleh\n")
}

func TestTLSClient(t *testing.T) {
	t.Parallel()
	rig.Need(t, "openssl", "ncat")
	accepts := func(certificate, options, command string) func(*play) {
		return func(p *play) {
			p.opensslServer(certificate, options)
			p.isAnswered(command)
		}
	}
	refuses := func(certificate, options, command, why string) func(*play) {
		return func(p *play) {
			p.opensslServer(certificate, options)
			p.isRefused(command, why)
		}
	}
	all := scenarios{
		"TLS 1.3":                           accepts("good", "-tls1_3", trusting+"--tls --strict"),
		"TLS 1.2":                           accepts("good", "-tls1_2", trusting+"--tls --strict"),
		"the system's authorities":          accepts("good", "", "SSL_CERT_FILE=ca.pem nc -N4 --tls localhost $P"),
		"a server's own certificate":        accepts("untrusted", "", "nc -N4 --ssl-trustfile untrusted.pem localhost $P"),
		"--ssl-servername is verified":      accepts("misnamed", "", trusting+"--tls --ssl-servername another.test"),
		"--ssl-servername is sent":          accepts("expired", "-servername localhost -cert2 good.pem -key2 good.key", "nc -N --ssl-trustfile ca.pem --ssl-servername localhost 127.0.0.1 $P"),
		"a common name, as in ncat":         accepts("oldstyle", "", trusting),
		"a client certificate":              accepts("good", "-Verify 1 -CAfile ca.pem", trusting+"--ssl-cert good.pem --ssl-key good.key"),
		"no client certificate":             refuses("good", "-Verify 1 -CAfile ca.pem", trusting, "certificate required"),
		"--tls takes no common name":        refuses("oldstyle", "", trusting+"--tls", "legacy Common Name"),
		"an address is not the name":        refuses("good", "", "nc --ssl-trustfile ca.pem 127.0.0.1 $P", "cannot validate certificate for 127.0.0.1"),
		"--tls without the authority":       refuses("good", "", "nc -4 --tls localhost $P", "unknown authority\nnc: hint: --ssl-trustfile"),
		"-z verifies, and --retry stops":    refuses("expired", "", trusting+"-z --retry 600", "has expired"),
		"a trust file with no certificates": refuses("good", "", "nc --ssl-trustfile ca.key 127.0.0.1 $P", `"ca.key" holds no certificate`),
		"--ssl-alpn and -v": func(p *play) {
			p.opensslServer("good", "-alpn imap")
			p.isAnswered(trusting + "-v --ssl-alpn h2,imap")
			p.said(`, protocol "imap"` + "\n" + `Certificate for "CN=good" from "CN=test authority", valid until `)
		},
		"a server that does not speak TLS": func(p *play) {
			p.client(tcp, "--ssl").send("220 ready\n")
			p.ends(1)
			p.said("the peer does not speak TLS\n")
		},
		"-w bounds the handshake": func(p *play) {
			p.client(tcp, "--ssl -w 1")
			p.ends(1)
			p.said("the peer did not answer in time\n")
		},
		"ncat's own certificate, and an upload": func(p *play) {
			p.file("data", noise(8<<20))
			server := p.another("ncat -lvn --ssl --recv-only 127.0.0.1 $P")
			server.said("Listening on")
			p.nc("--ssl -N 127.0.0.1 $P <data")
			p.ends(0)
			server.printed(noise(8 << 20))
		},
	}
	for certificate, why := range badCertificates {
		all[certificate+" --tls"] = refuses(certificate, "", trusting+"--tls", why)
		all[certificate+" --ssl-verify"] = refuses(certificate, "", trusting+"--ssl-verify", why)
		all[certificate+" --ssl"] = accepts(certificate, "", "nc -N --ssl 127.0.0.1 $P")
	}
	own(t, all)
}

// Through a proxy, it is still the server's certificate and name that are verified.
func TestCertificatesOverEveryRoute(t *testing.T) {
	t.Parallel()
	rig.Need(t, "openssl", "ncat")
	servers := map[string]func(p *play, certificate string){
		"s_server": func(p *play, certificate string) { p.opensslServer(certificate, "") },
		"ncat":     (*play).ncatServer,
	}
	routes := map[string]func(*play) (flags string){
		"directly":      func(*play) string { return "" },
		"through SOCKS": func(p *play) string { return p.socksProxy() },
		"through HTTP":  func(p *play) string { return p.httpProxy() },
	}
	const client = "nc -4 --tls --ssl-trustfile ca.pem --proxy-dns local localhost $P "
	all := scenarios{}
	for server, startServer := range servers {
		for route, startProxy := range routes {
			all[server+" good "+route] = func(p *play) {
				startServer(p, "good")
				p.sh("echo hello | " + client + startProxy(p))
				p.printed("olleh\n")
			}
			for certificate, why := range badCertificates {
				all[server+" "+certificate+" "+route] = func(p *play) {
					startServer(p, certificate)
					p.isRefused(client+startProxy(p), why)
				}
			}
		}
	}
	own(t, all)
}

func TestTLSListener(t *testing.T) {
	t.Parallel()
	rig.Need(t, "openssl", "ncat", "curl")
	listener := func(p *play, certificate, args string) {
		p.certificates()
		p.listener(fmt.Sprintf("--ssl-cert %[1]s.pem --ssl-key %[1]s.key 127.0.0.1 $P %s", certificate, args))
	}
	clients := map[string]string{
		"curl":     "curl -4sS --noproxy '*' --cacert ca.pem https://localhost:$P/",
		"s_client": "openssl s_client -quiet -verify_return_error -verify_hostname localhost -CAfile ca.pem -connect 127.0.0.1:$P",
		"ncat":     "ncat -4 --recv-only --ssl-verify --ssl-trustfile ca.pem localhost $P",
	}
	all := scenarios{
		"a made-up certificate, and an upload from ncat": func(p *play) {
			p.file("data", noise(8<<20))
			p.listener("--ssl 127.0.0.1 $P")
			p.another("ncat --ssl --send-only 127.0.0.1 $P <data").ends(0)
			p.ends(0)
			p.printed(noise(8 << 20))
		},
		"silent and plain callers do not use it up": func(p *play) {
			p.listener("--ssl 127.0.0.1 $P")
			p.call(tcp)
			p.call(tcp).send("GET /\n")
			p.said("refused 127.0.0.1: the peer does not speak TLS\n")
			p.another("echo hello | nc -N --ssl --strict 127.0.0.1 $P").ends(0)
			p.ends(0)
			p.printed("hello\n")
		},
		"--ssl-alpn, and a key in the certificate's file": func(p *play) {
			p.certificates()
			p.another("cat good.key good.pem >both").ends(0)
			p.listener("--ssl-cert both --ssl-alpn imap 127.0.0.1 $P")
			p.another("openssl s_client -alpn h2,imap -connect 127.0.0.1:$P </dev/null | grep ALPN").printed("ALPN protocol: imap\n")
		},
		"both ways at once": func(p *play) {
			p.file("data", noise(8<<20))
			p.listener("--ssl -N --strict 127.0.0.1 $P <data")
			client := p.another("nc --ssl -N --strict 127.0.0.1 $P <data")
			client.ends(0)
			p.ends(0)
			client.printed(noise(8 << 20))
			p.printed(noise(8 << 20))
		},
		"a flipped bit is a failure": func(p *play) {
			p.listener("--ssl 127.0.0.1 $P")
			p.faultyPath(flipBit(100000))
			p.another("head -c 200000 /dev/zero | nc --ssl -N 127.0.0.1 $P1")
			p.ends(1)
			p.said(incomplete)
		},
		"a certificate and a key that do not match": func(p *play) {
			p.certificates()
			p.nc("-l --ssl-cert good.pem --ssl-key ca.key $P")
			p.ends(1)
			p.said("private key does not match")
		},
	}
	for flags, status := range map[string]int{"": 0, "--strict": 1} {
		all["a close without TLS's own goodbye "+flags] = func(p *play) {
			p.listener("--ssl 127.0.0.1 $P " + flags)
			client := p.another("exec nc --ssl 127.0.0.1 $P")
			client.input("start")
			p.printed("start")
			client.signal(syscall.SIGKILL)
			p.ends(status)
		}
	}
	for flags, status := range map[string]int{"--ssl": 0, "--ssl-verify --ssl-trustfile ca.pem": 0, "--tls --ssl-trustfile ca.pem": 1} {
		all["a server's close without TLS's own goodbye "+flags] = func(p *play) {
			listener(p, "good", "")
			client := p.another("exec nc -4d localhost $P " + flags)
			p.input("start")
			client.printed("start")
			p.signal(syscall.SIGKILL)
			client.ends(status)
		}
	}
	for name, command := range clients {
		for _, certificate := range []string{"good", "expired", "untrusted", "misnamed"} {
			all[name+" and "+certificate] = func(p *play) {
				p.file("page", "HTTP/1.0 200 OK\r\n\r\nwelcome")
				listener(p, certificate, "-Nk <page")
				client := p.another(command + " </dev/null")
				p.until("the client's end", func() bool { return client.ended(0) })
				served := client.status == 0 && strings.HasSuffix(client.stdout.String(), "welcome")
				if served != (certificate == "good") {
					client.fail("status %d", client.status)
				}
			}
		}
	}
	own(t, all)
}
