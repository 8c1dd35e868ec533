package local

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"ringcat/internal/common/cli"
	"ringcat/internal/common/command"
)

// A node is one running copy of the script.
type node struct {
	process *exec.Cmd
	// show copies the rest of its output, once it has ended.
	show func() error
}

func (t *Trial) start(ctx context.Context, name string, index int) (*node, error) {
	c := t.Config
	c.SelfName = name
	c.Program = name
	dir := filepath.Join(c.Trial, fmt.Sprint("node", index))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if err := c.Save(dir, nil); err != nil {
		return nil, err
	}

	// Ctrl-C is for the trial, which passes it on as one TERM.
	const deafToCtrlC = `trap '' INT; exec sh "$@"`
	args := append([]string{"-c", deafToCtrlC, "sh", t.Script, "--run", dir, "--"}, t.Command...)
	n := &node{process: exec.CommandContext(ctx, "sh", args...)}
	n.process.Cancel = func() error { return n.process.Process.Signal(syscall.SIGTERM) }
	n.process.SysProcAttr = endWithParent()
	n.process.Stderr = t.Stderr

	output, err := t.collect(n, name, dir+".out")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	n.process.Stdout = output
	return n, n.process.Start()
}

// collect makes a node's stdout. It waits in a file for its turn, unless the
// command is kept running and so may never end.
func (t *Trial) collect(n *node, name, file string) (*os.File, error) {
	if t.Config.Failover {
		from, to, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		done := make(chan error, 1)
		go func() { done <- t.label(name, from) }()
		n.show = func() error { return <-done }
		return to, nil
	}
	n.show = func() error {
		from, err := os.Open(file)
		if err != nil {
			return err
		}
		return t.label(name, from)
	}
	return os.Create(file)
}

// label copies lines to stdout, each behind the node's name.
func (t *Trial) label(name string, from io.ReadCloser) error {
	defer from.Close()
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadString('\n')
		if line != "" {
			if _, err := fmt.Fprintf(t.Stdout, "%s: %s\n", name, strings.TrimSuffix(line, "\n")); err != nil {
				return errors.New("cannot write to stdout")
			}
		}
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// finish waits for the node, and gives its status as a shell would.
func (n *node) finish() error {
	err := n.process.Wait()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		err = cli.Exit{Status: command.Status(ended.Sys().(syscall.WaitStatus))}
	}
	return cmp.Or(n.show(), err)
}
