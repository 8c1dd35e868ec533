//go:build linux

package lab

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
	"ringcat/internal/study/trace"
)

// WriteTrace writes a run in the format of ringctl draw.
func WriteTrace(out io.Writer, hosts []Host, result *Result) error {
	t := tracer{FullNames(hosts)}
	header := trace.Header{Nodes: t.names, Faults: result.Conditions.String(), Incomplete: result.Wire.Incomplete}
	events := slices.Concat(t.faults(result.Faults), t.lives(result.Events), t.prints(result.Printed), t.messages(result.Wire.Messages))
	slices.SortStableFunc(events, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
	writer := trace.NewWriter(out, header)
	for _, event := range events {
		event.Time = math.Round(event.Time*1e6) / 1e6
		writer.Write(event)
	}
	return writer.Err()
}

// A tracer puts what the lab saw in the terms of a trace.
type tracer struct{ names Names }

func (t tracer) event(host network.Host, at time.Duration, what trace.What) trace.Event {
	return trace.Event{Node: t.names[host], Time: at.Seconds(), What: what}
}

func (t tracer) lives(events []Event) []trace.Event {
	var traced []trace.Event
	crashed := map[network.Host]bool{}
	for _, event := range events {
		e := t.event(event.Host, event.Time, trace.Become)
		switch {
		case event.What == Started && crashed[event.Host]:
			e.What = trace.Restart
		case event.What == Started:
			e.State = "starts"
		case event.What == Crashed:
			e.What = trace.Crash
		case event.What == Ended:
			e.State = fmt.Sprint("exit ", event.Status)
		default:
			e.State = "cut off"
		}
		crashed[event.Host] = event.What == Crashed
		traced = append(traced, e)
	}
	return traced
}

func (t tracer) faults(steps []Step) []trace.Event {
	kinds := map[Action]trace.What{Block: trace.Partition, Unblock: trace.Heal, Hang: trace.Hang, Resume: trace.Resume}
	var traced []trace.Event
	for _, step := range steps {
		if len(step.Others) == 0 { // the router tells of each host that hangs or resumes by itself
			traced = append(traced, t.event(step.Hosts[0], step.At, kinds[step.Action]))
		} else {
			traced = append(traced, trace.Event{Time: step.At.Seconds(), What: kinds[step.Action], Side: t.names.of(step.Hosts), Others: t.names.of(step.Others)})
		}
	}
	return traced
}

func (t tracer) prints(lines []Event) []trace.Event {
	streams := map[What]trace.Stream{Stdout: trace.Stdout, Stderr: trace.Stderr}
	var traced []trace.Event
	for _, line := range lines {
		e := t.event(line.Host, line.Time, trace.Print)
		e.Line, e.Stream = line.Text, streams[line.What]
		traced = append(traced, e)
	}
	return traced
}

func (t tracer) messages(messages []wire.Message) []trace.Event {
	var traced []trace.Event
	isMalformed := malformedAmong(t.names)
	for _, m := range messages {
		send := t.event(m.From, m.Sent, trace.Send)
		send.Peer, send.Line, send.Malformed = t.names[m.To], m.Text, isMalformed(m.Text)
		send.ID, send.Protocol, send.Port = m.ID, string(m.Protocol), m.Ports[1]
		if m.Group.IsValid() {
			send.Group = m.Group.String()
		}
		receive := func(at time.Duration) trace.Event {
			e := send
			e.Node, e.Peer, e.Time, e.What = send.Peer, send.Node, at.Seconds(), trace.Receive
			return e
		}
		switch m.Fate {
		case wire.Lost:
			send.Fate = trace.Lost
			traced = append(traced, send)
		case wire.Unread:
			send.Fate = trace.Unread
			traced = append(traced, send)
		case wire.Refused, wire.Unanswered:
			traced = append(traced, send, trace.Event{Node: send.Node, Time: send.Time, What: trace.Failed, Peer: send.Peer})
		default:
			traced = append(traced, send, receive(m.Arrived))
		}
		if m.ArrivedAgain != 0 {
			traced = append(traced, receive(m.ArrivedAgain))
		}
	}
	return traced
}

var startsLikeRingLine = regexp.MustCompile(`^\s*[EC]\s*\[`)

// malformedAmong returns a test for a line that begins as an E or C line does,
// but is not one. Any other line may belong to a protocol of the program's own.
func malformedAmong(names Names) func(line string) bool {
	var builder cluster.Builder
	for _, name := range names {
		_ = builder.Add(name, "") // the names come from a ring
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
