package config

import (
	"fmt"
	"hash/fnv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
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
func (c *Config) Identity(r *cluster.Ring) string {
	// The digest tells apart files that differ by accident. It keeps no secret.
	// Addresses are left out, since two hosts may reach a third by different ones.
	digest := fnv.New64a()
	for _, node := range r.Nodes {
		fmt.Fprintln(digest, node.Name, node.Priority)
	}
	algorithm := c.Algorithm.Name
	if c.Failover {
		algorithm = "failover"
	}
	identity := fmt.Sprintf("%s nodes=%016x elect=%s algorithm=%s snapshot=%s quorum=%d",
		c.Job, digest.Sum64(), c.Order, algorithm, c.Mode.Name, r.Quorum)
	return strings.TrimSpace(identity)
}

// ExplainRefusal puts in a user's words why ringcat would not talk to a peer.
// It reports whether the reason is one of those that mark an outsider.
func ExplainRefusal(reason, identity string) (why string, isOutsider bool) {
	switch reason {
	case "wrong key":
		return "it does not have the same --key", true
	case "no key":
		return "it runs without this node's --key or --job", true
	}
	theirs, found := strings.CutPrefix(reason, "other job")
	if !found {
		return text.Printable(reason), false
	}
	theirJob, theirSettings := splitIdentity(theirs)
	ourJob, ourSettings := splitIdentity(identity)
	if theirJob != ourJob || len(theirSettings) != len(ourSettings) {
		return fmt.Sprintf("its --job is %s, and this node's is %s", text.Excerpt(theirJob), text.Excerpt(ourJob)), true
	}
	var differences []string
	for i, ours := range ourSettings {
		switch {
		case theirSettings[i] == ours:
		case strings.HasPrefix(ours, "nodes="):
			differences = append(differences, "other nodes, or another order or priority of them")
		default:
			differences = append(differences, fmt.Sprintf("%s where this node has %s", text.Printable(theirSettings[i]), ours))
		}
	}
	return "it has " + strings.Join(differences, ", and "), true
}

func splitIdentity(identity string) (job string, settings []string) {
	start := strings.LastIndex(identity, "nodes=")
	if start < 0 {
		return strings.TrimSpace(identity), nil
	}
	return strings.TrimSpace(identity[:start]), strings.Fields(identity[start:])
}
