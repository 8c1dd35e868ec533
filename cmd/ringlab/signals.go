//go:build linux

package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"ringcat/internal/common/cli"
)

// untilSignal runs work with a context that HUP, INT or TERM ends. After one of
// those, the status is a shell's for that signal.
func untilSignal(work func(ctx context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	var signalStatus int
	go func() {
		signalStatus = 128 + int((<-signals).(syscall.Signal))
		cancel()
		time.Sleep(10 * time.Second) // the work may be stuck in a write
		os.Exit(signalStatus)
	}()
	err := work(ctx)
	if ctx.Err() != nil {
		return cli.Exit{Status: signalStatus}
	}
	return err
}
