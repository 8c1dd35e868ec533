package draw

import "strings"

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

// field is the value of NAME=VALUE in the message's line, or "".
func (m *message) field(name string) string {
	if m.malformed {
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
