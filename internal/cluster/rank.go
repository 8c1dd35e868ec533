package cluster

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"
)

// An Order says which end of the ranking is elected. It is a flag value.
type Order string

// The two orders.
const (
	Highest Order = "highest"
	Lowest  Order = "lowest"
)

// Set implements pflag.Value.
func (o *Order) Set(s string) error {
	if Order(s) != Highest && Order(s) != Lowest {
		return errors.New("want highest or lowest")
	}
	*o = Order(s)
	return nil
}

func (o Order) String() string { return string(o) }

// Type implements pflag.Value.
func (Order) Type() string { return "highest|lowest" }

// Short is a name's first label, or the whole of an address.
func Short(name string) string {
	if _, ok := literal(name); ok {
		return name
	}
	label, _, _ := strings.Cut(name, ".")
	return label
}

// Numbers are the runs of digits in a name's first label, in decimal without
// leading zeros. They stay text because a run may be any length.
func Numbers(name string) []string {
	runs := strings.FieldsFunc(Short(name), func(r rune) bool { return r < '0' || r > '9' })
	for i, run := range runs {
		runs[i] = cmp.Or(strings.TrimLeft(run, "0"), "0")
	}
	return runs
}

// Ranked is a copy of the ring in which the given end of the ranking wins.
func (r *Ring) Ranked(order Order) *Ring {
	ranked := *r
	ranked.Order = order
	ranked.Rank = ranks(r.Nodes, order)
	return &ranked
}

// ranks orders the nodes by priority, and those of equal priority by name. A witness comes last.
func ranks(nodes []Node, order Order) []int32 {
	keys := make([]sortKey, len(nodes))
	for id, node := range nodes {
		address, _ := literal(node.Name)
		keys[id] = sortKey{id, node.Name, address, Numbers(node.Name)}
	}
	direction := 1
	if order == Lowest {
		direction = -1
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		if nodes[a.id].Witness != nodes[b.id].Witness {
			if nodes[a.id].Witness {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(nodes[a.id].Priority, nodes[b.id].Priority), direction*compareNames(a, b))
	})
	rank := make([]int32, len(nodes))
	for place, key := range keys {
		rank[key.id] = int32(place)
	}
	return rank
}

// A sortKey is a node's name, taken apart once for all its comparisons.
type sortKey struct {
	id      int
	name    string
	address netip.Addr // the zero value, which is the least, for a host name
	numbers []string
}

// compareNames orders names by their numbers and then as text. Addresses are
// ordered as addresses, above every name.
func compareNames(a, b sortKey) int {
	return cmp.Or(
		a.address.Compare(b.address),
		slices.CompareFunc(a.numbers, b.numbers, compareNumbers),
		strings.Compare(a.name, b.name),
	)
}

// compareNumbers orders decimal numbers that have no leading zeros.
func compareNumbers(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
