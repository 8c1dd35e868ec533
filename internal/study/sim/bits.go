package sim

import (
	"errors"
	"math/bits"
	"slices"

	"ringcat/internal/election/elect"
)

// An IDWidth says how many bits an id takes. It is a flag value.
type IDWidth string

// An id takes the bits that tell the nodes apart, or those of the largest id.
// The zero value is taken as BySize.
const (
	BySize IDWidth = "size"
	ByIDs  IDWidth = "ids"
)

// Set implements pflag.Value.
func (w *IDWidth) Set(s string) error {
	if IDWidth(s) != BySize && IDWidth(s) != ByIDs {
		return errors.New("want size or ids")
	}
	*w = IDWidth(s)
	return nil
}

func (w IDWidth) String() string { return string(w) }

// Type implements pflag.Value.
func (IDWidth) Type() string { return "name" }

func (s *Scenario) widths() elect.Widths {
	bySize := max(1, bits.Len(uint(s.size()-1)))
	widths := elect.Widths{ID: bySize, Count: bySize}
	if s.IDWidth == ByIDs {
		widths.ID = max(1, bits.Len64(slices.Max(s.Nodes.IDs)))
	}
	return widths
}
