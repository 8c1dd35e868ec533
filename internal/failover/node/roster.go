package node

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	pb "go.etcd.io/raft/v3/raftpb"
)

// MaxNodes is the largest cluster.
const MaxNodes = 31

// A Member is a node, as a line of the nodes file describes it.
type Member struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"` // only the host looks into it
	Witness bool   `json:"witness,omitempty"` // it votes, and never runs the command
}

// An ID is a member's number in Raft, from 1. None is ever given twice, so a node
// that returns without its state is a new voter, and cannot repeat an old vote.
type ID = uint64

// A Seat is a member's place in the roster.
type Seat struct {
	Member
	ID     ID     `json:"id"`
	Serial uint64 `json:"serial,omitempty"` // of its state file, or 0 if that is unknown
}

// A Roster lists the members. It is never modified: a change makes the next version.
type Roster struct {
	Version uint64 `json:"version"`
	Seats   []Seat `json:"seats"` // the best first
	LastID  ID     `json:"last_id"`

	// Added or Removed is the voter by which it differs from the version before.
	Added   ID `json:"added,omitempty"`
	Removed ID `json:"removed,omitempty"`
}

// firstRoster numbers the founders by their sorted names, on which they all agree.
func firstRoster(founders []Member) *Roster {
	names := sortedNames(founders)
	roster := &Roster{LastID: ID(len(founders))}
	for _, founder := range founders {
		roster.Seats = append(roster.Seats, Seat{Member: founder, ID: ID(slices.Index(names, founder.Name) + 1)})
	}
	return roster
}

// seat is the seat that has a name. Its ID is 0 if there is none.
func (r *Roster) seat(name string) Seat {
	for _, seat := range r.Seats {
		if seat.Name == name {
			return seat
		}
	}
	return Seat{}
}

func (r *Roster) members() []Member {
	var members []Member
	for _, seat := range r.Seats {
		members = append(members, seat.Member)
	}
	return members
}

func (r *Roster) confState() *pb.ConfState {
	voters := &pb.ConfState{AutoLeave: new(false)}
	for _, seat := range r.Seats {
		voters.Voters = append(voters.Voters, seat.ID)
	}
	return voters
}

// confChange is Raft's form of the step that led to this roster.
func (r *Roster) confChange() *pb.ConfChange {
	switch {
	case r.Added != 0:
		return &pb.ConfChange{Type: pb.ConfChangeAddNode.Enum(), NodeId: new(r.Added)}
	case r.Removed != 0:
		return &pb.ConfChange{Type: pb.ConfChangeRemoveNode.Enum(), NodeId: new(r.Removed)}
	default:
		return &pb.ConfChange{Type: pb.ConfChangeUpdateNode.Enum()}
	}
}

func namesOf(members []Member) []string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name
	}
	return names
}

func sortedNames(members []Member) []string { return slices.Sorted(slices.Values(namesOf(members))) }

func memberNamed(members []Member, name string) (Member, bool) {
	place := slices.IndexFunc(members, func(m Member) bool { return m.Name == name })
	if place < 0 {
		return Member{}, false
	}
	return members[place], true
}

// digest tells apart lists of names that differ by accident. It fits in the 53
// bits that every JSON reader keeps.
func digest(names []string) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, strings.Join(names, " "))
	return hash.Sum64() >> 11
}

// Members lists the members as this node knows them, the best first.
func (n *Node) Members() []Member {
	members := make([]Member, len(n.members))
	for i, p := range n.members {
		members[i] = p.Member
	}
	return members
}

// readNodes joins the nodes file to the saved roster. The file cannot change who
// the members are, but it may give them new addresses and, if it names them all, a new order.
func (n *Node) readNodes() {
	s := n.state
	roster := s.Applied.Roster
	sameNames := slices.Equal(sortedNames(n.Nodes), sortedNames(roster.members()))
	members := n.Nodes
	switch {
	case s.ID == 0:
		n.note(NotAMember, n.Self, "")
	case s.isFounder() && s.RaftTerm == 0 && !sameNames:
		s.found(n.Self, n.Nodes) // nothing has happened yet that could depend on the old names
		n.mustSave()
	case sameNames && roster.Version == 0:
		s.Applied.Roster = firstRoster(n.Nodes)
	case !sameNames && len(roster.Seats) > 0:
		members = roster.members()
		n.note(NodesDiffer, n.Self, strings.Join(namesOf(members), " "))
	}
	n.setMembers(members)
	for _, listed := range n.Nodes {
		if p := n.find(listed.Name); p != nil {
			p.Address = listed.Address
		}
	}
	own, _ := memberNamed(n.Nodes, n.Self)
	n.self.hasNoCommand = own.Witness
}

// setMembers makes the lists of peers follow a list of members.
func (n *Node) setMembers(members []Member) {
	n.members = nil
	n.others = nil
	for _, member := range members {
		p := n.meet(member.Name)
		p.Member = member
		n.members = append(n.members, p)
		if p != n.self {
			n.others = append(n.others, p)
			p.id = max(p.id, n.state.Applied.Roster.seat(p.Name).ID)
		}
	}
	n.ranking = digest(namesOf(members))
}

// adoptRoster acts on the roster that has been applied in place of an old one.
func (n *Node) adoptRoster(old *Roster) {
	roster := n.state.Applied.Roster
	justAdmitted := len(old.Seats) == 0
	if roster.Version == old.Version && !justAdmitted {
		return
	}
	members := roster.members()
	for i, member := range members {
		// Hosts may reach a member by different addresses, so each keeps its own until that is changed.
		p := n.find(member.Name)
		unchanged := justAdmitted || old.seat(member.Name).Address == member.Address
		if p != nil && p.Address != "" && unchanged {
			members[i].Address = p.Address
		}
	}
	n.setMembers(members)
	for _, p := range n.others {
		if roster.seat(p.Name).ID != old.seat(p.Name).ID {
			p.seatedAt = n.now
		}
	}
	if justAdmitted {
		n.note(MemberAdded, n.Self, "")
		return
	}
	n.noteDifferences(old, roster)
	if roster.seat(n.Self).ID != n.state.ID {
		n.learnOfRemoval()
	}
}

func (n *Node) noteDifferences(old, roster *Roster) {
	for _, seat := range old.Seats {
		if roster.seat(seat.Name).ID == seat.ID {
			continue
		}
		n.note(MemberRemoved, seat.Name, "")
		if p := n.find(seat.Name); p != nil && p != n.self {
			p.news = unsent // Raft tells it nothing more
			p.absent = false
		}
	}
	for _, seat := range roster.Seats {
		if old.seat(seat.Name).ID != seat.ID {
			n.note(MemberAdded, seat.Name, "")
		}
	}
	if roster.Added == 0 && roster.Removed == 0 {
		n.note(MembersUpdated, "", strings.Join(namesOf(roster.members()), " "))
	}
}

// isSeated reports whether the roster that this node has applied includes it.
func (n *Node) isSeated() bool {
	return n.state.ID != 0 && n.state.Applied.Roster.seat(n.Self).ID == n.state.ID
}

func majorityOf(size int) int { return size/2 + 1 }
