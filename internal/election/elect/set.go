package elect

import (
	"ringcat/internal/cluster"
)

// A set holds IDs, a bit each, since a simulated run has one for every node.
type set struct {
	bits []uint64
	len  int
}

func (s *set) has(id cluster.ID) bool {
	word := int(id / 64)
	return word < len(s.bits) && s.bits[word]&(1<<(id%64)) != 0
}

// add reports whether id is new.
func (s *set) add(id cluster.ID) bool {
	if s.has(id) {
		return false
	}
	word := int(id / 64)
	if word >= len(s.bits) {
		s.bits = append(s.bits, make([]uint64, word+1-len(s.bits))...)
	}
	s.bits[word] |= 1 << (id % 64)
	s.len++
	return true
}
