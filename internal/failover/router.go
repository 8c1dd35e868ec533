package failover

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"ringcat/internal/common/route"
)

// A router is a ringcat -l --route of this program's own. An order's tag is a node's name.
type router struct {
	*route.Client[string]
	// listens gets true once it does, or false if it has ended first.
	listens <-chan bool

	process *exec.Cmd
}

// startRouter starts ringcat, which ends by itself if this program is killed.
func startRouter(args []string, stderr io.Writer) (*router, error) {
	program, err := findRingcat()
	if err != nil {
		return nil, err
	}
	ready, readyOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer readyOut.Close()
	process := exec.Command(program, append([]string{"--questions", "--reuse", "--ready-fd", "3"}, args...)...)
	process.Stderr = stderr
	process.ExtraFiles = []*os.File{readyOut}
	// Ctrl-C must not reach it, since the node has yet to hand over.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.WaitDelay = time.Second
	orders, ordersErr := process.StdinPipe()
	reports, reportsErr := process.StdoutPipe()
	if err := errors.Join(ordersErr, reportsErr, process.Start()); err != nil {
		ready.Close()
		return nil, fmt.Errorf("cannot start ringcat: %w", err)
	}

	listens := make(chan bool, 1)
	go func() {
		defer ready.Close()
		_, err := bufio.NewReader(ready).ReadString('\n')
		listens <- err == nil
	}()
	return &router{Client: route.NewClient[string](reports, orders), listens: listens, process: process}, nil
}

// findRingcat prefers the one that was built or installed with this program.
func findRingcat() (string, error) {
	self, _ := os.Executable() // without it, PATH has to do
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), "ringcat")); err == nil {
		return beside, nil
	}
	program, err := exec.LookPath("ringcat")
	if err != nil {
		return "", errors.New("ringcat is neither beside ringlead nor on PATH")
	}
	return program, nil
}

// stop ends ringcat, and returns once its port is free.
func (r *router) stop() {
	_ = r.process.Process.Kill() // it may have ended
	r.await()
}

// await waits for ringcat to end, and reports whether a signal ended it.
func (r *router) await() (signalled bool) {
	r.Close(0)
	for range r.Events {
		continue
	}
	_ = r.process.Wait() // its state says more
	return !r.process.ProcessState.Exited()
}
