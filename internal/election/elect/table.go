package elect

import (
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/election/ring"
)

// Algorithms is every algorithm. The first is the default.
var Algorithms = []*Algorithm{
	{Protocol{"ring", nil, []*Kind{KindE, KindC}}, OneWay, newCollector},
	{Protocol{"bully", nil, []*Kind{bullyElection, bullyOK, bullyClaim, bullyVote, bullyCoordinator}}, Mesh, newBully},
	{Protocol{"all-the-way", nil, []*Kind{allElection}}, OneWay, newAllTheWay},
	{Protocol{"as-far", []string{"lcr", "chang-roberts"}, []*Kind{asFarElection, notify}}, OneWay, newAsFar},
	{Protocol{"controlled-distance", []string{"hs"}, []*Kind{Forth, back, notify}}, TwoWay, newControlled},
}

// Modes is every snapshot mode. The first is the default.
var Modes = []*Mode{
	{Protocol{"announce", nil, nil}, newOnAnnounce},
	{Protocol{"coordinator", nil, []*Kind{saveOrder}}, newOnOrder},
	{Protocol{"chandy-lamport", nil, []*Kind{Marker}}, newChandyLamport},
}

// A Protocol is a name and the messages that go by it.
type Protocol struct {
	Name    string
	Aliases []string
	Kinds   []*Kind
}

func (p *Protocol) protocol() *Protocol { return p }

// An Algorithm makes the machines of an election.
type Algorithm struct {
	Protocol
	Links Links
	New   func(env *Env, self ring.ID) Machine
}

// A Mode wraps any machine and decides when its state is saved.
type Mode struct {
	Protocol
	Wrap func(m Machine, links Links, env *Env, self ring.ID) Machine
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
func (l Links) channels(c *ring.Circle, absent *ring.List, self ring.ID) (in, out []ring.ID) {
	nearest := func(way Way) ring.ID {
		id := way.from(c, self)
		for absent.Has(id) {
			id = way.from(c, id)
		}
		return id
	}
	switch l {
	case OneWay:
		return []ring.ID{nearest(Backward)}, []ring.ID{nearest(Forward)}
	case TwoWay:
		out = slices.Compact([]ring.ID{nearest(Backward), nearest(Forward)})
	default:
		out = c.Where(func(id ring.ID) bool { return id != self && !absent.Has(id) })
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
		if p := r.protocol(); p.Name == name || slices.Contains(p.Aliases, name) {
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
