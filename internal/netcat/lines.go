package netcat

import (
	"cmp"
	"net"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/lines"
	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

func (c *Command) sender() *lines.Sender {
	wait := cmp.Or(c.ConnectLimit, lines.DefaultWait)
	dialer := &sock.Dialer{Options: &c.Socket, Limit: wait, CallFrom: c.CallFrom}
	if c.CallFrom != "" {
		dialer.Prepare(c.CallFrom)
	}
	return &lines.Sender{Dialer: dialer, Key: c.Key, Wait: wait, Strict: c.Rules.Strict}
}

// collect serves --lines and --route.
func (c *Command) collect() error {
	if (c.Key != nil || c.Rules.Strict) && stream.WasClosed(unix.Stdout) {
		return stream.ErrOutputClosed
	}
	socket, local, err := c.bind()
	if err != nil {
		return err
	}
	output := lines.NewOutput(os.Stdout)
	c.output.Store(output)
	if c.Key != nil {
		c.haltOnSignals()
	}
	if err := c.ready(local); err != nil {
		return err
	}
	listener := &lines.Listener{
		Socket: socket.(net.Listener), Output: output, MaxCallers: c.MaxCallers,
		Key: c.Key, Strict: c.Rules.Strict, Admit: c.admitAndReport, Note: c.Note,
		Confirm: c.Confirm, Questions: c.Questions, Reuse: c.Reuse,
	}
	if c.Mode == Route {
		return listener.Route(c.sender(), os.Stdin)
	}
	return listener.Collect(c.Keep)
}

// admitAndReport is admit, which also reports the caller under -v.
func (c *Command) admitAndReport(caller net.Addr) bool {
	if !c.admit(caller) {
		return false
	}
	c.reportEvent("Connection received on", caller)
	return true
}

// Halt prepares for an early exit: a line that has been written gets its receipt.
func (c *Command) Halt() {
	if output := c.output.Load(); output != nil {
		output.Halt()
	}
}

// haltOnSignals delays death by a signal for Halt. A plain receipt needs no such
// care, because the kernel's own close gives it.
func (c *Command) haltOnSignals() {
	caught := make(chan os.Signal, 1)
	for _, s := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGTERM} {
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	go func() {
		s := <-caught
		c.Halt()
		signal.Reset(s)
		_ = unix.Kill(os.Getpid(), s.(unix.Signal))
	}()
}
