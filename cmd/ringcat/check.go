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

// Groups of flags, with spaces between them.
const (
	tlsFlags  = "tls ssl ssl-verify ssl-trustfile ssl-cert ssl-key ssl-servername ssl-alpn"
	listFlags = "allow allow-file allowfile deny deny-file denyfile"
	// These mean nothing where whole lines are carried.
	streamFlags = "u U z d N q i C t W r e c o x F proxy send-only until-close no-shutdown progress idle-timeout " + tlsFlags
	// A keyed transfer is a stream that is received whole.
	notKeyed = "u F W t no-shutdown " + tlsFlags
)

// conflicts lists, for a flag, those that cannot go with it.
var conflicts = [...]struct{ flag, others string }{
	{"l", "z x proxy send"},
	{"x", "u U s"},
	{"proxy", "u U s"},
	{"U", "p F " + listFlags},
	{"u", "until-close strict " + tlsFlags},
	{"z", "e c ready-fd"},
	{"e", "c d q until-close"},
	{"c", "d q until-close"},
	{"F", "e c strict send-only " + tlsFlags},
	{"send-only", "d until-close"},
	{"no-shutdown", "N"},
	{"key", notKeyed},
	{"job", notKeyed},
	{"send", "ready-fd " + streamFlags},
	{"lines", "route " + streamFlags},
	{"route", streamFlags},
}

// check completes the Command. It refuses a bad one before any socket opens.
func (o *options) check() error {
	o.Mode = o.mode()
	for _, step := range []func() error{o.checkCombination, o.checkPromises, o.readOperands, o.checkProxy, o.checkProgram, o.checkTLS} {
		if err := step(); err != nil {
			return err
		}
	}
	o.setRules()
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

func (o *options) checkCombination() error {
	for _, c := range conflicts {
		if !o.given(c.flag) {
			continue
		}
		if other := o.firstGiven(c.others); other != "" {
			return fmt.Errorf("cannot use %s and %s", o.asTyped(other), o.asTyped(c.flag))
		}
	}
	needsListener := o.firstGiven("k lines route max-conns " + listFlags)
	isUDPClient := o.Mode == netcat.Connect && o.Socket.Datagrams && !o.Unix
	switch {
	case o.misusesUnixSource():
		return usageError{netcat.ErrQuiet}
	case needsListener != "" && o.listens == 0:
		return fmt.Errorf("must use -l with %s", o.asTyped(needsListener))
	case o.given("proxy-type") && o.listens > 0:
		return errors.New("--proxy-type with -l (a proxy server) is not supported")
	case o.given("call-from") && o.firstGiven("send lines route") == "":
		return errors.New("--call-from is for --send and --route\nhint: -s ADDRESS is the local address of a stream")
	case (o.Confirm || o.Questions) && o.Mode != netcat.Route:
		return fmt.Errorf("must use --route with --%s", o.firstGiven("confirm questions"))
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
	if o.given("proxy") && o.firstGiven("X proxy-type") == "" {
		o.protocol = proxy.HTTP // the long name is ncat's, and so is its default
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
	o.tls.NeedsGoodbye = o.given("tls") || o.Rules.Strict
	switch {
	case verifies != "" && o.listens > 0:
		return fmt.Errorf("%s with -l (verifying callers) is not supported\nhint: -l --ssl serves TLS to anybody, and -l --key FILE hears only callers with the key", dashed(verifies))
	case o.given("ssl-key") && !o.given("ssl-cert"):
		return errors.New("must use --ssl-cert with --ssl-key")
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
	if o.given("w") && !o.given("G") {
		o.ConnectLimit = cmp.Or(o.wait, time.Second) // with no time at all, only loopback could answer
	}
	if o.given("w") && !o.given("idle-timeout") {
		r.Idle = o.wait
	}
	r.Listener = o.Mode == netcat.Listen
	r.Datagrams = o.Socket.Datagrams
	r.Unix = o.Unix
	r.NoInput = o.given("d")
	r.Discard = o.given("send-only")
	r.MustDeliver = r.Discard && o.Program == nil
	r.AwaitInput = r.Datagrams && !r.Listener && r.Idle == 0
	o.PassSocket = o.given("F") && !r.Listener // nc's listener ignores -F

	quits := o.Quit != stream.Never
	oneWay := r.Discard || o.Program != nil // the input's end is the end
	wantsHalfClose := o.given("N") || quits || o.given("until-close") || o.keyed()
	quitsAtOnce := quits && (r.Listener || r.Datagrams) && !o.keyed()
	r.HalfClose = oneWay || wantsHalfClose && !o.given("no-shutdown")
	r.EndWithInput = oneWay || quitsAtOnce
	r.InputStays = o.Keep && o.Program == nil
	r.EndWithPeer = !oneWay && (r.Listener || o.given("until-close"))
}
