package draw

import (
	"math"
	"strings"

	"ringcat/internal/study/trace"
)

// What the nodes print stands in a column beside the lanes, where no arrow crosses it.

const (
	longestPrinted = 64 // characters in the column
	columnGap      = 8
	printedRow     = 14
)

// printedText is a printed line as the column has it.
func (st *spaceTime) printedText(s *step) string {
	name := st.lanes[s.lane].name
	if s.stamp != nil {
		name += " [" + strings.Trim(st.stampText(s.stamp), "[]") + "]"
	}
	return name + ": " + clip(s.line, longestPrinted)
}

func (st *spaceTime) printedWidth() (width float64) {
	for _, s := range st.steps {
		if s.what == trace.Print {
			width = max(width, math.Ceil(textWidth(st.printedText(s)))+columnGap)
		}
	}
	return width
}

// printed marks a line on its lane, and leads the eye from there to its text.
func (st *spaceTime) printed(s *step) {
	at := st.at(s.lane, s.y)
	start := point{st.origin.x + st.width() - margin - st.column + columnGap, at.y}
	st.beginGroup("printed "+s.look.class, st.lanes[s.lane].name+": "+s.text)
	st.line("soft grid dots", at, start.plus(-4, 0))
	st.printf(`<path class="head" d="M%vm-3 -3h6v6h-6z"/>`, at)
	st.text("", start.plus(0, 4), st.printedText(s))
	st.endGroup()
}
