package live

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"ringcat/internal/cluster/config"
	"ringcat/internal/election/elect"
)

// Serve runs the node that a run directory describes. It leaves the outcome there
// if a command is waiting for it, and otherwise removes the directory.
func Serve(ctx context.Context, cfg *config.Config, note func(string), streams Streams) error {
	r, self, err := cfg.Self()
	if err != nil {
		return err
	}
	ctx, err = untilScriptEnds(ctx, filepath.Join(cfg.RunDir, config.LifelineFile))
	if err != nil {
		return err
	}
	if cfg.SnapshotDir != "" {
		if err := os.Chdir(cfg.SnapshotDir); err != nil {
			return err
		}
	}

	// ringcat's first line says that it listens. If it cannot, it has said why, and
	// this node must do nothing: the port may be that of its twin.
	reports := bufio.NewReader(streams.Reports)
	if _, err := reports.ReadString('\n'); err != nil {
		if isTaken(r.Nodes[self].Port) {
			note("hint: another job or an earlier run has the port; two jobs that run at once need a --port each")
		}
		return context.Canceled
	}
	streams.Reports = reports
	streams.Steps = elect.IsAssignment(cfg.Algorithm, cfg.Mode)
	// The script will start ringctl announce, which says so if the run directory is still missing.
	streams.BeforeInitiating = func() { _ = cfg.Restore() }

	run := &Run{
		Wire:     elect.Wire{Names: r, Algorithm: cfg.Algorithm, Mode: cfg.Mode},
		Env:      cfg.Env(r),
		Self:     self,
		Job:      cfg.Job,
		Identity: cfg.Identity(r),
		KeyFile:  cfg.KeyFile,
		StateDir: cfg.StateDir(),
		Note:     note,
		Verbose:  cfg.Verbose,
		Trace:    cfg.Trace,
	}
	result, err := run.Drive(ctx, streams)
	if err != nil {
		return err
	}
	if cfg.CommandLength == 0 {
		_ = os.RemoveAll(cfg.RunDir) // if it stays, a later run removes it
		return nil
	}
	return cfg.SaveOutcome(config.Outcome(r, self, result.Coordinator, result.Members))
}

// isTaken tells a port that is in use from ringcat's other reasons not to listen.
func isTaken(port uint16) bool {
	listener, err := net.Listen("tcp", fmt.Sprint(":", port))
	if err == nil {
		listener.Close()
	}
	return errors.Is(err, syscall.EADDRINUSE)
}

// untilScriptEnds is cancelled once nobody holds the lifeline open for writing.
func untilScriptEnds(ctx context.Context, lifeline string) (context.Context, error) {
	// Without O_NONBLOCK, this would wait for a script that has gone already.
	descriptor, err := syscall.Open(lifeline, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err == nil {
		err = syscall.SetNonblock(descriptor, false)
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: lifeline, Err: err}
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(uintptr(descriptor), lifeline)) // an error is its end too
		cancel()
	}()
	return ctx, nil
}
