// Package fault is the notation in which ringctl sim and ringlab are told what
// goes wrong, and when. What a fault then does is up to each of them.
//
//	--absent NAME,...
//	--late, --crash, --restart NAME@TIME,...
//	--hang NAME@FROM[-TO],...
//	--partition NAME,...[/NAME,...][@FROM[-TO]]
//	--delay TIME[-TIME]
//	--loss, --duplicate CHANCE
package fault

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// An Index is the place of a node among all the nodes, from 0.
type Index interface{ ~int | ~int32 }

// Nodes are what the names in a fault stand for.
type Nodes[N Index] struct {
	Count int
	Find  func(name string) (N, error)
}

// A Moment is a time at a node.
type Moment[N Index] struct {
	Node N
	At   time.Duration
}

// A Period is a stretch of time at a node.
type Period[N Index] struct {
	Node N
	Span
}

// A Partition cuts the links between two sides, both ways.
type Partition[N Index] struct {
	Side, Other []N // a nil Other is all the rest
	Span
}

// ParseList reads items with commas between them.
func ParseList[T any](value string, parse func(item string) (T, error)) ([]T, error) {
	var list []T
	for word := range strings.SplitSeq(value, ",") {
		item, err := parse(strings.TrimSpace(word))
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}

// ParseMoment reads NAME@TIME.
func (n Nodes[N]) ParseMoment(value string) (Moment[N], error) {
	node, when, err := n.cutName(value)
	if err != nil {
		return Moment[N]{}, err
	}
	at, err := ParseTime(when)
	return Moment[N]{node, at}, err
}

// ParsePeriod reads NAME@FROM[-TO].
func (n Nodes[N]) ParsePeriod(value string) (Period[N], error) {
	node, when, err := n.cutName(value)
	if err != nil {
		return Period[N]{}, err
	}
	span, err := parseSpan(when)
	return Period[N]{node, span}, err
}

func (n Nodes[N]) cutName(value string) (node N, when string, err error) {
	name, when, timed := strings.Cut(value, "@")
	if !timed {
		return 0, "", errors.New("say when, as in NAME@2.5")
	}
	node, err = n.Find(strings.TrimSpace(name))
	return node, when, err
}

// ParsePartition reads NAME,...[/NAME,...][@FROM[-TO]].
func (n Nodes[N]) ParsePartition(value string) (p Partition[N], err error) {
	sides, when, timed := strings.Cut(value, "@")
	side, other, hasOther := strings.Cut(sides, "/")
	p.Side, err = ParseList(side, n.Find)
	if err == nil && hasOther {
		p.Other, err = ParseList(other, n.Find)
	}
	if err == nil && timed {
		p.Span, err = parseSpan(when)
	}
	if err != nil {
		return p, err
	}
	others := p.Others(n.Count)
	if len(others) == 0 || slices.ContainsFunc(others, p.onSide) {
		return p, errors.New("it needs two sides with no node in common")
	}
	return p, nil
}

func (p Partition[N]) onSide(node N) bool { return slices.Contains(p.Side, node) }

// Others lists the nodes that Side is cut off from, if there are count nodes in all.
func (p Partition[N]) Others(count int) []N {
	if p.Other != nil {
		return p.Other
	}
	var rest []N
	for node := N(0); int(node) < count; node++ {
		if !p.onSide(node) {
			rest = append(rest, node)
		}
	}
	return rest
}

// Separates reports whether two nodes are on opposite sides.
func (p Partition[N]) Separates(a, b N) bool {
	if p.onSide(b) {
		a, b = b, a
	}
	return p.onSide(a) && !p.onSide(b) && (p.Other == nil || slices.Contains(p.Other, b))
}
