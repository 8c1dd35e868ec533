//go:build linux

package lab

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
	"ringcat/internal/study/trace"
)

// Printable makes a line of a program's safe to show. Unlike text.Printable, it keeps tabs.
func Printable(line string) string {
	columns := strings.Split(line, "\t")
	for i, column := range columns {
		columns[i] = text.Printable(column)
	}
	return strings.Join(columns, "\t")
}

// Names are the hosts' own names, by number.
type Names []string

// NamesOf gives what hostname prints on each host.
func NamesOf(hosts []Host) Names {
	var names Names
	for _, host := range Every(hosts) {
		names = append(names, ownName(hosts, host))
	}
	return names
}

// List joins the names of some hosts.
func (n Names) List(hosts []network.Host) string {
	var names []string
	for _, host := range hosts {
		names = append(names, n[host])
	}
	return strings.Join(names, ", ")
}

// Event puts an event in one printable line.
func (n Names) Event(event Event) string {
	name := n[event.Host]
	switch event.What {
	case Started:
		return name + " starts"
	case Ended:
		return fmt.Sprintf("%s ends with status %d", name, event.Status)
	case Crashed:
		return name + " crashes"
	case CutOff:
		return name + " is cut off while running " + text.Excerpt(event.Text)
	case OnWire:
		return n.Message(event.Message)
	default:
		return name + ": " + Printable(event.Text)
	}
}

// Message puts a message in one printable line.
func (n Names) Message(m wire.Message) string {
	line := n[m.From] + " -> " + n[m.To]
	if m.Fate != wire.Delivered {
		line += " (" + string(m.Fate) + ")"
	}
	if m.Repeats > 0 {
		line += fmt.Sprintf(", %d times", m.Repeats+1)
	}
	if m.IsLine() {
		line += ": " + Printable(m.Text)
	}
	return line
}

// WriteTrace writes a run in the format of ringctl draw.
func WriteTrace(out io.Writer, hosts []Host, result *Result) error {
	var header trace.Header
	for _, host := range hosts {
		header.Nodes = append(header.Nodes, host.Name)
	}
	events := slices.Concat(lifeEvents(hosts, result.Events), wireEvents(hosts, result.Wire.Messages))
	slices.SortStableFunc(events, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
	writer := trace.NewWriter(out, header)
	for _, event := range events {
		writer.Write(event)
	}
	return writer.Err()
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

func lifeEvents(hosts []Host, events []Event) []trace.Event {
	var traced []trace.Event
	crashed := map[network.Host]bool{}
	for _, event := range events {
		t := trace.Event{Node: hosts[event.Host].Name, Time: seconds(event.Time), What: trace.Become}
		switch {
		case event.What == Started && crashed[event.Host]:
			t.What = trace.Restart
		case event.What == Started:
			t.State = "starts"
		case event.What == Crashed:
			t.What = trace.Crash
		case event.What == Ended:
			t.State = fmt.Sprint("exit ", event.Status)
		default:
			t.State = "cut off"
		}
		crashed[event.Host] = event.What == Crashed
		traced = append(traced, t)
	}
	return traced
}

func wireEvents(hosts []Host, messages []wire.Message) []trace.Event {
	var traced []trace.Event
	isMalformed := malformedAmong(hosts)
	for _, m := range messages {
		from, to := hosts[m.From].Name, hosts[m.To].Name
		send := trace.Event{Node: from, Time: seconds(m.Sent), What: trace.Send, Peer: to, Line: m.Text, Malformed: isMalformed(m.Text)}
		traced = append(traced, send)
		switch m.Fate {
		case wire.Delivered, wire.Empty:
			receive := send
			receive.Node, receive.Time, receive.What, receive.Peer = to, seconds(m.Arrived), trace.Receive, from
			traced = append(traced, receive)
		case wire.Lost, wire.Refused, wire.Unanswered:
			traced = append(traced, trace.Event{Node: from, Time: send.Time, What: trace.Failed, Peer: to})
		case wire.Unread: // a send with no receive says so
		}
	}
	return traced
}

var startsLikeRingLine = regexp.MustCompile(`^\s*[EC]\s*\[`)

// malformedAmong returns a test for a line that begins as an E or C line does,
// but is not one. Any other line may belong to a protocol of the program's own.
func malformedAmong(hosts []Host) func(line string) bool {
	var builder cluster.Builder
	for _, host := range hosts {
		_ = builder.Add(host.Name, "") // the names come from a ring
	}
	nodes := builder.Ring(cluster.Highest)
	return func(line string) bool {
		if !startsLikeRingLine.MatchString(line) {
			return false
		}
		_, err := ring.Parse(nodes, line)
		return err != nil
	}
}
