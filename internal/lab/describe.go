//go:build linux

package lab

import (
	"fmt"
	"strings"

	"ringcat/internal/common/text"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// Printable makes a line of a program's safe to show. Unlike text.Printable, it keeps tabs.
func Printable(line string) string {
	columns := strings.Split(line, "\t")
	for i, column := range columns {
		columns[i] = text.Printable(column)
	}
	return strings.Join(columns, "\t")
}

// Names are the hosts' names, by number.
type Names []string

// NamesOf gives what hostname prints on each host.
func NamesOf(hosts []Host) Names {
	var names Names
	for _, host := range Every(hosts) {
		names = append(names, ownName(hosts, host))
	}
	return names
}

// FullNames gives the names as the nodes file has them.
func FullNames(hosts []Host) Names {
	var names Names
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	return names
}

// List joins the names of some hosts.
func (n Names) List(hosts []network.Host) string { return strings.Join(n.of(hosts), ", ") }

func (n Names) of(hosts []network.Host) []string {
	var names []string
	for _, host := range hosts {
		names = append(names, n[host])
	}
	return names
}

// Event puts an event in printable words.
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
		if event.Text == "" { // it was just ending
			return name + " is cut off"
		}
		return name + " is cut off while running " + text.Excerpt(event.Text)
	case OnWire:
		return n.Message(event.Message)
	case Fault:
		return n.fault(event.Step)
	default:
		return name + ": " + Printable(event.Text)
	}
}

func (n Names) fault(step Step) string {
	switch step.Action {
	case Block:
		return "the network parts " + n.List(step.Hosts) + " from " + n.List(step.Others)
	case Unblock:
		return "the network joins " + n.List(step.Hosts) + " to " + n.List(step.Others)
	case Hang:
		return n.List(step.Hosts) + " hangs"
	default:
		return n.List(step.Hosts) + " resumes"
	}
}

// Message puts a message in printable lines: one, or one for each line of its
// text, with a plus before all but the first.
func (n Names) Message(m wire.Message) string {
	heading := n[m.From] + " -> " + n[m.To]
	if m.Group.IsValid() {
		heading += " (to " + m.Group.String() + ")"
	}
	if m.Fate != wire.Delivered {
		heading += " (" + string(m.Fate) + ")"
	}
	if m.ArrivedAgain != 0 {
		heading += " (duplicated)"
	}
	if m.Repeats > 0 {
		heading += fmt.Sprintf(", %d times", m.Repeats+1)
	}
	if !m.IsLine() {
		return heading
	}
	var lines []string
	for line := range strings.SplitSeq(m.Text, "\n") {
		lines = append(lines, heading+": "+Printable(line))
	}
	return strings.Join(lines, "\n+ ")
}
