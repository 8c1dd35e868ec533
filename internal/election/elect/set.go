package elect

import (
	"ringcat/internal/cluster"
)

// A set holds IDs, a bit each, since a simulated run has one for every node.
type set struct {
	bits []uint64
	len  int
}

// add reports whether id is new.
func (s *set) add(id cluster.ID) bool {
	word := int(id / 64)
	bit := uint64(1) << (id % 64)
	if word >= len(s.bits) {
		s.bits = append(s.bits, make([]uint64, word+1-len(s.bits))...)
	}
	if s.bits[word]&bit != 0 {
		return false
	}
	s.bits[word] |= bit
	s.len++
	return true
}
