package draw

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"ringcat/internal/election/trace"
)

// Text writes the diagram in ASCII, an event to a row.
//
// An arrow is level, so it can stand for both its ends only if nothing happens
// at the receiver in between. Otherwise it ends in a number, and the arrival
// gets a row of its own.
func (d *Diagram) Text(w io.Writer, colour bool) error {
	t := &page{Diagram: d, out: bufio.NewWriter(w), tinted: colour, pitch: 4, numbers: map[*message]int{}}
	for _, l := range d.lanes {
		t.pitch = max(t.pitch, len(l.name)+1)
		t.rest = append(t.rest, nil)
		t.rails = append(t.rails, map[bool]byte{true: '|', false: ':'}[l.traced])
	}
	for _, s := range d.steps {
		t.rest[s.lane] = append(t.rest[s.lane], s)
	}
	names := ""
	for _, l := range d.lanes {
		names += fmt.Sprintf("%-*s", t.pitch, l.name)
	}
	fmt.Fprintf(t.out, "%s\n\n%s\n", d.title(), strings.TrimRight(names, " "))
	for _, s := range d.steps {
		t.rest[s.lane] = t.rest[s.lane][1:]
		t.step(s)
	}
	return t.out.Flush()
}

type page struct {
	*Diagram
	out     *bufio.Writer
	tinted  bool
	pitch   int
	rails   []byte
	rest    [][]*step        // by lane, what is still to be written
	numbers map[*message]int // of those whose arrival has its own row
}

func (t *page) step(s *step) {
	m, name := s.message, t.lanes[s.lane].name
	switch s.what {
	case trace.Send:
		t.send(m)
	case trace.Receive:
		if number := t.numbers[m]; number > 0 {
			t.row(s.lane*t.pitch, "@", fmt.Sprintf("%s gets #%d, %s", name, number, t.wording(m)), m)
		} else if m.sent == nil || m.fate == duplicate {
			from := ""
			if m.from != nobody {
				from = " from " + t.lanes[m.from].name
			}
			t.row(s.lane*t.pitch, "@", name+" gets "+t.wording(m)+from+m.remark(), m)
		}
	case trace.Cut:
		t.row(s.lane*t.pitch, "=", name+": "+s.text, nil)
	case trace.Crash, trace.GiveUp:
		t.row(s.lane*t.pitch, "X", name+": "+s.text, nil)
		t.rails[s.lane] = ' '
	default:
		t.row(s.lane*t.pitch, "*", name+": "+s.text, nil)
	}
}

func (t *page) send(m *message) {
	caption := t.wording(m) + m.remark()
	right, left := ">", "<"
	if m.fate != arrived {
		right, left = "x", "x"
	} else if m.received != nil && t.rest[m.to][0] != m.received {
		t.numbers[m] = len(t.numbers) + 1
		caption, right, left = fmt.Sprintf("#%d %s", t.numbers[m], caption), ")", "("
	}
	shaft := strings.Repeat("-", max(max(m.to-m.from, m.from-m.to)*t.pitch-2, 0))
	switch {
	case m.to > m.from:
		t.row(m.from*t.pitch, "o"+shaft+right, caption, m)
	case m.to < m.from:
		t.row(m.to*t.pitch+1, left+shaft+"o", caption, m)
	default:
		t.row(m.from*t.pitch, "o"+left, caption+" to itself", m)
	}
}

// row writes the rails with a figure over them, in the colour of m if there is one.
func (t *page) row(column int, figure, caption string, m *message) {
	rails := []byte(strings.Repeat(" ", (len(t.lanes)-1)*t.pitch+4))
	for i, rail := range t.rails {
		rails[i*t.pitch] = rail
	}
	on, off := "", ""
	if t.tinted && m != nil {
		on, off = "\x1b["+palette[t.colour(m.kind)].ansi+"m", "\x1b[m"
	}
	fmt.Fprint(t.out, string(rails[:column]), on, figure, off, string(rails[column+len(figure):]), on, caption, off, "\n")
}
