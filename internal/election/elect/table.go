package elect

import (
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// Ring and Announce are the assignment's algorithm and snapshot mode, and the defaults.
var (
	Ring = &Algorithm{
		Protocol: Protocol{Name: "ring", Kinds: []*Kind{KindE, KindC}, Repairs: []*Kind{repeatRequest, over, ping, pong, won}},
		Links:    OneWay,
		New:      newCollector,
	}
	Announce = &Mode{Protocol: Protocol{Name: "announce"}, Wrap: newOnAnnounce}
)

// Algorithms is every algorithm.
var Algorithms = []*Algorithm{
	Ring,
	{
		Protocol: Protocol{Name: "bully", Kinds: []*Kind{bullyElection, bullyOK, bullyClaim, bullyVote, bullyCoordinator}},
		Links:    Mesh,
		New:      newBully,
	},
	{
		Protocol:       Protocol{Name: "all-the-way", Kinds: []*Kind{allElection}, Repairs: []*Kind{won}},
		Links:          OneWay,
		NeedsEveryNode: true,
		New:            newAllTheWay,
	},
	{
		Protocol:       Protocol{Name: "as-far", Aliases: []string{"lcr", "chang-roberts"}, Kinds: []*Kind{asFarElection, notify}},
		Links:          OneWay,
		NeedsEveryNode: true,
		New:            newAsFar,
	},
	{
		Protocol:       Protocol{Name: "controlled-distance", Aliases: []string{"hs"}, Kinds: []*Kind{Forth, back, notify}},
		Links:          TwoWay,
		NeedsEveryNode: true,
		New:            newControlled,
	},
}

// Modes is every snapshot mode.
var Modes = []*Mode{
	Announce,
	{Protocol: Protocol{Name: "coordinator", Kinds: []*Kind{saveOrder}}, Wrap: newOnOrder},
	{Protocol: Protocol{Name: "chandy-lamport", Kinds: []*Kind{Marker}}, Wrap: newChandyLamport},
}

// IsAssignment reports whether a run is the assignment's: homework4.sh takes
// its steps one by one, and its snapshot has five lines.
func IsAssignment(a *Algorithm, m *Mode) bool { return a == Ring && m == Announce }

// A Protocol is a name and the messages that go by it.
type Protocol struct {
	Name    string
	Aliases []string
	Kinds   []*Kind
	Repairs []*Kind // further kinds, which are there only because of faults
}

func (p *Protocol) protocol() *Protocol { return p }

// An Algorithm makes the machines of an election.
type Algorithm struct {
	Protocol
	Links          Links
	NeedsEveryNode bool // it passes nobody over, so all nodes took part in a decision
	New            func(env *Env, self cluster.ID) Machine
}

// A Mode wraps any machine and decides when its state is saved.
type Mode struct {
	Protocol
	Wrap func(m Machine, links Links, env *Env, self cluster.ID) Machine
}

// Links say which nodes an algorithm's messages travel between.
type Links uint8

// To the successor, to both neighbours, or between any two nodes.
const (
	OneWay Links = iota
	TwoWay
	Mesh
)

// channels gives the nodes that self, which is not absent, hears from and sends to.
func (l Links) channels(c *cluster.Topology, absent *ring.List, self cluster.ID) (in, out []cluster.ID) {
	nearest := func(way Way) cluster.ID {
		id := way.from(c, self)
		for absent.Has(id) {
			id = way.from(c, id)
		}
		return id
	}
	switch l {
	case OneWay:
		return []cluster.ID{nearest(Backward)}, []cluster.ID{nearest(Forward)}
	case TwoWay:
		out = slices.Compact([]cluster.ID{nearest(Backward), nearest(Forward)})
	default:
		out = c.Where(func(id cluster.ID) bool { return id != self && !absent.Has(id) })
	}
	return out, out
}

type row interface {
	comparable
	protocol() *Protocol
}

// Find looks a name or alias up in Algorithms or Modes.
func Find[R row](table []R, name string) (found R, err error) {
	for _, r := range table {
		p := r.protocol()
		if p.Name == name || slices.Contains(p.Aliases, name) {
			return r, nil
		}
	}
	return found, fmt.Errorf("want one of %s", strings.Join(Names(table), ", "))
}

// Names lists the rows of Algorithms or Modes.
func Names[R row](table []R) (names []string) {
	for _, r := range table {
		names = append(names, r.protocol().Name)
	}
	return names
}

// A Choice is a flag value that picks a row of a table.
type Choice[R row] struct {
	Table []R
	Row   *R
}

// Set implements pflag.Value.
func (c Choice[R]) Set(name string) (err error) {
	*c.Row, err = Find(c.Table, name)
	return err
}

// String implements pflag.Value.
func (c Choice[R]) String() string {
	var none R
	if *c.Row == none {
		return ""
	}
	return (*c.Row).protocol().Name
}

// Type implements pflag.Value.
func (c Choice[R]) Type() string { return "name" }
