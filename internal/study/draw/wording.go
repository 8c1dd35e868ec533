package draw

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"ringcat/internal/cluster"
)

// How many characters of a trace's text are shown.
const (
	longestWord = 20
	longestName = 39 // an IPv6 address fits
	longestLine = 160
)

func clip(s string, most int) string {
	if len(s) <= most || utf8.RuneCountInString(s) <= most {
		return s
	}
	return fmt.Sprintf("%.*s...", most-3, s)
}

// plural gives "1 node" or "2 nodes".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// shortNames maps each name to its first label, unless two would be alike.
func shortNames(names []string) map[string]string {
	uses := map[string]int{}
	for _, name := range names {
		uses[cluster.Short(name)]++
	}
	short := map[string]string{}
	for _, name := range names {
		label := cluster.Short(name)
		if uses[label] > 1 {
			label = name
		}
		short[name] = clip(label, longestName)
	}
	return short
}

// title says what ran and how it ended.
func (d *Diagram) title() string {
	title := plural(len(d.lanes), "node")
	if d.header.Algorithm != "" {
		title = clip(d.header.Algorithm, longestName) + " on " + title
	}
	if d.header.Snapshot != "" && d.header.Snapshot != defaultSnapshot {
		title += ", " + clip(d.header.Snapshot, longestName) + " snapshot"
	}
	if d.header.Faults != "" {
		title += ", with " + clip(d.header.Faults, longestPrinted)
	}
	var winners []string
	for _, l := range d.lanes {
		if l.winner {
			winners = append(winners, l.name)
		}
	}
	switch {
	case len(winners) == 1:
		return title + ": " + winners[0] + " is the coordinator"
	case len(winners) > 1:
		return title + ": the nodes disagree, between " + strings.Join(winners, " and ")
	case d.header.Algorithm == "":
		return title // a trace of the network alone cannot tell who decided
	}
	return title + ": no coordinator"
}

// id is the short name of the candidate that a message speaks for, or "".
func (d *Diagram) id(m *message) string {
	id := m.field("id")
	short, named := d.short[id]
	if named {
		return short
	}
	return clip(id, longestWord)
}

// wording is a line as it is shown: with short names, and without the protocol
// and the sender, which the picture gives. A malformed line is shown as it is.
func (d *Diagram) wording(m *message) string {
	switch {
	case m.line == "" && m.fate == failed:
		return "a call"
	case m.line == "" && !m.isCall:
		return "an empty datagram"
	case m.line == "":
		return "an empty line"
	case m.malformed:
		return clip(m.line, longestLine)
	}
	line := m.line
	words := strings.SplitN(line, " ", 4)
	if m.hasFields && len(words) > 2 && strings.HasPrefix(words[2], "from=") {
		line = strings.Join(append(words[1:2], words[3:]...), " ")
	}
	var shown strings.Builder
	for line != "" && shown.Len() <= utf8.UTFMax*longestLine {
		end := strings.IndexAny(line, " ,=[]")
		if end < 0 {
			end = len(line)
		}
		short, named := d.short[line[:end]]
		if named {
			shown.WriteString(short)
		} else {
			end = max(end, 1)
			shown.WriteString(line[:end])
		}
		line = line[end:]
	}
	return clip(shown.String(), longestLine)
}

// remark says what was unusual about a message, if anything.
func (m *message) remark() string {
	var parts []string
	if m.group != "" {
		parts = append(parts, "to "+clip(m.group, longestName))
	}
	if m.malformed {
		parts = append(parts, "malformed")
	}
	if m.fate != arrived {
		parts = append(parts, string(m.fate))
	}
	if m.count > 1 {
		parts = append(parts, fmt.Sprint(m.count, " times"))
	}
	if m.recorded {
		parts = append(parts, "saved as in flight")
	}
	if m.sent == nil {
		parts = append(parts, "sent outside the traces")
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// tooltip says all that is known of a message.
func (d *Diagram) tooltip(m *message) string {
	sender := "?"
	if m.from != nobody {
		sender = d.lanes[m.from].name
	}
	return sender + " to " + d.lanes[m.to].name + ": " + d.wording(m) + m.remark()
}

// captions are the labels that would do for an arrow, the fullest first.
func (d *Diagram) captions(m *message) []string {
	if m.fate == duplicate {
		return []string{"duplicate"}
	}
	captions := d.lineCaptions(m)
	if m.count == 1 {
		return captions
	}
	times := fmt.Sprint("×", m.count)
	for i := range captions {
		captions[i] += " " + times
	}
	return append(captions, times)
}

func (d *Diagram) lineCaptions(m *message) []string {
	id, wording := d.id(m), d.wording(m)
	switch {
	case m.line == "":
		return []string{wording}
	case id != "":
		for _, counter := range []string{"left", "hops"} {
			value := clip(m.field(counter), longestWord)
			if value != "" {
				counted := id + ", " + counter + "=" + value
				return []string{m.kind + " " + counted, counted, id}
			}
		}
		return []string{m.kind + " " + id, id}
	case !m.malformed && (m.kind == "E" || m.kind == "C") && strings.HasSuffix(m.line, "]") && strings.Contains(m.line, ","):
		return []string{wording, fmt.Sprintf("%s [%d names]", m.kind, strings.Count(m.line, ",")+1), m.kind}
	case m.field("from") != "":
		return []string{m.kind}
	}
	return []string{wording, clip(wording, 24), cmp.Or(m.kind, clip(wording, 12))}
}
