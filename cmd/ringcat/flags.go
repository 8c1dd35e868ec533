package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"ringcat/internal/netcat"
	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// options is a command line. Parsing fills in what a flag sets directly, and
// check works out the rest of the Command.
type options struct {
	netcat.Command
	args  []string
	flags *pflag.FlagSet

	listens         int // how many -l
	wait, deadline  time.Duration
	port, record    string
	readyFD         int
	allowed, denied []listSource

	exec, shell string
	execArgs    []string // the words after -e PROGRAM, where they are the program's

	keyFile, job string
	tls          secure.TLSOptions

	proxy, proxyUser, login string
	protocol                proxy.Protocol
	proxyDNS                netcat.ProxyDNS
}

// newOptions defines the flags for a command line. A flag is written "x", "long" or "x long".
func newOptions(name string, args []string) *options {
	o := &options{args: args, flags: pflag.NewFlagSet(name, pflag.ContinueOnError), proxyDNS: netcat.DNSRemote}
	o.Name = name
	o.Quit = stream.Never
	o.Rules.Idle = stream.Never

	// These are asked for with given.
	for _, flag := range [...]string{
		"h", "help", "version", "d recv-only", "N", "r", "z", "no-shutdown", "send-only", "until-close",
		"progress", "append-output", "allow-any", "lines", "send", "route", "tls", "ssl", "ssl-verify", "F",
	} {
		o.toggle(flag, func() {})
	}
	o.defineSocketFlags()
	o.defineListenerFlags()
	o.defineTimeFlags()
	o.defineDataFlags()
	o.defineProxyFlags()
	o.defineSecurityFlags()
	return o
}

func (o *options) defineSocketFlags() {
	o.toggle("4", func() { o.Socket.Family = sock.IPv4 })
	o.toggle("6", func() { o.Socket.Family = sock.IPv6 })
	o.toggle("b", func() { o.Socket.Broadcast = true })
	o.toggle("D", func() { o.Socket.Debug = true })
	o.toggle("n nodns", func() { o.Socket.Numeric = true })
	o.toggle("U unixsock", func() { o.Unix = true })
	o.toggle("u udp", func() { o.Socket.Datagrams = true })
	o.value("p source-port", word(&o.port))
	o.value("s source", word(&o.Socket.Source))
	o.value("call-from", word(&o.CallFrom))
	o.value("I", number(&o.Socket.ReceiveBuffer, 1, 1<<30))
	o.value("O", number(&o.Socket.SendBuffer, 1, 1<<30))
	o.value("M", number(&o.Socket.TTL, 0, 255))
	o.value("m", number(&o.Socket.MinTTL, 0, 255))
	o.value("T", parsed(&o.Socket.TOS, sock.ParseTOS))
	o.value("ready-fd", parsed(&o.readyFD, parseInherited))
}

func (o *options) defineListenerFlags() {
	o.toggle("l listen", func() { o.listens++ })
	o.toggle("k keep-open", func() { o.Keep = true })
	o.toggle("confirm", func() { o.Confirm = true })
	o.toggle("questions", func() { o.Questions = true })
	o.value("max-conns", number(&o.MaxCallers, 1, math.MaxInt32))
	addTo := func(sources *[]listSource, isFile bool) func(string) error {
		return func(s string) error {
			*sources = append(*sources, listSource{s, isFile})
			return nil
		}
	}
	o.value("allow", addTo(&o.allowed, false))
	o.value("allow-file", addTo(&o.allowed, true))
	o.value("allowfile", addTo(&o.allowed, true))
	o.value("deny", addTo(&o.denied, false))
	o.value("deny-file", addTo(&o.denied, true))
	o.value("denyfile", addTo(&o.denied, true))
}

func (o *options) defineTimeFlags() {
	o.value("w", seconds(&o.wait))
	o.value("G wait", seconds(&o.ConnectLimit))
	o.value("idle-timeout", seconds(&o.Rules.Idle))
	o.value("i delay", seconds(&o.Rules.Interval))
	o.value("retry", seconds(&o.Retry))
	o.value("deadline", seconds(&o.deadline))
	o.value("q", parsed(&o.Quit, parseQuit))
}

func (o *options) defineDataFlags() {
	o.toggle("C crlf", func() { o.Rules.CRLF = true })
	o.toggle("t telnet", func() { o.Rules.Telnet = true })
	o.toggle("v verbose", func() { o.Verbose = true })
	o.toggle("strict", func() { o.Rules.Strict = true })
	o.value("W", number(&o.Rules.MaxReads, 1, math.MaxInt32))
	o.value("o output", word(&o.record))
	o.value("e exec", word(&o.exec))
	o.value("c sh-exec", word(&o.shell))
}

func (o *options) defineProxyFlags() {
	o.value("x", word(&o.proxy))
	o.value("proxy", word(&o.proxy))
	o.value("P", word(&o.proxyUser))
	o.value("proxy-auth", word(&o.login))
	o.value("X", parsed(&o.protocol, proxy.ParseProtocol))
	o.value("proxy-type", parsed(&o.protocol, proxy.ParseProtocol))
	o.value("proxy-dns", parsed(&o.proxyDNS, parseProxyDNS))
}

func (o *options) defineSecurityFlags() {
	o.value("key", word(&o.keyFile))
	o.value("job", func(s string) error {
		o.job = s
		return secure.CheckJob(s)
	})
	o.value("ssl-trustfile", parsed(&o.tls.TrustFile, notEmpty))
	o.value("ssl-cert", parsed(&o.tls.CertFile, notEmpty))
	o.value("ssl-key", parsed(&o.tls.KeyFile, notEmpty))
	o.value("ssl-servername", word(&o.tls.ServerName))
	o.value("ssl-alpn", parsed(&o.tls.Protocols, parseALPN))
}

func (o *options) keyed() bool { return o.given("key") || o.given("job") }

// parseQuit reads -q, where a negative time is the same as none.
func parseQuit(s string) (time.Duration, error) {
	s, negative := strings.CutPrefix(s, "-")
	var quit time.Duration
	err := seconds(&quit)(s)
	if negative && quit > 0 {
		return stream.Never, err
	}
	return quit, err
}

func parseProxyDNS(s string) (netcat.ProxyDNS, error) {
	choice := netcat.ProxyDNS(s)
	if !slices.Contains([]netcat.ProxyDNS{netcat.DNSLocal, netcat.DNSRemote, netcat.DNSBoth, netcat.DNSNone}, choice) {
		return "", errors.New("want local, remote, both or none")
	}
	return choice, nil
}

func parseALPN(s string) ([]string, error) {
	protocols := strings.Split(s, ",")
	if slices.ContainsFunc(protocols, func(p string) bool { return p == "" || len(p) > 255 }) {
		return nil, errors.New("want names of protocols with commas between them, such as h2,http/1.1")
	}
	return protocols, nil
}

func notEmpty(s string) (string, error) {
	if s == "" {
		return "", errors.New("want the name of a file")
	}
	return s, nil
}

// parseInherited reads the number of a descriptor that the parent left open.
func parseInherited(s string) (int, error) {
	var fd int
	if err := number(&fd, 1, math.MaxInt32)(s); err != nil {
		return 0, errors.New("want a descriptor's number, such as 3")
	}
	// One that closes on exec was not inherited: it is the Go runtime's own.
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 {
		return 0, fmt.Errorf("the descriptor is not open: add %d>FILE", fd)
	}
	return fd, nil
}
