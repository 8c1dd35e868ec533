//go:build linux

// Package network joins network namespaces into a small network with no route
// out. The caller's own namespace is the router, and each host has a cable to it.
//
// A router is used, not a bridge, for two reasons. Each host needs one ARP entry
// whatever the network's size, and Linux shares one small ARP table among all
// namespaces. And a route can drop packets in one direction, in silence.
//
// The kernel routes what it can. A Switch carries broadcasts, and every packet
// that is to be watched, delayed or lost.
package network

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// MaxHosts is the size of the largest network.
const MaxHosts = 1000

var (
	// subnet holds every address that the lab hands out.
	subnet = netip.MustParsePrefix("10.64.0.0/10")
	// The hosts' local network is the small one, unless they outgrow it.
	smallLAN = lan{netip.MustParsePrefix("10.77.0.0/24"), netip.MustParseAddr("10.77.0.255")}
	largeLAN = lan{netip.MustParsePrefix("10.77.0.0/16"), netip.MustParseAddr("10.77.255.255")}
	gateway  = netip.MustParseAddr("10.77.255.254")

	routerMAC = net.HardwareAddr{2, 0, 0, 0, 255, 254}
)

// A Host is a place on the network. Hosts are numbered from 0.
type Host int

// loopback is the index of the loopback interface, in every namespace.
const loopback = 1

// firstPort is the interface index of the router's end of host 0's cable. It is
// also the number of the routing table that holds what host 0 may not reach.
const firstPort = 1000

func (h Host) port() int        { return firstPort + int(h) }
func (h Host) portName() string { return fmt.Sprint("port", int(h)) }

// atPort is the host whose cable ends at the router's interface with this index.
func atPort(index int) Host { return Host(index - firstPort) }

// Address is the host's usual address: 10.77.0.1 for host 0, and so on.
func (h Host) Address() netip.Addr { return h.nthAddress(0) }

func (h Host) nthAddress(n int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, byte(77 + n), byte((h + 1) >> 8), byte(h + 1)})
}

func (h Host) mac() net.HardwareAddr {
	return net.HardwareAddr{2, 0, 0, 0, byte((h + 1) >> 8), byte(h + 1)}
}

// A lan is the local network that the hosts see on their interfaces.
type lan struct {
	prefix    netip.Prefix
	broadcast netip.Addr
}

// A Network is a router and its hosts.
type Network struct {
	// Namespaces has each host's. A host lasts while its file is open or a process runs in it.
	Namespaces []*os.File

	addresses []netip.Addr
	lan       lan
	failures  chan error

	mu            sync.Mutex
	holders       map[netip.Addr][]Host // the hosts that have each address, the newest last
	blocks        map[Path]int          // how many Blocks are in force on each path
	hasExceptions map[Host]bool         // the senders that have a routing table of their own
	isSwitched    bool                  // the switch carries every packet
}

// Failed gives the first error of the work that goes on in the background.
func (n *Network) Failed() <-chan error { return n.failures }

func (n *Network) fail(err error) {
	select {
	case n.failures <- err:
	default:
	}
}

// Build makes a host for each address.
func Build(addresses []netip.Addr) (*Network, error) {
	err := becomeRouter()
	if err != nil {
		return nil, fmt.Errorf("cannot make the router: %w", err)
	}
	n := &Network{
		Namespaces: make([]*os.File, len(addresses)), addresses: addresses, lan: smallLAN, failures: make(chan error, 1),
		holders: map[netip.Addr][]Host{}, blocks: map[Path]int{}, hasExceptions: map[Host]bool{},
	}
	for _, address := range addresses {
		if largeLAN.prefix.Contains(address) && !address.Less(smallLAN.broadcast) {
			n.lan = largeLAN
		}
	}
	for i, address := range addresses {
		err = n.addHost(Host(i))
		if err != nil {
			return nil, fmt.Errorf("cannot make the host at %s: %w", address, err)
		}
	}
	return n, nil
}

func becomeRouter() error {
	return errors.Join(
		startLoopback(),
		set("ipv4/ip_forward", "1"),
		// The reverse-path filter would make a one-way block work both ways.
		set("ipv4/conf/all/rp_filter", "0"),
		set("ipv4/conf/default/rp_filter", "0"),
		// Each host gets its own table of TCP connections, since Linux 6.1. Listing
		// a host's sockets would otherwise search the whole machine's table.
		setIfPresent("ipv4/tcp_child_ehash_entries", "4096"),
	)
}

// startLoopback also turns IPv6 off for the interfaces that are made later.
func startLoopback() error {
	err := setIfPresent("ipv6/conf/default/disable_ipv6", "1")
	if err != nil {
		return err
	}
	return netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: loopback}})
}

func set(name, value string) error { return os.WriteFile("/proc/sys/net/"+name, []byte(value), 0) }

// setIfPresent is for a setting that some kernels lack.
func setIfPresent(name, value string) error {
	err := set(name, value)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// addHost makes a host's namespace and its cable, and sets up both ends.
func (n *Network) addHost(h Host) error {
	namespace, err := newNamespace()
	if err != nil {
		return err
	}
	n.Namespaces[h] = namespace
	cable := netlink.NewVeth(netlink.NewLinkAttrs())
	cable.Name, cable.Index, cable.HardwareAddr, cable.Flags = h.portName(), h.port(), routerMAC, net.FlagUp
	cable.PeerName, cable.PeerHardwareAddr, cable.PeerNamespace = "eth0", h.mac(), netlink.NsFd(namespace.Fd())
	err = netlink.LinkAdd(cable)
	if errors.Is(err, unix.EOPNOTSUPP) {
		return errors.New("this kernel has no veth interfaces\nhint: ask its administrator for modprobe veth")
	}
	if err != nil {
		return fmt.Errorf("adding a veth interface: %w", err)
	}
	err = Inside(namespace, func() error { return n.startInterface(h) })
	if err != nil {
		return err
	}
	return errors.Join(addNeighbour(h.port(), n.addresses[h], h.mac()), h.awaitCarrier(), n.setHolder(h, n.addresses[h], true))
}

// startInterface sets up the host's end of its cable. Everything that the host
// sends goes to the router, which answers for any stranger that there is no route.
func (n *Network) startInterface(h Host) error {
	eth0, err := netlink.LinkByName("eth0")
	if err != nil {
		return err
	}
	prefix := single(n.addresses[h])
	if n.lan.prefix.Contains(prefix.Addr()) {
		prefix = netip.PrefixFrom(prefix.Addr(), n.lan.prefix.Bits())
	}
	index := eth0.Attrs().Index
	return errors.Join(
		netlink.LinkSetUp(eth0),
		netlink.AddrAdd(eth0, &netlink.Addr{IPNet: ipNet(prefix), Broadcast: n.lan.broadcast.AsSlice(), Flags: unix.IFA_F_NOPREFIXROUTE}),
		addNeighbour(index, gateway, routerMAC),
		netlink.RouteAdd(routeVia(index, gateway)),
		n.followAddresses(h, index),
	)
}

// awaitCarrier waits for the kernel to notice that both ends of the cable are
// up. Until then it drops packets.
func (h Host) awaitCarrier() error {
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(time.Millisecond) {
		port, err := netlink.LinkByIndex(h.port())
		if err != nil || port.Attrs().OperState == netlink.OperUp {
			return err
		}
	}
	return errors.New("its interface did not come up")
}

func addNeighbour(index int, address netip.Addr, mac net.HardwareAddr) error {
	return netlink.NeighAdd(&netlink.Neigh{LinkIndex: index, IP: address.AsSlice(), HardwareAddr: mac, State: netlink.NUD_PERMANENT})
}

func single(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, 32) }

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), 32)}
}
