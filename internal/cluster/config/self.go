package config

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/cli"
)

// An UnknownHost is the error of Self on a host that is none of the nodes, or
// that could be several of them.
type UnknownHost struct {
	host, problem string
	isEarly       bool
}

// IsTooEarly reports whether Self may have failed only because this host's address is not up yet.
func IsTooEarly(err error) bool {
	unknown, isUnknown := errors.AsType[UnknownHost](err)
	return isUnknown && unknown.isEarly
}

// mayGainAddress reports whether a node is known by an address, or this host has none to be known by.
func mayGainAddress(r *cluster.Ring) bool {
	isLiteral := func(n cluster.Node) bool { _, literal := n.IP(); return literal }
	isOnline := slices.ContainsFunc(localAddresses(), func(a netip.Addr) bool { return !a.IsLoopback() })
	return slices.ContainsFunc(r.Nodes, isLiteral) || !isOnline
}

func (e UnknownHost) Error() string {
	const hint = "hint: name this node with --self NAME, or run them all here with homework4.sh --local"
	return fmt.Sprintf("this host, %s, %s\n%s", e.host, e.problem, hint)
}

// ExitStatus is that of bad usage.
func (UnknownHost) ExitStatus() int { return 2 }

// Self reads the ring and finds this node in it: by --self, by this host's
// name, by the name that Slurm gives it, or else by its addresses.
func (c *Config) Self() (*cluster.Ring, cluster.ID, error) {
	r, err := c.Ring()
	if err != nil {
		return nil, cluster.Nobody, err
	}
	if c.SelfName != "" {
		id, err := r.Find(c.SelfName)
		if err != nil {
			return nil, cluster.Nobody, cli.Usagef("--self: %w", err)
		}
		return r, id, nil
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, cluster.Nobody, err
	}
	found := c.identify(r, strings.ToLower(host))
	if len(found) == 0 {
		return nil, cluster.Nobody, UnknownHost{host, "is not one of the nodes", mayGainAddress(r)}
	}
	if len(found) > 1 {
		return nil, cluster.Nobody, UnknownHost{host, "could be any of " + r.SomeNames(found), false}
	}
	return r, found[0], nil
}

// Name is the name of Self. With --self it needs no nodes file.
func (c *Config) Name() (string, error) {
	r, self, err := c.Self()
	if err == nil {
		return r.Name(self), nil
	}
	if !errors.Is(err, ErrNoNodes) || c.SelfName == "" {
		return "", err
	}
	name, err := cluster.Canonical(c.SelfName)
	if err != nil {
		return "", cli.Usagef("--self: %w", err)
	}
	return name, nil
}

// identify gives the nodes that the best evidence points to.
func (c *Config) identify(r *cluster.Ring, host string) []cluster.ID {
	if found := r.Where(func(id cluster.ID) bool { return r.Name(id) == host }); len(found) > 0 {
		return found
	}
	byShortName := r.Where(func(id cluster.ID) bool { return cluster.Short(r.Name(id)) == cluster.Short(host) })
	if len(byShortName) == 1 {
		return byShortName
	}
	if found := c.slurmSelf(r, host); len(found) > 0 {
		return found
	}
	if len(byShortName) > 0 {
		return byShortName
	}
	addresses := localAddresses()
	var names []string
	if slices.ContainsFunc(r.Nodes, func(n cluster.Node) bool { _, literal := n.IP(); return !literal }) {
		names = append(namesOf(addresses), host, cluster.Short(host))
	}
	return r.Where(func(id cluster.ID) bool {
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
			if name, err := cluster.Canonical(name); err == nil {
				names = append(names, name, cluster.Short(name))
			}
		}
	}
	return names
}
