// Ringcat is a netcat that scripts can depend on.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/arg"
	"ringcat/internal/lines"
	"ringcat/internal/sock"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		note("%v", err)
		os.Exit(1)
	}
}

func note(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "ringcat: "+format+"\n", args...)
}

func run(args []string) error {
	var retry, deadline arg.Seconds
	wait := arg.Seconds(lines.DefaultWait)
	f := pflag.NewFlagSet("ringcat", pflag.ContinueOnError)
	f.BoolP("listen", "l", false, "")
	keep := f.BoolP("keep-open", "k", false, "")
	collect, send, route := f.Bool("lines", false, ""), f.Bool("send", false, ""), f.Bool("route", false, "")
	f.VarP(&wait, "wait", "w", "")
	f.Var(&retry, "retry", "")
	f.Var(&deadline, "deadline", "")
	ready := f.Int("ready-fd", -1, "")
	var allow sock.Allow
	f.Func("allow", "", allow.Add)
	f.Func("allow-file", "", allow.AddFile)
	allowAny := f.Bool("allow-any", false, "")
	if err := f.Parse(args); err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE)
	if deadline > 0 {
		time.AfterFunc(time.Duration(deadline), func() { os.Exit(124) })
	}
	sender := lines.Sender{Wait: time.Duration(wait), Dial: func(t lines.Target) (*net.TCPConn, error) {
		dialer := net.Dialer{Timeout: time.Duration(wait), KeepAlive: -1}
		conn, err := dialer.Dial("tcp", net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))))
		if err != nil {
			return nil, err
		}
		return conn.(*net.TCPConn), nil
	}}
	operands := f.Args()
	if *send {
		var targets []lines.Target
		for ; len(operands) >= 2; operands = operands[2:] {
			port, err := arg.Port(operands[1])
			if err != nil {
				return err
			}
			targets = append(targets, lines.Target{Host: operands[0], Port: port})
		}
		if len(operands) > 0 || len(targets) == 0 {
			return errors.New("--send takes pairs of HOST PORT")
		}
		return sender.Send(os.Stdin, targets, time.Duration(retry))
	}
	if !*collect && !*route || len(operands) == 0 {
		return errors.New("want --send, -l --lines PORT or -l --route PORT")
	}
	host, port := "", operands[len(operands)-1]
	if len(operands) > 1 {
		host = operands[0]
	}
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	socket, err := config.Listen(context.Background(), "tcp", net.JoinHostPort(host, port))
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("cannot listen on port %s: Address already in use", port)
	} else if err != nil {
		return err
	}
	if *ready >= 0 {
		out := os.NewFile(uintptr(*ready), "--ready-fd")
		fmt.Fprintln(out, socket.Addr())
		out.Close()
	}
	open := *allowAny || !f.Changed("allow") && !f.Changed("allow-file")
	l := &lines.Listener{Socket: socket.(*net.TCPListener), Note: note, Admit: func(a net.Addr) bool {
		caller := a.(*net.TCPAddr).AddrPort().Addr().Unmap()
		if open || allow.Has(caller) {
			return true
		}
		note("refused a caller from %s, which is not an allowed host (--allow-any hears everyone)", caller)
		return false
	}}
	if *route {
		return l.Route(sender, os.Stdin, os.Stdout)
	}
	return l.Collect(os.Stdout, *keep)
}
