package config

import (
	"fmt"
	"hash/fnv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

const maxJobName = 200 // bytes

// checkJob refuses an empty --key or --job, which is what an unset shell
// variable gives: it would open the election to anybody without a word.
func (c *Config) checkJob() error {
	switch {
	case c.flags.Changed("key") && c.KeyFile == "":
		return errorf("--key is empty: name a file that ringctl keygen wrote")
	case c.flags.Changed("job") && c.Job == "":
		return errorf("--job is empty: give the job a name")
	case len(c.Job) > maxJobName:
		return errorf("--job %s is longer than the limit of %d bytes", text.Excerpt(c.Job), maxJobName)
	case !utf8.ValidString(c.Job) || strings.ContainsFunc(c.Job, func(r rune) bool { return !unicode.IsPrint(r) }):
		return errorf("--job %s has a character that cannot be printed", text.Excerpt(c.Job))
	}
	return nil
}

// Private reports whether nodes must introduce themselves, by a key or a job.
func (c *Config) Private() bool { return c.KeyFile != "" || c.Job != "" }

// Identity is the job's name, followed by a NAME=VALUE word for each setting
// on which its nodes must agree. They give it to ringcat as their --job.
func (c *Config) Identity(r *ring.Ring) string {
	// The digest tells apart files that differ by accident. It keeps no secret.
	// Addresses are left out, since two hosts may reach a third by different ones.
	digest := fnv.New64a()
	for _, node := range r.Nodes {
		fmt.Fprintln(digest, node.Name, node.Priority)
	}
	settings := fmt.Sprintf("algorithm=%s snapshot=%s", c.Algorithm.Name, c.Mode.Name)
	if c.Failover {
		settings = fmt.Sprintf("lease=%s restart=%t", c.Lease, c.Restart)
	}
	identity := fmt.Sprintf("%s nodes=%016x elect=%s %s quorum=%d", c.Job, digest.Sum64(), c.Order, settings, r.Quorum)
	return strings.TrimSpace(identity)
}
