package node

import "fmt"

// An Event is something that a person may want to know. Each is reported once.
type Event struct {
	Kind   EventKind
	Peer   string
	Detail string
}

// An EventKind says what has happened.
type EventKind int

// The kinds of event. String says what each means.
const (
	PeerLost EventKind = iota
	PeerLeft
	PeerReturned
	PeerWaits
	Mismatch
	NotAMember
	NodesDiffer
	MemberAdded
	MemberRemoved
	MembersUpdated
	AlreadyRan
)

const applyHint = "hint: on a host that is a member, list it in nodes and type: ringlead apply"

func (e Event) String() string {
	switch e.Kind {
	case PeerLost:
		return "lost touch with " + e.Peer
	case PeerLeft:
		return e.Peer + " has left"
	case PeerReturned:
		return e.Peer + " is back"
	case PeerWaits:
		return fmt.Sprintf("%s is new or has lost its state, and waits to be admitted\n%s", e.Peer, applyHint)
	case NotAMember:
		return fmt.Sprintf("the cluster exists already, and %s is new to it or has lost its state, so it waits to be admitted\n%s", e.Peer, applyHint)
	case NodesDiffer:
		return fmt.Sprintf("the nodes file differs from the members, who remain %s\nhint: to change them, type: ringlead apply", e.Detail)
	case MemberAdded:
		return "added " + e.Peer + " to the members"
	case MemberRemoved:
		return "removed " + e.Peer + " from the members"
	case MembersUpdated:
		return "updated the ranks, roles and addresses of " + e.Detail
	case AlreadyRan:
		return fmt.Sprintf("this run has already taken place, on %s, and ended at %s", e.Peer, e.Detail)
	default:
		return fmt.Sprintf("%s does not match this node: %s", e.Peer, e.Detail)
	}
}

func (n *Node) note(kind EventKind, peer, detail string) {
	n.host.Note(Event{Kind: kind, Peer: peer, Detail: detail})
}
