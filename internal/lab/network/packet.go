//go:build linux

package network

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// A Packet is an IPv4 packet, as in RFC 791.
type Packet []byte

const shortestHeader = 20

func (p Packet) isValid() bool {
	return len(p) >= shortestHeader && p[0]>>4 == 4 && len(p) >= p.headerSize()
}

func (p Packet) headerSize() int { return 4 * int(p[0]&0x0f) }

// ID is shared by the fragments of a datagram.
func (p Packet) ID() uint16 { return binary.BigEndian.Uint16(p[4:]) }

// Fragment tells where the payload belongs in its datagram, and whether it is the end.
func (p Packet) Fragment() (offset int, isLast bool) {
	const moreFragments, offsetMask = 0x2000, 0x1fff
	field := binary.BigEndian.Uint16(p[6:])
	return 8 * int(field&offsetMask), field&moreFragments == 0
}

// Protocol is the number of TCP, UDP or another.
func (p Packet) Protocol() byte { return p[9] }

// Destination is the address that the packet was sent to.
func (p Packet) Destination() netip.Addr { return netip.AddrFrom4([4]byte(p[16:20])) }

// Payload is what follows the header.
func (p Packet) Payload() []byte { return p[p.headerSize():] }

// dropUDPChecksum marks a datagram as having no checksum. Its sender may have
// left the sum for a network card to finish.
func (p Packet) dropUDPChecksum() {
	offset, _ := p.Fragment()
	if p.Protocol() == unix.IPPROTO_UDP && offset == 0 && len(p.Payload()) >= 8 {
		clear(p.Payload()[6:8])
	}
}
