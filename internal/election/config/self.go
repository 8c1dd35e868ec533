package config

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// Self reads the ring and finds this node in it. If the only fault is that the
// host is not known as a node, the ring comes with the error.
func (c *Config) Self() (*ring.Ring, ring.ID, error) {
	r, err := c.Ring()
	if err != nil {
		return nil, ring.Nobody, err
	} else if c.SelfName != "" {
		id, err := r.Find(c.SelfName)
		if err != nil {
			return nil, ring.Nobody, errorf("--self: %w", err)
		}
		return r, id, nil
	} else if id, err := r.Find(slurmNode()); err == nil {
		return r, id, nil
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, ring.Nobody, err
	}
	const hint = "\nhint: name this node with --self NAME, or run them all here with homework4.sh --local"
	switch found := identify(r, strings.ToLower(host)); len(found) {
	case 0:
		return r, ring.Nobody, errorf("this host, %s, is not one of the nodes"+hint, host)
	case 1:
		return r, found[0], nil
	default:
		return r, ring.Nobody, errorf("this host, %s, could be any of %s"+hint, host, elect.Remark{Phrase: "%s", Nodes: found}.Text(r))
	}
}

// SelfIfAny is Self, with Nobody on a host that is not known as a node.
func (c *Config) SelfIfAny() (*ring.Ring, ring.ID, error) {
	r, self, err := c.Self()
	if r != nil {
		err = nil
	}
	return r, self, err
}

// Member is Self with every port filled in: all that a node needs to take part.
func (c *Config) Member() (*ring.Ring, ring.ID, error) {
	if _, err := c.Endpoints(); err != nil {
		return nil, ring.Nobody, err
	}
	return c.Self()
}

// Name is this node's name. With --self it needs no nodes file.
func (c *Config) Name() (string, error) {
	r, self, err := c.Self()
	if err == nil {
		return r.Name(self), nil
	} else if !errors.Is(err, ErrNoNodes) || c.SelfName == "" {
		return "", err
	}
	name, err := ring.Canonical(c.SelfName)
	if err != nil {
		return "", errorf("--self: %w", err)
	}
	return name, nil
}

// NameOrHost is Name, or the host's own where nothing makes it a node.
func (c *Config) NameOrHost() (string, error) {
	if r, self, err := c.Self(); self == ring.Nobody && (r != nil || c.SelfName == "" && errors.Is(err, ErrNoNodes)) {
		return os.Hostname()
	}
	return c.Name()
}

// OwnPort is the port that this node listens on.
func (c *Config) OwnPort() (uint16, error) {
	r, err := c.Ring()
	if err != nil && !errors.Is(err, ErrNoNodes) {
		return 0, err
	} else if err != nil || !slices.ContainsFunc(r.Nodes, func(n ring.Node) bool { return n.Port != 0 }) {
		return c.Port()
	}
	r, self, err := c.Member()
	if err != nil {
		return 0, err
	}
	return r.Nodes[self].Port, nil
}

// identify gives the nodes that the best evidence points to.
func identify(r *ring.Ring, host string) []ring.ID {
	if found := r.Where(func(id ring.ID) bool { return r.Name(id) == host }); len(found) > 0 {
		return found
	}
	if found := r.Where(func(id ring.ID) bool { return ring.Short(r.Name(id)) == ring.Short(host) }); len(found) > 0 {
		return found
	}
	addresses := localAddresses()
	var names []string
	if slices.ContainsFunc(r.Nodes, func(n ring.Node) bool { _, literal := n.IP(); return !literal }) {
		names = append(namesOf(addresses), host, ring.Short(host))
	}
	return r.Where(func(id ring.ID) bool {
		if ip, literal := r.Nodes[id].IP(); literal {
			return ip.IsLoopback() || slices.Contains(addresses, ip)
		}
		return slices.Contains(names, r.Nodes[id].Host())
	})
}

func localAddresses() (addresses []netip.Addr) {
	all, _ := net.InterfaceAddrs() // without them the host is unknown, which is reported
	for _, address := range all {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && !prefix.Addr().IsLinkLocalUnicast() {
			addresses = append(addresses, prefix.Addr())
		}
	}
	return addresses
}

// namesOf asks what this host's few addresses are called. Asking for the
// address of every node instead would cost a ring of n hosts n² look-ups.
func namesOf(addresses []netip.Addr) (names []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	for _, address := range addresses {
		found, _ := net.DefaultResolver.LookupAddr(ctx, address.String()) // an address may have no name
		for _, name := range found {
			if name, err := ring.Canonical(name); err == nil {
				names = append(names, name, ring.Short(name))
			}
		}
	}
	return names
}
