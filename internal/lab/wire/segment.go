//go:build linux

package wire

import (
	"encoding/binary"

	"ringcat/internal/lab/network"
)

// A flow is one direction between two ports.
type flow struct {
	network.Path
	fromPort, toPort uint16
}

func (f flow) reverse() flow {
	return flow{Path: network.Path{From: f.To, To: f.From}, fromPort: f.toPort, toPort: f.fromPort}
}

// A segment is a TCP packet, as in RFC 9293.
type segment struct {
	flow
	sequence, acknowledgment uint32
	flags                    byte
	data                     []byte
}

// The flags of a segment.
const (
	fin = 1 << iota
	syn
	rst
	psh // its last byte ends a write
	ack
)

func (s segment) has(flag byte) bool { return s.flags&flag != 0 }

func parseSegment(path network.Path, payload []byte) (s segment, ok bool) {
	const shortestHeader = 20
	if len(payload) < shortestHeader {
		return s, false
	}
	headerSize := 4 * int(payload[12]>>4)
	if len(payload) < headerSize {
		return s, false
	}
	return segment{
		flow:           flow{path, binary.BigEndian.Uint16(payload), binary.BigEndian.Uint16(payload[2:])},
		sequence:       binary.BigEndian.Uint32(payload[4:]),
		acknowledgment: binary.BigEndian.Uint32(payload[8:]),
		flags:          payload[13],
		data:           payload[headerSize:],
	}, true
}
