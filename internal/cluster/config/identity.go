package config

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/route"
	"ringcat/internal/common/text"
)

// Identity is the job's name, followed by a NAME=VALUE word for each setting on
// which the nodes of an election must agree. They give it to ringcat as their --job.
func (c *Config) Identity(r *cluster.Ring) string {
	// The digest tells apart files that differ by accident. It keeps no secret.
	// Addresses are left out, since two hosts may reach a third by different ones.
	digest := fnv.New64a()
	for _, node := range r.Nodes {
		fmt.Fprintln(digest, node.Name, node.Priority)
	}
	identity := fmt.Sprintf("%s nodes=%016x elect=%s algorithm=%s snapshot=%s quorum=%d",
		c.Job, digest.Sum64(), c.Order, c.Algorithm.Name, c.Mode.Name, r.Quorum)
	if c.CoordinatorOnly && c.AnyCommand {
		identity += " command=any"
	} else if c.CoordinatorOnly {
		identity += " command=" + c.CommandDigest
	}
	return strings.TrimSpace(identity)
}

// comparesIdentity reports whether nodes introduce themselves before they talk.
// Only those that have nothing to disagree on speak the assignment's plain wire.
func (c *Config) comparesIdentity(r *cluster.Ring) bool {
	hasPriority := slices.ContainsFunc(r.Nodes, func(n cluster.Node) bool { return n.Priority != 0 })
	ranksOtherwise := hasPriority || c.Order != cluster.Highest
	return c.KeyFile != "" || c.Job != "" || ranksOtherwise || c.CoordinatorOnly && !c.AnyCommand
}

// Explain puts in a user's words why ringcat would not talk to a peer, and
// what to do about it. The identity and the key file are this node's.
func Explain(failure route.Failure, identity, keyFile string) string {
	const sameOptions = "\nhint: type the same line on every host, with the same nodes file"
	switch failure.Cause {
	case route.WrongKey:
		return fmt.Sprintf("it has another key\nhint: copy %s from one host to all the others, as with scp -p; "+
			"if they have it already, another user's job is on this port", keyFile)
	case route.NoKey:
		if keyFile != "" {
			return "it has no key: it runs without a command or --key, or with --no-key" + sameOptions
		}
		return "it speaks the plain wire: it lacks this node's --job, command, priorities or --elect" + sameOptions
	case route.KeyWanted:
		return "it has a key or settings to compare, which this node lacks: a command, --key, --job, a priority or --elect" + sameOptions
	case route.NotAllowed:
		return "it hears only the hosts in its nodes file, and this call came from another address\nhint: give every host --allow-any, or a key"
	case route.OtherJob:
		return explainDifference(failure.Detail, identity)
	default:
		return text.Printable(failure.Error())
	}
}

func explainDifference(theirIdentity, ourIdentity string) string {
	theirJob, theirs := splitIdentity(theirIdentity)
	ourJob, ours := splitIdentity(ourIdentity)
	switch {
	case (theirs == nil) != (ours == nil):
		return "only one of the two is an election, and the other has --failover or is no node\nhint: two jobs that run at once need a --port each"
	case theirJob != ourJob:
		return fmt.Sprintf("its --job is %s, and this node's is %s\nhint: two jobs that run at once need a --port each",
			text.Excerpt(theirJob), text.Excerpt(ourJob))
	case theirs["command"] != ours["command"] && (theirs["command"] == "" || ours["command"] == ""):
		return "only one of the two has --coordinator-only\nhint: type the same line on every host"
	case theirs["command"] != ours["command"]:
		return "it has another command\nhint: two jobs that run at once need a --port each; " +
			"if the commands are meant to differ, give every host --any-command"
	}
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		switch {
		case theirs[name] == ours[name]:
		case name == "quorum" && theirs["nodes"] != ours["nodes"]: // it follows from them
		case name == "nodes":
			differences = append(differences, "other nodes, or another order or priority of them")
		default:
			differences = append(differences, fmt.Sprintf("%s=%s where this node has %s=%s", name, text.Printable(theirs[name]), name, ours[name]))
		}
	}
	return "it has " + cmp.Or(strings.Join(differences, ", and "), "other settings") +
		"\nhint: type the same line on every host, with the same nodes file"
}

// The settings of an election begin with this word. A job's name may hold anything.
const firstSetting = "nodes="

func splitIdentity(identity string) (job string, settings map[string]string) {
	start := strings.LastIndex(identity, firstSetting)
	if start < 0 {
		return strings.TrimSpace(identity), nil
	}
	settings = map[string]string{}
	for word := range strings.FieldsSeq(identity[start:]) {
		name, value, _ := strings.Cut(word, "=")
		settings[name] = value
	}
	return strings.TrimSpace(identity[:start]), settings
}
