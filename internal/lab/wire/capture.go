//go:build linux

// Package wire tells what the hosts send each other. It reads copies of the
// packets that pass the router, so the programs see what they would without it.
package wire

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/afpacket"
	"github.com/gopacket/gopacket/layers"

	"ringcat/internal/lab/network"
)

// A Record is all that a Watcher saw.
type Record struct {
	Messages []Message
	// Incomplete says why messages are missing, and is empty if none are.
	Incomplete string
}

// A Watcher follows the packets in the caller's network namespace.
type Watcher struct {
	socket  *afpacket.TPacket
	hosts   map[netip.Addr]network.Host
	began   time.Time
	tracker *tracker
	full    atomic.Bool
	done    chan error
}

// Watch starts watching the hosts at these addresses. Times count from began.
// From another goroutine, it calls report with each message once its text is
// whole, and again if it proves to be unread or lost.
func Watch(addresses []netip.Addr, began time.Time, limit Limit, report func(Message)) (*Watcher, error) {
	// A block holds the largest packet. Together they outlast two seconds in which we get no CPU.
	socket, err := afpacket.NewTPacket(afpacket.SocketDgram, afpacket.TPacketVersion3,
		afpacket.OptBlockSize(128<<10), afpacket.OptNumBlocks(96), afpacket.OptBlockTimeout(20*time.Millisecond))
	if err != nil {
		return nil, fmt.Errorf("cannot watch the wire: %w", err)
	}
	w := &Watcher{socket: socket, hosts: map[netip.Addr]network.Host{}, began: began, tracker: newTracker(limit, report), done: make(chan error)}
	for i, address := range addresses {
		w.hosts[address] = network.Host(i)
	}
	go func() { w.done <- w.read() }()
	return w, nil
}

// Full reports whether the hosts have sent more than the limit.
func (w *Watcher) Full() bool { return w.full.Load() }

// Stop returns the record of every packet that was sent before the call.
func (w *Watcher) Stop() (Record, error) {
	err := w.catchUp()
	if err != nil {
		return Record{}, err
	}
	record := Record{Messages: w.tracker.finish()}
	_, statistics, err := w.socket.SocketStats()
	if statistics.Drops() > 0 {
		record.Incomplete = fmt.Sprintf("%d packets came too fast to be recorded", statistics.Drops())
	}
	if w.Full() {
		record.Incomplete = "the hosts sent more than " + w.tracker.limit.String()
	}
	return record, err
}

// catchUp sends a marker over the router's loopback, and waits for read to reach it.
func (w *Watcher) catchUp() error {
	marker, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer marker.Close()
	for {
		_, err := marker.WriteTo(nil, marker.LocalAddr())
		if err != nil {
			return err
		}
		select {
		case err := <-w.done:
			return err
		case <-time.After(100 * time.Millisecond): // a full buffer has no room for the marker
		}
	}
}

func (w *Watcher) read() error {
	for {
		data, info, err := w.socket.ZeroCopyReadPacketData()
		if errors.Is(err, afpacket.ErrTimeout) {
			continue
		}
		if err != nil || info.InterfaceIndex == network.Loopback {
			return err
		}
		if !w.Full() {
			w.decode(data, info)
			w.full.Store(w.tracker.full())
		}
	}
}

// decode gives the tracker a packet between two hosts, and ignores any other.
func (w *Watcher) decode(data []byte, info gopacket.CaptureInfo) {
	ip, path, ok := w.decodeIP(data)
	if !ok {
		return
	}
	p := packet{time: info.Timestamp.Sub(w.began), arriving: network.AtPort(info.InterfaceIndex) == path.To}
	var tcp layers.TCP
	var udp layers.UDP
	var icmp layers.ICMPv4
	switch {
	case ip.Protocol == layers.IPProtocolTCP && decodes(&tcp, ip.Payload):
		p.flow = flow{Path: path, fromPort: uint16(tcp.SrcPort), toPort: uint16(tcp.DstPort)}
		w.tracker.segment(p, &tcp)
	case ip.Protocol == layers.IPProtocolUDP && decodes(&udp, ip.Payload):
		p.flow = flow{Path: path, fromPort: uint16(udp.SrcPort), toPort: uint16(udp.DstPort)}
		w.tracker.datagram(p, udp.Payload)
	case ip.Protocol == layers.IPProtocolICMPv4 && decodes(&icmp, ip.Payload) && icmp.TypeCode == portUnreachable:
		quoted, path, ok := w.decodeIP(icmp.Payload)
		if ok && decodes(&udp, quoted.Payload) {
			w.tracker.refuseDatagram(flow{Path: path, fromPort: uint16(udp.SrcPort), toPort: uint16(udp.DstPort)})
		}
	}
}

var portUnreachable = layers.CreateICMPv4TypeCode(layers.ICMPv4TypeDestinationUnreachable, layers.ICMPv4CodePort)

func (w *Watcher) decodeIP(data []byte) (ip layers.IPv4, path network.Path, ok bool) {
	if !decodes(&ip, data) || ip.Version != 4 || ip.FragOffset != 0 {
		return ip, path, false
	}
	from, fromHost := w.hosts[netip.AddrFrom4([4]byte(ip.SrcIP))]
	to, toHost := w.hosts[netip.AddrFrom4([4]byte(ip.DstIP))]
	return ip, network.Path{From: from, To: to}, fromHost && toHost
}

func decodes(layer gopacket.DecodingLayer, data []byte) bool {
	return layer.DecodeFromBytes(data, gopacket.NilDecodeFeedback) == nil
}
