// Two settings that spare every start the reading of cgroup files:
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Ringcat is a netcat that scripts can depend on.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/term"

	"ringcat/internal/common/arg"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

const statusDeadline = 124 // as timeout(1)

func main() { os.Exit(run(filepath.Base(os.Args[0]), os.Args[1:])) }

func run(name string, args []string) int {
	o := newOptions(name)
	err := o.parse(args)
	switch {
	case err != nil:
	case o.given("h"):
		fmt.Fprint(os.Stderr, help(name))
	case o.given("help"):
		_, err = fmt.Print(help(name))
	case o.given("version"):
		_, err = fmt.Println("ringcat", arg.Version)
	default:
		if err = o.check(); err == nil {
			err = o.start()
		}
	}
	if err == nil {
		return 0
	}
	if !errors.Is(err, netcat.ErrQuiet) {
		o.Note("%v", err)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprint(os.Stderr, synopsis(name))
	}
	return 1
}

// start opens the files that the options name, and runs the command.
func (o *options) start() error {
	if o.Program == nil {
		signal.Ignore(syscall.SIGPIPE)
	} else {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a program would inherit Ignore
	}
	finish := func() {}
	if o.given("progress") {
		o.Rules.Meter = &stream.Meter{Out: os.Stderr, InPlace: term.IsTerminal(syscall.Stderr)}
		finish = o.Rules.Meter.Stop
	}
	defer finish()
	if o.deadline > 0 {
		time.AfterFunc(o.deadline, func() {
			o.Halt()
			finish()
			if o.Verbose {
				o.Note("the deadline of %v s has passed", arg.Seconds(o.deadline))
			}
			os.Exit(statusDeadline)
		})
	}
	// The lists are read even under --allow-any: a FIFO's writer waits for that.
	allow := new(sock.Allow)
	for _, add := range o.allowed {
		if err := add(allow); err != nil {
			return err
		}
	}
	if len(o.allowed) > 0 && !o.given("allow-any") {
		o.Allow = allow
	}
	if o.given("key") || o.given("job") {
		if o.Mode != netcat.Send && o.Mode != netcat.Lines && o.Mode != netcat.Route {
			return errors.New("--key and --job need --send, --lines or --route")
		}
		var secret []byte
		var err error
		if o.given("key") {
			if secret, err = secure.ReadSecret(o.keyFile); err != nil {
				return err
			}
		}
		if o.Key, err = secure.NewKey(secret, o.job); err != nil {
			return err
		}
	}
	if o.given("output") {
		record, err := os.Create(o.record)
		if err != nil {
			return err
		}
		defer record.Close()
		o.Rules.Record = record
	}
	return o.Run()
}
