package ring

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// The limits of a nodes file.
const (
	MaxNodes = 10000
	MaxName  = 253
)

// A Node is one line of the nodes file.
type Node struct {
	Name     string
	Address  string // empty if the name is the address
	Port     uint16 // 0 for the ring's common port
	Priority int    // the greater ranks first, whichever end of the ranking is elected
}

// Host is what to dial.
func (n Node) Host() string { return cmp.Or(n.Address, n.Name) }

// IP is the node's address, if the file gives it in figures.
func (n Node) IP() (netip.Addr, bool) { return literal(n.Host()) }

// A Ring is the nodes in file order, ranked.
type Ring struct {
	Circle
	Nodes []Node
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
	switch {
	case !ok:
		return Nobody, fmt.Errorf("%s is not one of the nodes", clean)
	case id == Nobody:
		return Nobody, fmt.Errorf("%s is short for more than one of the nodes", clean)
	}
	return id, nil
}

// Canonical gives the one spelling of a host name or address.
func Canonical(name string) (string, error) {
	if len(name) > MaxName {
		return "", fmt.Errorf("%s is longer than the limit of %d bytes for a name", text.Excerpt(name), MaxName)
	} else if address, ok := literal(name); ok {
		return address.String(), nil
	} else if !text.IsHostName(name) {
		return "", fmt.Errorf("%s is not a host name or an IP address", text.Excerpt(name))
	}
	return strings.ToLower(strings.TrimSuffix(name, ".")), nil
}

// A Builder collects the nodes of a ring.
type Builder struct {
	nodes []Node
	ids   map[string]ID
	taken map[Node]string // the name at each host and port
}

// Add appends a node. The endpoint is ADDRESS[:PORT], or empty.
func (b *Builder) Add(name, endpoint string) error { return b.add(name, endpoint, 0) }

func (b *Builder) add(name, endpoint string, priority int) error {
	if len(b.nodes) == MaxNodes {
		return errors.New("more than the limit of 10,000 nodes")
	}
	node := Node{Priority: priority}
	var err error
	if node.Name, err = Canonical(name); err != nil {
		if _, port, _ := net.SplitHostPort(name); arg.Digits(port) {
			return fmt.Errorf("%w: a port goes with an address, as in NAME ADDRESS:PORT", err)
		}
		return err
	} else if _, taken := b.ids[node.Name]; taken {
		return fmt.Errorf("duplicate name %s", node.Name)
	}
	if endpoint != "" {
		if node.Address, node.Port, err = parseEndpoint(endpoint); err != nil {
			return err
		}
	}
	if b.ids == nil {
		b.ids, b.taken = map[string]ID{}, map[Node]string{}
	}
	place := Node{Address: node.Host(), Port: node.Port}
	if other, taken := b.taken[place]; taken {
		return fmt.Errorf("duplicate address: %s has the same address and port as %s", node.Name, other)
	}
	b.taken[place] = node.Name
	b.ids[node.Name] = ID(len(b.nodes))
	b.nodes = append(b.nodes, node)
	return nil
}

func parseEndpoint(s string) (address string, port uint16, err error) {
	if host, digits, splitErr := net.SplitHostPort(s); splitErr == nil {
		if port, err = arg.Port(digits); err != nil {
			return "", 0, err
		}
		s = host
	} else if arg.Digits(s) {
		return "", 0, fmt.Errorf("%s is not an address: a port goes with one, as in NAME ADDRESS:PORT", text.Excerpt(s))
	} else if len(s) > 2 && s[0] == '[' && s[len(s)-1] == ']' {
		s = s[1 : len(s)-1]
	}
	address, err = Canonical(s)
	return address, port, err
}

// Ring ranks the nodes. Its quorum is a majority.
func (b *Builder) Ring(order Order) *Ring {
	r := &Ring{Nodes: b.nodes, full: b.ids, short: make(map[string]ID, len(b.nodes))}
	r.Circle = Circle{Rank: ranks(b.nodes, order), Quorum: Majority(len(b.nodes))}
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
