// Package local is homework4.sh --local: a trial of every node on this machine.
package local

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
)

// A Trial runs the script once for each node.
type Trial struct {
	Config         *config.Config // as read from its run directory
	Script         string
	Command        []string
	Stdout, Stderr io.Writer
}

// Run prints each node's output behind its name, and gives the first failure in
// the order of the file. The end of ctx sends the nodes TERM.
func (t *Trial) Run(ctx context.Context) error {
	r, err := t.Config.Ring()
	if err != nil {
		return err
	}
	release, err := moveToLoopback(r.Nodes)
	if err != nil {
		return err
	}
	defer release()
	if err := t.prepare(r); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var nodes []*node
	var failure error
	for _, each := range r.Nodes {
		n, err := t.start(ctx, each.Name, len(nodes))
		if err != nil {
			failure = err
			stop()
			break
		}
		nodes = append(nodes, n)
	}
	for _, n := range nodes {
		failure = cmp.Or(failure, n.finish())
	}
	return failure
}

// prepare turns the settings of the whole trial into those that its nodes share.
func (t *Trial) prepare(r *cluster.Ring) error {
	c := t.Config
	dir, err := filepath.Abs(c.RunDir)
	if err != nil {
		return err
	}
	c.Local = false
	c.Trial = dir
	c.NodesFile = filepath.Join(dir, config.RingFile)
	c.HostFile = ""
	if err := os.WriteFile(c.NodesFile, []byte(strings.Join(r.Lines(), "\n")+"\n"), 0o600); err != nil {
		return err
	}
	if c.LacksKey() {
		c.KeyFile = filepath.Join(dir, "throwaway-key")
		if err := config.WriteKey(c.KeyFile); err != nil {
			return err
		}
	}
	if unix.Access(".", unix.W_OK) != nil {
		c.SnapshotDir, err = os.MkdirTemp(filepath.Dir(dir), "ringcat-*.snapshots")
	}
	return err
}

// Snapshots is the folder in which the nodes saved.
func (t *Trial) Snapshots() string {
	here, _ := os.Getwd()
	return cmp.Or(t.Config.SnapshotDir, here, ".")
}
