package main

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/lines"
)

var errMissingPort = errors.New("missing port number")

// readOperands fills in the host and the ports, as the mode wants them.
func (o *options) readOperands() error {
	operands := o.flags.Args()
	switch {
	case o.Unix:
		return o.pathOperand(operands)
	case o.listens > 0:
		return o.listenerOperands(operands)
	case o.Mode == netcat.Send:
		return o.sendOperands(operands)
	}
	return o.clientOperands(operands)
}

// misusesUnixSource reports whether -s is anything but a listener's only path,
// or a datagram client's own.
func (o *options) misusesUnixSource() bool {
	if !o.Unix || !o.given("s") {
		return false
	}
	if o.listens > 0 {
		return o.flags.NArg() > 0
	}
	return !o.Socket.Datagrams || o.flags.NArg() == 0
}

// pathOperand takes the path from an operand or, for a listener, from -s.
func (o *options) pathOperand(operands []string) error {
	isListener := o.listens > 0
	if o.given("s") && isListener {
		operands = []string{o.Socket.Source}
	}
	switch {
	case len(operands) == 0 && isListener:
		return errors.New("missing socket pathname")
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
		operands = append([]string{o.Socket.Source}, operands...)
		o.Socket.Source = ""
	}
	switch {
	case len(operands) == 0, len(operands) == 1 && o.given("s"):
		return errMissingPort
	case len(operands) > 2:
		return usagef("a listener takes one address and one port, not %s", text.Excerpt(strings.Join(operands, " ")))
	case len(operands) == 2:
		o.Host = operands[0]
	}
	service := operands[len(operands)-1]
	port, err := o.Socket.Port(service)
	if err != nil && !arg.Digits(service) && o.Mode == netcat.Listen {
		return errors.New("getaddrinfo: Servname not supported for ai_socktype")
	}
	o.Ports = []uint16{port}
	return err
}

func (o *options) clientOperands(operands []string) error {
	if len(operands) == 0 {
		return usageError{netcat.ErrQuiet}
	}
	if len(operands) == 1 {
		return errMissingPort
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
	for pair := range slices.Chunk(operands, 2) {
		port, err := arg.Port(pair[1])
		if err != nil {
			return err
		}
		o.Targets = append(o.Targets, lines.Target{Host: pair[0], Port: port})
	}
	return o.sourcePort()
}

func (o *options) sourcePort() (err error) {
	if o.given("p") {
		o.Socket.SourcePort, err = o.Socket.Port(o.port)
	}
	return err
}
