//go:build linux

package network

import (
	"errors"
	"maps"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Where a packet goes is decided by Network.receiver. The switch asks it for each
// packet, and the kernel's routes are kept in step with it: the main table leads
// to an address's newest holder, and each sender has a table of exceptions.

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

// receiver is the host that gets what another sends to an address: its newest
// holder that the sender is not cut off from, or else its newest.
func (n *Network) receiver(from Host, address netip.Addr) (to Host, isHeld bool) {
	holders := n.holders[address]
	if len(holders) == 0 {
		return 0, false
	}
	for _, holder := range slices.Backward(holders) {
		if n.blocks[Path{from, holder}] == 0 {
			return holder, true
		}
	}
	return holders[len(holders)-1], true
}

// Block makes the router drop every packet on these paths, and tell nobody.
func (n *Network) Block(paths []Path) error {
	return n.changeBlocks(paths, func(count int) int { return count + 1 })
}

// Unblock undoes one Block. A path opens when each of its Blocks is undone.
func (n *Network) Unblock(paths []Path) error {
	return n.changeBlocks(paths, func(count int) int { return max(0, count-1) })
}

// Heal opens every path.
func (n *Network) Heal() error {
	n.mu.Lock()
	paths := slices.Collect(maps.Keys(n.blocks))
	n.mu.Unlock()
	return n.changeBlocks(paths, func(int) int { return 0 })
}

func (n *Network) changeBlocks(paths []Path, change func(count int) int) (err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, path := range paths {
		n.blocks[path] = change(n.blocks[path])
	}
	held := map[Host][]netip.Addr{}
	for address, holders := range n.holders {
		for _, holder := range holders {
			held[holder] = append(held[holder], address)
		}
	}
	for _, path := range paths {
		if !n.hasExceptions[path.From] {
			n.hasExceptions[path.From] = true
			err = errors.Join(err, path.From.useOwnTable())
		}
		for _, address := range held[path.To] {
			err = errors.Join(err, n.steer(path.From, address))
		}
	}
	return err
}

// useOwnTable has the router look in the host's table first, for what the host sends.
func (h Host) useOwnTable() error {
	rule := netlink.NewRule()
	rule.IifName, rule.Table, rule.Priority = h.portName(), h.port(), h.port()
	return netlink.RuleAdd(rule)
}

// steer brings a sender's exception for an address up to date.
func (n *Network) steer(from Host, address netip.Addr) error {
	to, isHeld := n.receiver(from, address)
	holders := n.holders[address]
	switch {
	case isHeld && n.blocks[Path{from, to}] > 0:
		return addBlackhole(from.port(), address)
	case isHeld && to != holders[len(holders)-1]:
		return n.addRoute(from.port(), address, to)
	default:
		return deleteRoute(from.port(), address)
	}
}

// reroute brings every route to an address up to date.
func (n *Network) reroute(address netip.Addr) (err error) {
	for from := range n.hasExceptions {
		err = errors.Join(err, n.steer(from, address))
	}
	holders := n.holders[address]
	if len(holders) == 0 {
		return errors.Join(err, deleteRoute(unix.RT_TABLE_MAIN, address), deleteRoute(switchedTable, address))
	}
	if n.isSwitched {
		err = errors.Join(err, addBlackhole(switchedTable, address))
	}
	return errors.Join(err, n.addRoute(unix.RT_TABLE_MAIN, address, holders[len(holders)-1]))
}

// switchedTable comes before all others, and drops what the switch carries.
const switchedTable = 99

// stopRouting has the kernel drop what the hosts send each other, and has them
// send packets as a real cable would carry them.
func (n *Network) stopRouting() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.isSwitched = true
	rule := netlink.NewRule()
	rule.Invert, rule.IifName, rule.Table, rule.Priority = true, "lo", switchedTable, switchedTable
	err := netlink.RuleAdd(rule)
	for i, address := range n.addresses {
		err = errors.Join(err, addBlackhole(switchedTable, address), Inside(n.Namespaces[i], stopOffloading))
	}
	return err
}

// addRoute leads to a host by way of its first address, the only one with an ARP entry.
func (n *Network) addRoute(table int, address netip.Addr, to Host) error {
	route := routeVia(to.port(), n.addresses[to])
	route.Table, route.Dst = table, ipNet(single(address))
	return netlink.RouteReplace(route)
}

// routeVia is a default route through a neighbour on the interface with this index.
func routeVia(index int, neighbour netip.Addr) *netlink.Route {
	return &netlink.Route{LinkIndex: index, Gw: neighbour.AsSlice(), Flags: int(netlink.FLAG_ONLINK)}
}

func addBlackhole(table int, address netip.Addr) error {
	return netlink.RouteReplace(&netlink.Route{Type: unix.RTN_BLACKHOLE, Table: table, Dst: ipNet(single(address))})
}

func deleteRoute(table int, address netip.Addr) error {
	err := netlink.RouteDel(&netlink.Route{Table: table, Dst: ipNet(single(address))})
	if errors.Is(err, unix.ESRCH) { // there was none
		return nil
	}
	return err
}
