package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/google/shlex"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/lines"
	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/stream"
)

// streamFlags mean nothing where whole lines are carried.
const streamFlags = "u U z d N q i C t W r e c o x proxy send-only until-close no-shutdown progress idle-timeout"

// conflicts lists, for a flag, those that cannot go with it.
var conflicts = [...]struct{ flag, others string }{
	{"l", "z x proxy send"},
	{"x", "u U s"},
	{"proxy", "u U s"},
	{"U", "p allow allow-file"},
	{"u", "until-close"},
	{"z", "e c ready-fd"},
	{"e", "c d q until-close"},
	{"c", "d q until-close"},
	{"send-only", "d until-close"},
	{"no-shutdown", "N"},
	{"send", "ready-fd " + streamFlags},
	{"lines", "route " + streamFlags},
	{"route", streamFlags},
}

// check completes the Command. It refuses a bad one before any socket opens.
func (o *options) check() error {
	for _, c := range conflicts {
		for other := range strings.FieldsSeq(c.others) {
			if o.given(c.flag) && o.given(other) {
				return fmt.Errorf("cannot use %s and %s", dashed(other), dashed(c.flag))
			}
		}
	}
	for _, flag := range [...]string{"k", "lines", "route", "allow", "allow-file"} {
		if o.given(flag) && o.listens == 0 {
			return fmt.Errorf("must use -l with %s", dashed(flag))
		}
	}
	operands := o.clientOperands
	switch {
	case o.given("route"):
		o.Mode, operands = netcat.Route, o.listenerOperands
	case o.given("lines"):
		o.Mode, operands = netcat.Lines, o.listenerOperands
	case o.given("l"):
		o.Mode, operands = netcat.Listen, o.listenerOperands
	case o.given("send"):
		o.Mode, operands = netcat.Send, o.sendOperands
	case o.given("z"):
		o.Mode = netcat.Scan
	case o.Socket.Datagrams && !o.Unix && o.given("retry"):
		return errors.New("--retry with -u needs -z, since UDP makes no connection")
	}
	if o.Unix {
		operands = o.pathOperand
	}
	if err := cmp.Or(operands(o.flags.Args()), o.checkProxy(), o.checkProgram()); err != nil {
		return err
	}
	o.setRules()
	return nil
}

func (o *options) pathOperand(operands []string) error {
	switch {
	case len(operands) == 0 || operands[0] == "":
		return usagef("missing socket path")
	case len(operands) > 1:
		return errors.New("cannot use port with -U")
	}
	o.Host = operands[0]
	return nil
}

// listenerOperands takes the host and the port from operands, -s or -p.
func (o *options) listenerOperands(operands []string) error {
	if o.given("p") {
		operands = append(operands, o.port)
	}
	if o.given("s") {
		operands, o.Socket.Source = append([]string{o.Socket.Source}, operands...), ""
	}
	switch {
	case len(operands) == 0, len(operands) == 1 && o.given("s"):
		return errors.New("missing port number")
	case len(operands) > 2:
		return usagef("a listener takes one address and one port, not %s", text.Excerpt(strings.Join(operands, " ")))
	case len(operands) == 2:
		o.Host = operands[0]
	}
	port, err := o.Socket.Port(operands[len(operands)-1])
	o.Ports = []uint16{port}
	return err
}

func (o *options) clientOperands(operands []string) error {
	if len(operands) == 0 {
		return usageError{netcat.ErrQuiet}
	} else if len(operands) == 1 {
		return errors.New("missing port number")
	}
	o.Host = operands[0]
	for _, operand := range operands[1:] {
		ports, err := o.Socket.Ports(operand)
		if err != nil {
			return err
		}
		if o.given("r") {
			rand.Shuffle(len(ports), func(i, j int) { ports[i], ports[j] = ports[j], ports[i] })
		}
		o.Ports = append(o.Ports, ports...)
	}
	return o.sourcePort()
}

func (o *options) sendOperands(operands []string) error {
	if len(operands) == 0 || len(operands)%2 != 0 {
		return errors.New("--send takes pairs of HOST PORT")
	}
	for ; len(operands) > 0; operands = operands[2:] {
		port, err := arg.Port(operands[1])
		if err != nil {
			return err
		}
		o.Targets = append(o.Targets, lines.Target{Host: operands[0], Port: port})
	}
	return o.sourcePort()
}

func (o *options) sourcePort() (err error) {
	if o.given("p") {
		o.Socket.SourcePort, err = o.Socket.Port(o.port)
	}
	return err
}

func (o *options) checkProxy() error {
	if !o.given("x") && !o.given("proxy") {
		return nil
	}
	if o.given("proxy") && !o.given("X") {
		o.protocol = proxy.HTTP // the long name is ncat's, and so is its default
	}
	p := &netcat.Proxy{Protocol: o.protocol, Host: strings.Trim(o.proxy, "[]"), Port: o.protocol.Port()}
	if host, port, err := net.SplitHostPort(o.proxy); err == nil {
		p.Host = host
		if p.Port, err = o.Socket.Port(port); err != nil {
			return fmt.Errorf("proxy %w", err)
		}
	}
	if login := cmp.Or(o.login, os.Getenv("RINGCAT_PROXY_AUTH")); login != "" {
		p.Login.User, p.Login.Password, _ = strings.Cut(login, ":")
	} else {
		p.AskFor = o.proxyUser
	}
	o.Proxy = p
	return nil
}

func (o *options) checkProgram() (err error) {
	switch {
	case o.given("c"):
		o.Program = []string{"/bin/sh", "-c", o.shell}
	case o.given("e"):
		if o.Program, err = shlex.Split(o.exec); err != nil {
			return fmt.Errorf("-e %s: a quote or a backslash is left open", text.Excerpt(o.exec))
		} else if len(o.Program) == 0 {
			return errors.New("-e names no program")
		} else if _, err := exec.LookPath(o.Program[0]); err != nil {
			return fmt.Errorf("cannot run %s: %w", text.Excerpt(o.Program[0]), errors.Unwrap(err))
		}
	default:
		return nil
	}
	o.Keep = o.Keep || o.listens > 1 // busybox's -ll
	if o.Keep && o.Socket.Datagrams {
		return errors.New("cannot run a program with -u and -k, since datagrams have no caller to tell apart")
	}
	return nil
}

// setRules turns the flags into nc's table of what ends a conversation.
func (o *options) setRules() {
	r, listener, quits := &o.Rules, o.Mode == netcat.Listen, o.Quit != stream.Never
	if o.given("w") {
		if !o.given("G") {
			o.ConnectLimit = cmp.Or(o.wait, time.Second) // with no time at all, only loopback could answer
		}
		if !o.given("idle-timeout") {
			r.Idle = o.wait
		}
	}
	r.Datagrams, r.NoInput, r.Discard = o.Socket.Datagrams, o.given("d"), o.given("send-only")
	r.AwaitInput = r.Datagrams && !listener && r.Idle == 0

	oneWay := r.Discard || o.Program != nil // the input's end is the end
	r.HalfClose = oneWay || (o.given("N") || quits || o.given("until-close")) && !o.given("no-shutdown")
	r.EndWithInput = oneWay || quits && (listener || r.Datagrams)
	r.Settle = oneWay && !r.Datagrams && !o.Unix
	r.EndWithPeer = !oneWay && (listener || o.given("until-close"))
}
