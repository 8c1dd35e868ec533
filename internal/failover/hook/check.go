// Package hook runs the user's lines of sh: --check and --on-change.
package hook

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"ringcat/internal/common/text"
)

// failuresAllowed is how many checks in a row may fail before the command has.
const failuresAllowed = 2

// A Check tells whether a running command is healthy.
type Check struct {
	Line   string
	Env    []string
	Period time.Duration // between the starts of two checks, and so the time that each has
	// Warmup is how long failures do not count, unless a check has passed.
	Warmup time.Duration
}

// Watch checks until the command has failed, and then says how. It gives nil once
// ctx is done. Each failure that counts, but is not yet the last, goes to warn.
func (c Check) Watch(ctx context.Context, warn func(error)) error {
	countsFrom := time.Now().Add(c.Warmup)
	ticker := time.NewTicker(c.Period)
	defer ticker.Stop()
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		err := c.run(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			failures = 0
			countsFrom = time.Now()
		case time.Now().Before(countsFrom):
		case failures == failuresAllowed:
			return err
		default:
			failures++
			warn(err)
		}
	}
}

// run makes one check, and leaves no process of its group.
func (c Check) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.Period)
	defer cancel()
	output := text.FirstBytes{Room: 200}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", c.Line)
	cmd.Env = c.Env
	cmd.Stdout = &output
	cmd.Stderr = &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = c.Period / 10 // a process that it has left may hold its output
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = cmd.Wait() // its state says more
	endGroup(cmd.Process.Pid)
	printed := strings.TrimSpace(string(output.Kept))

	switch {
	case cmd.ProcessState.Success():
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("it took more than %v", c.Period)
	case printed == "":
		return errors.New(cmd.ProcessState.String())
	}
	return fmt.Errorf("%v, after printing %s", cmd.ProcessState, text.Excerpt(printed))
}

// endGroup kills a group, and collects those of it that this process has adopted.
func endGroup(group int) {
	if syscall.Kill(-group, syscall.SIGKILL) != nil {
		return
	}
	go func() { // one that waits on a dead disk may never end
		var err error
		for err == nil || err == syscall.EINTR {
			_, err = syscall.Wait4(-group, nil, 0, nil)
		}
	}()
}
