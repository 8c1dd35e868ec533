//go:build linux

package network

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
)

// followAddresses has the router learn of each address that a host takes or gives
// up, as a real network would by ARP. The caller is in the host's namespace.
func (n *Network) followAddresses(host Host, eth0 int) error {
	updates := make(chan netlink.AddrUpdate)
	go func() {
		for update := range updates {
			err := n.noteAddress(host, eth0, update)
			if err != nil {
				n.fail(fmt.Errorf("cannot follow the address %s: %w", update.LinkAddress.IP, err))
			}
		}
	}()
	return netlink.AddrSubscribeWithOptions(updates, nil, netlink.AddrSubscribeOptions{
		ReceiveBufferSize: largestBuffer,
		ErrorCallback:     func(err error) { n.fail(fmt.Errorf("cannot follow the addresses of %s: %w", n.addresses[host], err)) },
	})
}

func (n *Network) noteAddress(host Host, eth0 int, update netlink.AddrUpdate) error {
	address, isIPv4 := netip.AddrFromSlice(update.LinkAddress.IP.To4())
	if !isIPv4 || !address.IsGlobalUnicast() {
		return nil
	}
	bits, _ := update.LinkAddress.Mask.Size()
	if update.NewAddr && update.LinkIndex == eth0 && bits < address.BitLen() {
		// The host would ask for the address's neighbours by ARP, which nobody answers.
		route := routeVia(eth0, gateway)
		route.Dst = ipNet(netip.PrefixFrom(address, bits).Masked())
		_ = Inside(n.Namespaces[host], func() error { return netlink.RouteReplace(route) }) // the host may have taken eth0 down
	}
	return n.setHolder(host, address, update.NewAddr)
}

// setHolder makes a host the newest holder of an address, or none of its holders.
func (n *Network) setHolder(host Host, address netip.Addr, holds bool) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.holders[address] = slices.DeleteFunc(n.holders[address], func(holder Host) bool { return holder == host })
	if holds {
		n.holders[address] = append(n.holders[address], host)
	}
	return n.reroute(address)
}

// AddAddress gives a host one more address. Its kernel still calls from the first.
func (n *Network) AddAddress(host Host) (netip.Addr, error) {
	address := n.freeAddress(host)
	if !subnet.Contains(address) {
		return address, errors.New("the host has all the addresses that it can have")
	}
	err := Inside(n.Namespaces[host], func() error {
		eth0, err := netlink.LinkByName("eth0")
		if err != nil {
			return err
		}
		return netlink.AddrAdd(eth0, &netlink.Addr{IPNet: ipNet(single(address))})
	})
	if err != nil {
		return address, err
	}
	return address, n.setHolder(host, address, true) // so that it works as soon as the caller has it
}

func (n *Network) freeAddress(host Host) netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	nth := 1
	for len(n.holders[host.nthAddress(nth)]) > 0 {
		nth++
	}
	return host.nthAddress(nth)
}
