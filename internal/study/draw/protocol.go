package draw

import (
	"slices"
	"strings"
	"unicode"

	"ringcat/internal/study/trace"
)

// The words of docs/wire.md that pictures depend on. Stored traces hold them,
// so they cannot change.
const (
	bully              = "bully"
	allTheWay          = "all-the-way"
	asFar              = "as-far"
	controlledDistance = "controlled-distance"

	defaultSnapshot = "announce"

	kindElection = "ELECTION"
	kindForth    = "FORTH"
	kindBack     = "BACK"
	kindNotify   = "NOTIFY"
	kindMarker   = "MARKER"

	stateAsleep   = "asleep"
	stateDefeated = "defeated"
	stateLeader   = "leader"
	stateFollower = "follower"

	// The lab's words for a program's start and end.
	stateStarts  = "starts"
	stateExit    = "exit "
	stateRunning = "running"
)

// kindsOf lists an algorithm's kinds of message, so that each has the same
// colour in every picture. It gives nil for an unknown algorithm.
func kindsOf(algorithm string) []string {
	switch algorithm {
	case "ring":
		return []string{"E", "C"}
	case bully:
		return []string{kindElection, "OK", "CLAIM", "VOTE", "COORDINATOR"}
	case allTheWay:
		return []string{kindElection}
	case asFar:
		return []string{kindElection, kindNotify}
	case controlledDistance:
		return []string{kindForth, kindBack, kindNotify}
	}
	return nil
}

func (d *Diagram) knowsAlgorithm() bool { return kindsOf(d.header.Algorithm) != nil }

// kindOf finds the word that a message is coloured by, and whether its line has
// the form PROTOCOL KIND from=NAME. Of any other line the kind is the letters that
// it begins with or, in JSON, those after the word "type" or "kind".
func kindOf(e trace.Event) (kind string, hasFields bool) {
	if e.Kind != "" {
		return clip(e.Kind, longestWord), true
	}
	words := strings.FieldsFunc(clip(e.Line, longestLine), func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != '_' })
	if len(words) == 0 {
		return "", false
	}
	isOurs := kindsOf(words[0]) != nil || words[0] == "coordinator" || words[0] == "chandy-lamport"
	key := slices.IndexFunc(words, func(word string) bool { return word == "type" || word == "kind" })
	switch {
	case isOurs && len(words) > 2 && words[2] == "from":
		kind, hasFields = words[1], true
	case e.Line[0] == '{' && key >= 0 && key+1 < len(words):
		kind = words[key+1]
	case strings.HasPrefix(e.Line, words[0]):
		kind = words[0]
	}
	return clip(kind, longestWord), hasFields
}

// field is the value of NAME=VALUE in the message's line, or "".
func (m *message) field(name string) string {
	if m.malformed || !m.hasFields {
		return ""
	}
	_, rest, _ := strings.Cut(m.line, " "+name+"=")
	value, _, _ := strings.Cut(rest, " ")
	return value
}

// direction is 1 for a message that travels towards the next line of the nodes
// file, and -1 for one that says it travels the other way.
func (m *message) direction() int {
	if m.field("going") == "backward" {
		return -1
	}
	return 1
}
