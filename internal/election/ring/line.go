// Package ring holds the rules of the list-collecting ring: what an E or C line
// means, and where it goes next. The verbs and the state machine get these
// rules from here.
package ring

import (
	"errors"
	"fmt"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
)

// Format writes a line in its one form: "E [a, b]".
func Format(r *cluster.Ring, line Line) string {
	return string(line.Letter) + " [" + r.Names(line.ids, ", ") + "]"
}

// ErrMalformed reports text that is no E or C line at all.
var ErrMalformed = errors.New("not an E or C line")

// Parse reads a line as anyone's script may write it. It refuses strangers,
// repeated names and a C without a quorum.
func Parse(r *cluster.Ring, s string) (Line, error) {
	letter, names, err := split(s)
	if err != nil {
		return Line{}, err
	}
	list, err := ParseList(r, names)
	if err == nil && letter == C {
		err = r.CheckQuorum(list.Len())
	}
	return Line{letter, list}, err
}

// ParseList reads distinct names with commas between them.
func ParseList(r *cluster.Ring, names string) (*List, error) {
	list := &List{}
	if names == "" {
		return list, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		id, err := r.Find(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if list.Has(id) {
			return nil, fmt.Errorf("%s is named twice", r.Name(id))
		}
		list = Join(&r.Topology, list, id)
	}
	return list, nil
}

// FromLine is the ring of just the names in a line, for reading one without a
// nodes file.
func FromLine(s string, order cluster.Order) (*cluster.Ring, error) {
	_, names, err := split(s)
	if err != nil {
		return nil, err
	}
	var b cluster.Builder
	for name := range strings.SplitSeq(names, ",") {
		if err := b.Add(strings.TrimSpace(name)); err != nil {
			return nil, err
		}
	}
	return b.Ring(order), nil
}

func split(s string) (Letter, string, error) {
	if len(s) > text.MaxLine {
		return 0, "", text.ErrTooLong
	}
	letter, rest, _ := strings.Cut(s, "[")
	letter = strings.TrimSpace(letter)
	names, closed := strings.CutSuffix(strings.TrimSpace(rest), "]")
	if !closed || letter != string(E) && letter != string(C) {
		return 0, "", ErrMalformed
	}
	return Letter(letter[0]), strings.TrimSpace(names), nil
}
