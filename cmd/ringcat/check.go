package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"

	"ringcat/internal/common/text"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/stream"
)

// check completes the Command. It refuses a bad one before any socket opens.
func (o *options) check() error {
	o.Mode = o.mode()
	o.setRules()
	return inTurn(o.checkConflicts, o.checkNeeds, o.checkPromises, o.readOperands, o.checkProxy, o.checkProgram, o.checkTLS)
}

// inTurn stops at the first step that fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (o *options) mode() netcat.Mode {
	switch {
	case o.given("route"):
		return netcat.Route
	case o.given("lines"):
		return netcat.Lines
	case o.given("l"):
		return netcat.Listen
	case o.given("send"):
		return netcat.Send
	case o.given("z") && !o.given("F"):
		return netcat.Scan
	}
	return netcat.Connect
}

func (o *options) checkConflicts() error {
	for _, flag := range o.used {
		if other := o.firstGiven(flag.notWith); other != "" {
			return fmt.Errorf("cannot use %s and %s", o.asTyped(other), o.asTyped(flag.id()))
		}
	}
	if o.misusesUnixSource() {
		return usageError{netcat.ErrQuiet}
	}
	return nil
}

func (o *options) checkNeeds() error {
	for _, flag := range o.used {
		if flag.needs != "" && !o.given(flag.needs) {
			return fmt.Errorf("must use %s with %s", dashed(flag.needs), o.asTyped(flag.id()))
		}
	}
	isUDPClient := o.Mode == netcat.Connect && o.Socket.Datagrams && !o.Unix
	switch {
	case o.listens > 0 && o.given("X") && o.asTyped("X") != "-X": // nc's listener ignores -X
		return errors.New("--proxy-type with -l (a proxy server) is not supported")
	case o.given("call-from") && o.firstGiven("send lines route") == "":
		return errors.New("--call-from is for --send and --route\nhint: -s ADDRESS is the local address of a stream")
	case isUDPClient && o.given("retry"):
		return errors.New("--retry with -u needs -z, since UDP makes no connection")
	}
	return nil
}

// checkPromises refuses --strict and --send-only where only a key could tell what they promise.
func (o *options) checkPromises() error {
	const hint = "\nhint: --key FILE or --job NAME on both ends checks a transfer there"
	promise, proxy := o.firstGiven("strict send-only"), o.firstGiven("x proxy")
	switch {
	case promise == "" || o.keyed():
	case o.Socket.Datagrams:
		return errors.New("cannot use --send-only and -u, since nobody acknowledges a datagram\nhint: -u -q0 sends the input and ends")
	case o.Unix && promise == "strict":
		return errors.New("cannot use --strict and -U, since a Unix socket does not show that its peer has failed" + hint)
	case proxy != "":
		return fmt.Errorf("cannot use --%s and %s, since a proxy hides what became of the bytes%s", promise, dashed(proxy), hint)
	}
	return nil
}

func (o *options) checkProxy() error {
	if o.firstGiven("x proxy") == "" {
		return nil
	}
	if o.given("proxy") && !o.given("X") {
		o.protocol = proxy.HTTP // the long name is ncat's, and so is its default
	}
	if o.given("x") && o.protocol == proxy.SOCKS4 && !o.given("proxy-dns") {
		o.proxyDNS = netcat.DNSLocal // as in nc
		if o.Socket.Numeric {
			o.proxyDNS = netcat.DNSNone
		}
	}
	p := &netcat.Proxy{Protocol: o.protocol, Host: strings.Trim(o.proxy, "[]"), Port: o.protocol.Port(), DNS: o.proxyDNS}
	if host, port, err := net.SplitHostPort(o.proxy); err == nil {
		p.Host = host
		p.Port, err = o.Socket.Port(port)
		if err != nil {
			return fmt.Errorf("proxy %w", err)
		}
	}
	login := cmp.Or(o.login, os.Getenv("RINGCAT_PROXY_AUTH"), os.Getenv("NCAT_PROXY_AUTH"))
	if login != "" {
		p.Login.User, p.Login.Password, _ = strings.Cut(login, ":")
	} else {
		p.AskFor = o.proxyUser
	}
	o.Proxy = p
	return nil
}

func (o *options) checkProgram() error {
	switch {
	case o.given("c"):
		o.Program = []string{"/bin/sh", "-c", o.shell}
	case o.given("e"):
		words, err := splitProgram(o.exec)
		if err != nil {
			return err
		}
		o.Program = slices.Concat(words, o.execArgs)
	default:
		return nil
	}
	o.Keep = o.Keep || o.listens > 1 // BusyBox's -ll
	o.Environment = os.Environ()
	return nil
}

func splitProgram(command string) ([]string, error) {
	words, err := shlex.Split(command)
	if err != nil {
		return nil, fmt.Errorf("-e %s: a quote or a backslash is left open", text.Excerpt(command))
	}
	if len(words) == 0 {
		return nil, errors.New("-e names no program")
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", text.Excerpt(words[0]), errors.Unwrap(err))
	}
	return words, nil
}

func (o *options) checkTLS() error {
	verifies := o.firstGiven("tls ssl-verify ssl-trustfile")
	if verifies == "" && o.listens == 0 && !o.given("ssl") {
		verifies = o.firstGiven("ssl-servername")
	}
	o.tls.NeedsGoodbye = o.Rules.Strict || o.given("tls") && !o.Rules.SendOnly
	switch {
	case verifies != "" && o.listens > 0:
		return fmt.Errorf("%s with -l (verifying callers) is not supported\nhint: -l --ssl serves TLS to anybody, and -l --key FILE hears only callers with the key", dashed(verifies))
	case verifies != "" && o.Unix && !o.given("ssl-servername"):
		return fmt.Errorf("must use --ssl-servername with %s and -U", dashed(verifies))
	case verifies == "tls":
		o.tls.Check = secure.CheckAll
	case verifies != "":
		o.tls.Check = secure.CheckLikeNcat
	}
	return nil
}

// setRules turns the flags into nc's table of what ends a conversation.
func (o *options) setRules() {
	r := &o.Rules
	hasProgram := o.given("e") || o.given("c")
	if o.given("w") && !o.given("G") {
		o.ConnectLimit = cmp.Or(o.wait, time.Second) // with no time at all, only loopback could answer
	}
	if o.given("w") && !o.given("idle-timeout") {
		r.Idle = o.wait
	}
	r.Listener = o.Mode == netcat.Listen
	r.Datagrams = o.Socket.Datagrams
	r.Unix = o.Unix
	r.AwaitInput = r.Datagrams && !r.Listener && r.Idle == 0
	o.PassSocket = o.given("F") && !r.Listener // nc's listener ignores -F

	quits := o.Quit != stream.Never
	oneWay := r.SendOnly || hasProgram // the input's end is the end
	wantsHalfClose := o.given("N") || quits || o.given("until-close") || o.keyed()
	quitsAtOnce := quits && (r.Listener || r.Datagrams) && !o.keyed()
	r.HalfClose = oneWay || wantsHalfClose && !o.given("no-shutdown")
	r.EndWithInput = oneWay || quitsAtOnce
	r.InputStays = o.Keep && !hasProgram
	r.EndWithPeer = !oneWay && (r.Listener || o.given("until-close"))
}
