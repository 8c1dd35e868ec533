//go:build linux

package network

import (
	"errors"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// A Path is one direction between two hosts.
type Path struct{ From, To Host }

// Paths lists every path from one group of hosts to another.
func Paths(from, to []Host) []Path {
	var paths []Path
	for _, a := range from {
		for _, b := range to {
			if a != b {
				paths = append(paths, Path{a, b})
			}
		}
	}
	return paths
}

// Block makes the router drop every packet on these paths, and tell nobody.
func Block(paths []Path) error {
	hasRule := map[Host]bool{}
	for _, path := range paths {
		if hasRule[path.From] {
			continue
		}
		hasRule[path.From] = true
		rule := netlink.NewRule()
		rule.IifName, rule.Table, rule.Priority = path.From.portName(), path.From.port(), path.From.port()
		err := netlink.RuleAdd(rule)
		if err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
	}
	return forBlackholes(paths, netlink.RouteReplace)
}

// Unblock opens paths that are blocked.
func Unblock(paths []Path) error { return forBlackholes(paths, netlink.RouteDel) }

// Heal opens every path.
func Heal() error {
	routes, err := blackholes()
	for _, route := range routes {
		err = errors.Join(err, netlink.RouteDel(&route))
	}
	return err
}

func blackholes() ([]netlink.Route, error) {
	filter := &netlink.Route{Type: unix.RTN_BLACKHOLE, Table: unix.RT_TABLE_UNSPEC}
	return netlink.RouteListFiltered(netlink.FAMILY_V4, filter, netlink.RT_FILTER_TYPE|netlink.RT_FILTER_TABLE)
}

// Blocked asks the kernel which paths are blocked, by this process or another.
func (n *Network) Blocked() map[Path]bool {
	routes, _ := blackholes() // if they changed meanwhile, either answer will do
	blocked := map[Path]bool{}
	for _, route := range routes {
		address, _ := netip.AddrFromSlice(route.Dst.IP.To4())
		blocked[Path{AtPort(route.Table), Host(slices.Index(n.addresses, address))}] = true
	}
	return blocked
}

// forBlackholes calls change with each of the routes that block these paths.
func forBlackholes(paths []Path, change func(*netlink.Route) error) error {
	owned, err := addressesByHost()
	if err != nil {
		return err
	}
	for _, path := range paths {
		for _, address := range owned[path.To] {
			err := change(&netlink.Route{Type: unix.RTN_BLACKHOLE, Table: path.From.port(), Dst: address})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func addressesByHost() (map[Host][]*net.IPNet, error) {
	routes, err := netlink.RouteList(nil, netlink.FAMILY_V4)
	owned := map[Host][]*net.IPNet{}
	for _, route := range routes {
		host := AtPort(route.LinkIndex)
		owned[host] = append(owned[host], route.Dst)
	}
	return owned, err
}
