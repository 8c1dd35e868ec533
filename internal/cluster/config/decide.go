package config

import (
	"fmt"
	"hash/fnv"
	"os"

	"ringcat/internal/cluster"
	"ringcat/internal/common/cli"
	"ringcat/internal/election/snapshot"
)

// Decide checks the options of homework4.sh against each other and against this
// host, and settles all that they leave open.
func (c *Config) Decide(command []string) error {
	c.CommandLength = len(command)
	c.CommandDigest = digestOf(command)
	r, err := c.Ring()
	if err != nil {
		return err
	}
	var self cluster.Node // under --local, this host is all of them
	if !c.Local {
		self, err = c.decideSelf()
		if err != nil {
			return err
		}
	}
	if c.Failover {
		err = c.checkFailover(self)
	} else {
		err = c.checkElection(r)
	}
	if err != nil {
		return err
	}
	return c.decideKey()
}

func (c *Config) decideSelf() (cluster.Node, error) {
	if _, err := c.Endpoints(); err != nil {
		return cluster.Node{}, err
	}
	r, self, err := c.Self()
	if c.Failover && IsTooEarly(err) {
		return cluster.Node{}, nil // ringlead waits
	}
	if err != nil {
		return cluster.Node{}, err
	}
	c.SelfName = r.Name(self)
	return r.Nodes[self], snapshot.CanSave(snapshot.Path("", c.SelfName))
}

// decideKey gives a run with a command the default key. A trial makes its own.
func (c *Config) decideKey() error {
	if c.KeyFile != "" {
		if _, err := os.Stat(c.KeyFile); err != nil {
			return cli.Usagef("--key: %w\nhint: ringctl keygen FILE writes a key", err)
		}
		return nil
	}
	if !c.LacksKey() || c.Local {
		return nil
	}
	path, err := DefaultKey()
	if err == nil {
		err = ensureKey(path)
	}
	if err != nil {
		return cli.Usagef("a command needs a key, and the default one cannot be made: %w\n"+
			"hint: name one with --key FILE, or do without with --no-key", err)
	}
	c.KeyFile = path
	return nil
}

// LacksKey reports whether the run needs a key that no option has named.
func (c *Config) LacksKey() bool {
	return c.KeyFile == "" && !c.NoKey && (c.CommandLength > 0 || c.Failover)
}

// digestOf tells apart commands that differ by accident. The words themselves
// may hold a password, so they are neither saved nor sent.
func digestOf(command []string) string {
	if len(command) == 0 {
		return ""
	}
	digest := fnv.New64a()
	for _, word := range command {
		fmt.Fprint(digest, word, "\x00")
	}
	return fmt.Sprintf("%016x", digest.Sum64())
}
