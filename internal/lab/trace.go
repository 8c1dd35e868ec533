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
	names := FullNames(hosts)
	header := trace.Header{Nodes: names, Faults: result.Conditions.String(), Incomplete: result.Wire.Incomplete}
	events := traceEvents(names, slices.Concat(result.Faults, result.Events, result.Printed))
	events = append(events, traceMessages(names, result.Wire.Messages)...)
	slices.SortStableFunc(events, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
	writer := trace.NewWriter(out, header)
	for _, event := range events {
		event.Time = math.Round(event.Time*1e6) / 1e6
		writer.Write(event)
	}
	return writer.Err()
}

// traceEvents puts what the lab saw in the terms of a trace.
func traceEvents(names Names, events []Event) []trace.Event {
	faults := map[Action]trace.What{Block: trace.Partition, Unblock: trace.Heal, Hang: trace.Hang, Resume: trace.Resume}
	streams := map[What]trace.Stream{Stdout: trace.Stdout, Stderr: trace.Stderr}
	crashed := map[network.Host]bool{}
	var traced []trace.Event
	for _, event := range events {
		e := trace.Event{Node: names[event.Host], Time: event.Time.Seconds(), What: trace.Become}
		switch event.What {
		case Started:
			if crashed[event.Host] {
				e.What = trace.Restart
			} else {
				e.State = "starts"
			}
			crashed[event.Host] = false
		case Crashed:
			e.What = trace.Crash
			crashed[event.Host] = true
		case Ended:
			e.State = fmt.Sprint("exit ", event.Status)
		case CutOff:
			e.State = "cut off"
		case Fault:
			e.What = faults[event.Step.Action]
			if len(event.Step.Others) > 0 { // it befalls the network, and no one host
				e.Node, e.Side, e.Others = "", names.of(event.Step.Hosts), names.of(event.Step.Others)
			}
		default:
			e.What, e.Line, e.Stream = trace.Print, event.Text, streams[event.What]
		}
		traced = append(traced, e)
	}
	return traced
}

func traceMessages(names Names, messages []wire.Message) []trace.Event {
	var traced []trace.Event
	isMalformed := malformedAmong(names)
	for _, m := range messages {
		send := trace.Event{Node: names[m.From], Time: m.Sent.Seconds(), What: trace.Send}
		send.Peer, send.Line, send.Malformed = names[m.To], m.Text, isMalformed(m.Text)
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
		_ = builder.Add(name) // the names come from a ring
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
