package config

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
)

const maxJobName = 200 // bytes

// checkValues refuses what is wrong for any program.
func (c *Config) checkValues() error {
	for _, pair := range alternatives {
		if c.Differs(pair[0]) && c.Differs(pair[1]) {
			return cli.Usagef("give --%s or --%s, not both", pair[0], pair[1])
		}
	}
	// An unset shell variable gives an empty value, which must not turn an option off without a word.
	for _, option := range []string{"key", "job", "check", "on-change"} {
		if c.flags.Changed(option) && !c.Differs(option) {
			return cli.Usagef("--%s is empty: give it a value, or leave it out", option)
		}
	}
	switch {
	case c.Hop < arg.Seconds(time.Millisecond):
		return cli.Usagef("--hop %s is too short for any delivery: use 0.001 or more", c.Hop)
	case c.Lease < arg.Seconds(time.Second) || c.Lease > arg.Seconds(time.Hour):
		return cli.Usagef("--lease %s is out of range: use 1 to 3600 seconds", c.Lease)
	case len(c.Job) > maxJobName:
		return cli.Usagef("--job %s is longer than the limit of %d bytes", text.Excerpt(c.Job), maxJobName)
	case !utf8.ValidString(c.Job) || strings.ContainsFunc(c.Job, func(r rune) bool { return !unicode.IsPrint(r) }):
		return cli.Usagef("--job %s has a character that cannot be printed", text.Excerpt(c.Job))
	}
	return nil
}

// given says how an option was given, as a flag or as a variable. It is "" if it was not.
func (c *Config) given(option string) string {
	switch {
	case c.flags.Changed(option):
		return "--" + option
	case c.Differs(option):
		return variableOf(option)
	}
	return ""
}

// checkElection refuses what an election that ends has no use for.
func (c *Config) checkElection(r *cluster.Ring) error {
	for _, option := range []string{"lease", "restart", "stop-timeout", "check", "on-change", "every"} {
		if how := c.given(option); how != "" {
			return cli.Usagef("%s needs --failover", how)
		}
	}
	witnesses := r.Where(func(id cluster.ID) bool { return r.Nodes[id].Witness })
	switch {
	case len(witnesses) > 0:
		return cli.Usagef("%s is a witness, which needs --failover", r.Name(witnesses[0]))
	case c.CoordinatorOnly && c.CommandLength == 0:
		return cli.Usagef("--coordinator-only needs a command, after --")
	case c.flags.Changed("any-command") && !c.CoordinatorOnly:
		return cli.Usagef("--any-command needs --coordinator-only or --failover: without them, commands are not compared")
	}
	return nil
}

// checkFailover refuses what goes only with an election that ends.
func (c *Config) checkFailover(self cluster.Node) error {
	mayBeWitness := self.Witness || !c.Local && self.Name == ""
	if c.CommandLength == 0 && !mayBeWitness {
		return cli.Usagef("--failover needs a command, after --")
	}
	for _, refused := range []struct{ option, why string }{
		{"algorithm", "it always elects with Raft"},
		{"snapshot", "a node saves whenever the coordinator changes"},
		{"require-all", "its purpose is to go on without a node"},
		{"wait", "nodes may start at any time"},
		{"trace", "only an election that ends can be drawn"},
		{"coordinator-only", "the command runs only on the coordinator as it is"},
	} {
		if how := c.given(refused.option); how != "" {
			return cli.Usagef("%s does not go with --failover: %s", how, refused.why)
		}
	}
	return nil
}
