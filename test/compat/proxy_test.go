package compat

import (
	"strings"
	"testing"

	"ringcat/test/rig"
)

// The proxy is scripted and connects to nothing, so the targets are only words.
func TestProxyHandshakes(t *testing.T) {
	t.Parallel()
	const banner = "SSH-2.0-server\r\n"
	// exchange is what the proxy expects and answers, in turn.
	handshake := func(p *play, args string, exchange []string, after string) *peer {
		accept := p.serve("tcp", loopback(p.port))
		p.nc("-x 127.0.0.1:$P " + args)
		c := accept()
		exchange[len(exchange)-1] += after
		for ; len(exchange) > 0; exchange = exchange[2:] {
			c.expect(exchange[0])
			c.send(exchange[1])
		}
		return c
	}
	granted := func(args string, exchange ...string) func(*play) {
		return func(p *play) {
			c := handshake(p, args, append([]string{}, exchange...), banner)
			p.printed(banner)
			c.greet()
		}
	}
	refused := func(args, message string, exchange ...string) func(*play) {
		return func(p *play) {
			handshake(p, args, exchange, "")
			p.ends(1)
			p.said(message)
		}
	}
	const (
		hello, welcome = "\x05\x01\x00", "\x05\x00"
		byName         = "\x05\x01\x00\x03\x0adb.invalid\x00\x16"
		boundTo4       = "\x05\x00\x00\x01\x7f\x00\x00\x01\x00\x01"
		loopback6      = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01"
		socks4         = "\x04\x01\x00\x16\x7f\x00\x00\x02\x00"
		connect        = "CONNECT db.invalid:22 HTTP/1.0\r\n\r\n"
	)
	same(t, scenarios{
		"SOCKS 5 passes a name on": granted("db.invalid 22", hello, welcome, byName, boundTo4),
		"SOCKS 5, IPv4":            granted("-X5 127.0.0.2 22", hello, welcome, "\x05\x01\x00\x01\x7f\x00\x00\x02\x00\x16", boundTo4),
		"SOCKS 5, IPv6":            granted("::1 22", hello, welcome, "\x05\x01\x00\x04"+loopback6+"\x00\x16", "\x05\x00\x00\x04"+loopback6+"\x00\x01"),
		"SOCKS 5 refuses":          refused("db.invalid 22", "SOCKSv5 error: Connection refused", hello, welcome, byName, "\x05\x05"+boundTo4[2:]),
		"SOCKS 4":                  granted("-X4 127.0.0.2 22", socks4, "\x00\x5a\x00\x00\x00\x00\x00\x00"),
		"SOCKS 4 is given no name": granted("-X4 localhost 22", "\x04\x01\x00\x16\x7f\x00\x00\x01\x00", "\x00\x5a\x00\x00\x00\x00\x00\x00"),
		"SOCKS 4 refuses":          refused("-X4 127.0.0.2 22", "SOCKSv4 error: Request rejected or failed", socks4, "\x00\x5b\x00\x00\x00\x00\x00\x00"),
		"CONNECT":                  granted("-X connect db.invalid 22", connect, "HTTP/1.1 200 OK\r\nVia: test\r\n\r\n"),
		"CONNECT, IPv6":            granted("-X connect -P me ::1 22", "CONNECT [::1]:22 HTTP/1.0\r\n\r\n", "HTTP/1.0 200 OK\r\n\r\n"),
		"CONNECT refuses":          refused("-X connect db.invalid 22", `nc: Proxy error: "HTTP/1.1 403 No"`, connect, "HTTP/1.1 403 No\r\n\r\n"),
	})
}

// socksProxy starts microsocks on $P1, and returns the flags that use it.
func (p *play) socksProxy(options ...string) (flags string) {
	rig.Need(p, "microsocks")
	p.daemon(p.port+1, "microsocks -i 127.0.0.1 -p $P1 "+strings.Join(options, " "))
	return "-x 127.0.0.1:$P1"
}

// httpProxy starts tinyproxy on $P1, and returns the flags that use it.
func (p *play) httpProxy(settings ...string) (flags string) {
	rig.Need(p, "tinyproxy")
	p.file("conf", p.expand("Listen 127.0.0.1\nPort $P1\nLogLevel Critical\n")+strings.Join(settings, "\n")+"\n")
	p.daemon(p.port+1, "tinyproxy -d -c conf")
	return "-X connect -x 127.0.0.1:$P1"
}

func TestRealProxies(t *testing.T) {
	t.Parallel()
	converses := func(p *play, command string) {
		accept := p.serve("tcp", loopback(p.port))
		p.sh(command + " 127.0.0.1 $P")
		c := accept()
		c.send("banner\n")
		p.printed("banner\n")
		c.greet()
	}
	same(t, scenarios{
		"microsocks": func(p *play) { converses(p, "nc "+p.socksProxy()) },
		"tinyproxy":  func(p *play) { converses(p, "nc "+p.httpProxy()) },
	})
	own(t, scenarios{
		"microsocks with a login": func(p *play) {
			converses(p, "RINGCAT_PROXY_AUTH=me:secret nc "+p.socksProxy("-u me -P secret"))
		},
		"tinyproxy with a login": func(p *play) {
			p.httpProxy("BasicAuth me secret")
			converses(p, "nc --proxy 127.0.0.1:$P1 --proxy-auth me:secret")
		},
		"a wrong password": func(p *play) {
			p.nc(p.socksProxy("-u me -P secret") + " --proxy-auth me:guess 127.0.0.1 $P")
			p.ends(1)
			p.said("valid user and password")
		},
		"-P asks on the terminal": func(p *play) {
			rig.Need(p, "script")
			flags := p.httpProxy("BasicAuth me secret")
			accept := p.serve("tcp", loopback(p.port))
			p.sh(`script -qec "nc -d -P me ` + flags + ` 127.0.0.1 $P" /dev/null`)
			const prompt = "Proxy password for me@127.0.0.1: "
			p.printed(prompt)
			p.input("secret\r")
			accept().send("in")
			p.printed(prompt + "\r\nin")
		},
	})
}
