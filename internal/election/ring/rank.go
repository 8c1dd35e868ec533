package ring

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

// ranks orders names by their numbers and then as text. Addresses are ordered
// as addresses, above every name. A greater priority comes before all that.
func ranks(nodes []Node, order Order) []int32 {
	type key struct {
		id      int
		address netip.Addr
		numbers []string
	}
	keys := make([]key, len(nodes))
	for id, node := range nodes {
		address, _ := literal(node.Name)
		keys[id] = key{id, address, Numbers(node.Name)}
	}
	byValue := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	slices.SortFunc(keys, func(a, b key) int {
		return cmp.Or(a.address.Compare(b.address), slices.CompareFunc(a.numbers, b.numbers, byValue),
			strings.Compare(nodes[a.id].Name, nodes[b.id].Name))
	})
	if order == Lowest {
		slices.Reverse(keys)
	}
	slices.SortStableFunc(keys, func(a, b key) int { return cmp.Compare(nodes[a.id].Priority, nodes[b.id].Priority) })
	rank := make([]int32, len(nodes))
	for place, k := range keys {
		rank[k.id] = int32(place)
	}
	return rank
}

// literal reads an IP address. A zone could hold any text, so it is refused.
func literal(s string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(s)
	if err != nil || address.Zone() != "" {
		return netip.Addr{}, false
	}
	return address.Unmap(), true
}
