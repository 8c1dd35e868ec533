package cluster

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"ringcat/internal/cluster/hostlist"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// The limits of a ring.
const (
	MaxNodes = hostlist.MaxHosts
	// MaxName leaves room for ".snapshot" in the 255 bytes of a file's name.
	MaxName = 246
)

// A Node is one member of the ring.
type Node struct {
	Name     string
	Address  string // empty if the name is the address
	Port     uint16 // 0 for the ring's common port
	Priority int    // the greater ranks first, whichever end of the ranking is elected
	Witness  bool   // under --failover it votes, but never runs the command
}

// Host is what to dial.
func (n Node) Host() string { return cmp.Or(n.Address, n.Name) }

// IP is the node's address, if that is an IP address and not a host name.
func (n Node) IP() (netip.Addr, bool) { return literal(n.Host()) }

// A Ring is the nodes in file order, ranked.
type Ring struct {
	Topology
	Nodes []Node
	Order Order // which end of the ranking Rank favours

	full  map[string]ID
	short map[string]ID // Nobody where several names share a first label
}

// Name is a node's name.
func (r *Ring) Name(id ID) string { return r.Nodes[id].Name }

// Names joins the names of several nodes.
func (r *Ring) Names(ids []ID, separator string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = r.Name(id)
	}
	return strings.Join(names, separator)
}

// SomeNames lists nodes for a message, in which only the first few have room.
func (r *Ring) SomeNames(ids []ID) string {
	const most = 8
	if len(ids) > most {
		return fmt.Sprintf("%s and %d more", r.Names(ids[:most], ", "), len(ids)-most)
	}
	return r.Names(ids, ", ")
}

// Find looks up a full name, or a short one that only one node has.
func (r *Ring) Find(name string) (ID, error) {
	clean, err := Canonical(name)
	if err != nil {
		return Nobody, err
	}
	id, ok := r.full[clean]
	if !ok {
		id, ok = r.short[clean]
	}
	if !ok {
		return Nobody, fmt.Errorf("%s is not one of the nodes", clean)
	}
	if id == Nobody {
		return Nobody, fmt.Errorf("%s is short for more than one of the nodes", clean)
	}
	return id, nil
}

// Canonical gives the one spelling of a host name or address.
func Canonical(name string) (string, error) {
	if len(name) > hostlist.MaxName {
		return "", tooLong(name, hostlist.MaxName)
	}
	if address, ok := literal(name); ok {
		return address.String(), nil
	}
	if !text.IsHostName(name) {
		return "", fmt.Errorf("%s is not a host name or an IP address", text.Excerpt(name))
	}
	return strings.ToLower(strings.TrimSuffix(name, ".")), nil
}

func tooLong(name string, limit int) error {
	return fmt.Errorf("%s is longer than the limit of %d bytes for a name", text.Excerpt(name), limit)
}

// literal reads an IP address. A zone could hold any text, so it is refused.
func literal(s string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(s)
	if err != nil || address.Zone() != "" {
		return netip.Addr{}, false
	}
	return address.Unmap(), true
}

// A Builder collects the nodes of a ring.
type Builder struct {
	nodes []Node
	ids   map[string]ID
	taken map[Node]string // the name at each host and port
}

// Add appends a node that has only a name.
func (b *Builder) Add(name string) error { return b.add(name, "", Node{}) }

// add appends a node, which has its settings already. The endpoint is ADDRESS[:PORT], or empty.
func (b *Builder) add(name, endpoint string, node Node) error {
	if len(b.nodes) == MaxNodes {
		return hostlist.ErrTooMany
	}
	name, err := parseName(name)
	if err != nil {
		return err
	}
	if b.has(name) {
		return fmt.Errorf("duplicate name %s", name)
	}
	address, port, err := parseEndpoint(endpoint)
	if err != nil {
		return err
	}
	node.Name, node.Address, node.Port = name, address, port
	place := Node{Address: node.Host(), Port: port}
	if other, taken := b.taken[place]; taken {
		return fmt.Errorf("duplicate address: %s has the same address and port as %s", name, other)
	}
	if b.ids == nil {
		b.ids = map[string]ID{}
		b.taken = map[Node]string{}
	}
	b.taken[place] = name
	b.ids[name] = ID(len(b.nodes))
	b.nodes = append(b.nodes, node)
	return nil
}

// has reports whether a canonical name has been added.
func (b *Builder) has(name string) bool {
	_, found := b.ids[name]
	return found
}

func parseName(s string) (string, error) {
	if len(s) > MaxName {
		return "", tooLong(s, MaxName)
	}
	name, err := Canonical(s)
	if err != nil && endsInColonAndNumber(s) {
		return "", fmt.Errorf("%w: a port goes with an address, as in NAME ADDRESS:PORT", err)
	}
	return name, err
}

// endsInColonAndNumber is true of host:4 and [::1]:4, but not of the address ::1.
func endsInColonAndNumber(s string) bool {
	_, number, _ := net.SplitHostPort(s) // on an error the number is empty
	return arg.Digits(number)
}

func parseEndpoint(s string) (address string, port uint16, err error) {
	if s == "" {
		return "", 0, nil
	}
	if arg.Digits(s) {
		return "", 0, fmt.Errorf("%s is not an address: a port goes with one, as in NAME ADDRESS:PORT", text.Excerpt(s))
	}
	host, digits, err := net.SplitHostPort(s)
	if err != nil { // there is no port
		address, err = Canonical(withoutBrackets(s))
		return address, 0, err
	}
	port, err = arg.Port(digits)
	if err != nil {
		return "", 0, err
	}
	address, err = Canonical(host)
	return address, port, err
}

// withoutBrackets turns [::1] into ::1.
func withoutBrackets(s string) string {
	if len(s) > 2 && s[0] == '[' && s[len(s)-1] == ']' {
		return s[1 : len(s)-1]
	}
	return s
}

// Ring ranks the nodes. Its quorum is a majority.
func (b *Builder) Ring(order Order) *Ring {
	r := &Ring{Nodes: b.nodes, Order: order, full: b.ids, short: make(map[string]ID, len(b.nodes))}
	r.Topology = Topology{Rank: ranks(b.nodes, order), Quorum: Majority(len(b.nodes))}
	for id, node := range b.nodes {
		short := Short(node.Name)
		if _, shared := r.short[short]; shared {
			r.short[short] = Nobody
		} else {
			r.short[short] = ID(id)
		}
	}
	return r
}
