package sim

import (
	"math/bits"
	"slices"

	"ringcat/internal/election/elect"
)

// An IDWidth says how many bits an id takes.
type IDWidth string

// An id takes the bits that tell the nodes apart, or those of the largest id.
// The zero value is taken as BySize.
const (
	BySize IDWidth = "size"
	ByIDs  IDWidth = "ids"
)

func (s *Scenario) widths() elect.Widths {
	bySize := max(1, bits.Len(uint(s.size()-1)))
	widths := elect.Widths{ID: bySize, Count: bySize}
	if s.IDWidth == ByIDs {
		widths.ID = max(1, bits.Len64(slices.Max(s.Nodes.IDs)))
	}
	return widths
}
