package draw

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ringcat/internal/study/trace"
)

// Text writes the space-time diagram as text, an event to a row.
//
// An arrow is level, so it can stand for both its ends only if nothing happens
// at the receiver in between. Otherwise it ends in a number, and the arrival
// gets a row of its own. With clocks every arrival has a row, for its stamp.
func (d *Diagram) Text(w io.Writer, colour bool) error {
	// Nothing causes a restart or a partition, and --grep hides causes, so only
	// their moments can place those steps.
	rows := d.steps
	switch {
	case d.watched:
	case d.Grep != nil, d.ordered && (d.Times || d.hasStep(trace.Restart) || d.partitions != nil):
		rows = d.byMoment()
	default:
		rows = d.place(laneStyle{}).rows
	}

	t := &textWriter{Diagram: d, out: bufio.NewWriter(w), coloured: colour, laneWidth: 4}
	t.numbers = map[*message]int{}
	t.remaining = make([][]*step, len(d.lanes))
	for _, l := range d.lanes {
		t.laneWidth = max(t.laneWidth, len(l.name)+1)
		if l.traced {
			t.rails = append(t.rails, '|')
		} else {
			t.rails = append(t.rails, ':')
		}
	}
	for _, s := range rows {
		t.timeWidth = max(t.timeWidth, len("time"), len(timeText(s)))
		t.stampWidth = max(t.stampWidth, len(d.Clocks), len(d.stampText(s.stamp)))
		if !s.isAnnotation() {
			t.remaining[s.lane] = append(t.remaining[s.lane], s)
		}
	}
	t.heading()
	for _, s := range rows {
		if !s.isAnnotation() {
			t.remaining[s.lane] = t.remaining[s.lane][1:]
		}
		t.step(s)
	}
	return t.out.Flush()
}

type textWriter struct {
	*Diagram
	out        *bufio.Writer
	coloured   bool
	laneWidth  int
	timeWidth  int
	stampWidth int
	rails      []byte           // what each lane looks like at present
	remaining  [][]*step        // by lane, the events that are still to be written
	numbers    map[*message]int // of the messages whose arrival has its own row
}

// timeText is a step's time, to a millionth.
func timeText(s *step) string {
	fixed := strconv.FormatFloat(s.time, 'f', 6, 64)
	return clip(strings.TrimSuffix(strings.TrimRight(fixed, "0"), "."), longestWord)
}

// columns begin a row, with the time and the stamp if those are wanted.
func (t *textWriter) columns(time, stamp string) (text string) {
	if t.Times {
		text += fmt.Sprintf("%-*s  ", t.timeWidth, time)
	}
	if t.Clocks != "" {
		text += fmt.Sprintf("%-*s  ", t.stampWidth, stamp)
	}
	return text
}

func (t *textWriter) heading() {
	names := t.columns("time", string(t.Clocks))
	for _, l := range t.lanes {
		names += fmt.Sprintf("%-*s", t.laneWidth, l.name)
	}
	fmt.Fprintf(t.out, "%s\n\n%s\n", t.title(), strings.TrimRight(names, " "))
}

func (t *textWriter) step(s *step) {
	switch s.what {
	case trace.Send:
		t.send(s)
	case trace.Receive:
		t.receive(s)
	case trace.Partition, trace.Heal:
		t.row(s, 0, strings.Repeat(s.glyph, (len(t.lanes)-1)*t.laneWidth+1), s.text)
	default:
		t.row(s, s.lane*t.laneWidth, s.glyph, t.lanes[s.lane].name+": "+s.text)
	}
	if s.stops() {
		t.rails[s.lane] = ' '
	}
	if s.revives() {
		t.rails[s.lane] = '|'
	}
}

func (t *textWriter) send(s *step) {
	m := s.message
	caption := t.wording(m) + m.remark()
	right, left := ">", "<"
	if m.fellShort() {
		right, left = "x", "x"
	} else if m.received != nil && t.remaining[m.to][0] != m.received {
		t.numbers[m] = len(t.numbers) + 1
		caption = fmt.Sprintf("#%d %s", t.numbers[m], caption)
		right, left = ")", "("
	}
	shaft := strings.Repeat("-", max(abs(m.to-m.from)*t.laneWidth-2, 0))
	switch {
	case m.to > m.from:
		t.row(s, m.from*t.laneWidth, "o"+shaft+right, caption)
	case m.to < m.from:
		t.row(s, m.to*t.laneWidth+1, left+shaft+"o", caption)
	case m.group != "":
		t.row(s, m.from*t.laneWidth, "o"+left, caption)
	default:
		t.row(s, m.from*t.laneWidth, "o"+left, caption+" to itself")
	}
}

// receive writes an arrival, unless the row of its send has shown it.
func (t *textWriter) receive(s *step) {
	m, name := s.message, t.lanes[s.lane].name
	column := s.lane * t.laneWidth
	if t.numbers[m] > 0 {
		t.row(s, column, "@", fmt.Sprintf("%s gets #%d, %s", name, t.numbers[m], t.wording(m)))
		return
	}
	if m.sent != nil && m.fate != duplicate && t.Clocks == "" {
		return
	}
	from := ""
	if m.from != nobody {
		from = " from " + t.lanes[m.from].name
	}
	t.row(s, column, "@", name+" gets "+t.wording(m)+from+m.remark())
}

// row writes the rails with a figure over them, in the colour of the step's message.
func (t *textWriter) row(s *step, column int, figure, caption string) {
	rails := []byte(strings.Repeat(" ", (len(t.lanes)-1)*t.laneWidth+4))
	for i, rail := range t.rails {
		rails[i*t.laneWidth] = rail
	}
	before, after := string(rails[:column]), string(rails[column+len(figure):])
	if t.coloured && s.message != nil {
		on, off := "\x1b["+palette[t.colour(s.message)].ansi+"m", "\x1b[m"
		figure = on + figure + off
		caption = on + caption + off
	}
	fmt.Fprint(t.out, t.columns(timeText(s), t.stampText(s.stamp)), before, figure, after, caption, "\n")
}
