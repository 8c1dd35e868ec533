package live

// This file is frozen. It is "ringctl inbox", on which the scripts of the first
// release take the ring's steps with timers of their own. Nothing else uses it,
// the simulator does not check it, and it gains no features.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
	"ringcat/internal/study/trace"
)

// hear is the next E or C line, if the input is one.
func (r *Run) hear(in input) (elect.Message, bool) {
	m, ok := r.decode(in)
	if !ok || !m.IsLine() {
		return m, false
	}
	r.received(m)
	return m, true
}

// decodeLine reads an E or C line in a request.
func (r *Run) decodeLine(line string) (elect.Message, error) {
	m, err := r.Decode(r.Env, r.Self, line)
	if err == nil && !m.IsLine() {
		err = ring.ErrMalformed
	}
	return m, err
}

// Filter copies the valid lines from heard to out, in their one form, and adds
// the timer events: "repeat" from settled on, and last of all "deadline".
func (r *Run) Filter(ctx context.Context, heard io.Reader, out io.Writer) error {
	end, err := r.begin()
	if err != nil {
		return err
	}
	defer end()
	lines, repeat, deadline := read(heard), time.After(r.Env.Wait), time.After(r.Env.Deadline)
	for err == nil {
		select {
		case in, open := <-lines:
			if !open {
				return nil
			}
			if m, ok := r.hear(in); ok {
				_, err = fmt.Fprintln(out, r.Encode(m))
			}
		case <-repeat:
			repeat = time.After(r.Env.Repeat())
			_, err = fmt.Fprintln(out, "repeat")
		case <-deadline:
			_, err = fmt.Fprintln(out, "deadline")
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

// Inbox is Filter at a script's pace: it writes one answer to each request.
//
//	receive     line WINNER LINE | repeat | deadline
//	send LINE   to PATIENCE HOST PORT | done
//	failed      the same, for the next try
//	delivered   done
//	keep E      no answer
//	save C      saved | unsaved, once the snapshot of both is on disk or is not
//
// It keeps only the one line that the script needs next, so neither a flood
// nor timer events can pile up while the script is busy sending.
func (r *Run) Inbox(ctx context.Context, heard, requests io.Reader, answers io.Writer) error {
	end, err := r.begin()
	if err != nil {
		return err
	}
	defer end()
	b := &inbox{Run: r, stage: ring.AwaitE, stalled: time.NewTicker(explainAfter)}
	lines, asked := read(heard), read(requests)
	for {
		answer, alarm := b.due()
		if answer == "" {
			select {
			case in, open := <-lines:
				if !open {
					return nil
				}
				if m, ok := r.hear(in); ok && b.next == nil && b.stage.Wants(m.Line(), r.Self) {
					b.next = &m
				}
			case request, open := <-asked:
				if !open {
					return nil
				}
				if answer, err = b.serve(request); err != nil {
					return err
				}
			case <-alarm:
			case <-b.stalled.C:
				b.explain()
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if answer != "" {
			if _, err := io.WriteString(answers, answer+"\n"); err != nil {
				return err
			}
		}
	}
}

type inbox struct {
	*Run
	stage     ring.Stage
	next      *elect.Message // the line that the stage waits for, once it has come
	kept      elect.Message  // the E of the snapshot
	receiving bool           // the script waits for an answer
	sentAt    time.Duration  // when the last send ended, or 0
	stalled   *time.Ticker

	// The send under way:
	line    ring.Line
	attempt attempt
	final   bool   // a failure passes the target over
	reason  string // of the last failure
}

// due answers a receive, or says when to look again.
func (b *inbox) due() (answer string, alarm <-chan time.Time) {
	if !b.receiving {
		return "", nil
	}
	repeat := b.Env.Wait
	if b.sentAt >= repeat {
		repeat = b.sentAt + b.Env.Repeat()
	}
	switch {
	case b.next != nil:
		winner := "-"
		if b.next.List.Len() > 0 {
			winner = b.Names.Name(b.next.List.Winner())
		}
		answer, b.next = "line "+winner+" "+b.Encode(*b.next), nil
	case b.until(b.Env.Deadline) <= 0:
		answer = "deadline"
		if !b.saved {
			b.Note("at the deadline, still waiting for " + b.awaits().Text(b.Names) + noDecision)
		}
	case b.until(repeat) <= 0:
		answer = "repeat"
	default:
		return "", time.After(b.until(min(repeat, b.Env.Deadline)))
	}
	b.receiving = false
	return answer, nil
}

func (b *inbox) serve(request input) (answer string, err error) {
	word, rest, _ := strings.Cut(request.line, " ")
	sending := b.line.List != nil
	switch {
	case word == "receive" && !sending:
		b.receiving = true
		return "", nil
	case word == "keep":
		b.kept, err = b.decodeLine(rest)
		return "", err
	case word == "save" && b.kept.Kind == elect.KindE:
		return b.save(rest)
	case word == "send":
		return b.send(rest)
	case word == "ringcat:": // a sender's own words, ahead of "failed"
		b.reason = request.line[strings.LastIndex(request.line, ": ")+2:]
		return "", nil
	case word == "delivered" && sending:
		b.delivered(b.attempt)
		return b.offer(cluster.Nobody), nil
	case word == "failed" && sending:
		b.failed(b.attempt, b.reason)
		if b.until(b.Env.Deadline) <= 0 {
			return b.offer(cluster.Nobody), nil
		}
		if !b.final {
			return b.offer(b.attempt.to), nil
		}
		return b.offer(ring.TargetAfter(&b.Env.Topology, b.line, b.Self, b.attempt.to)), nil
	}
	return "", errors.Join(request.err, fmt.Errorf("unexpected request %s", text.Excerpt(request.line)))
}

// save is done here, where no process has to start while the ring waits.
func (b *inbox) save(line string) (answer string, err error) {
	c, err := b.decodeLine(line)
	if err != nil {
		return "", err
	}
	if c.Kind != elect.KindC {
		return "", fmt.Errorf("cannot save %s, which is not a C", text.Excerpt(line))
	}
	if err := b.store(&elect.Snapshot{Decision: elect.Decision{Coordinator: c.List.Winner(), E: b.kept.List, C: c.List}}); err != nil {
		b.Note(err.Error())
		return "unsaved", nil
	}
	return "saved", nil
}

// send learns from a line how far the script has come, and names its first target.
func (b *inbox) send(line string) (answer string, err error) {
	m, err := b.decodeLine(line)
	if err != nil {
		return "", err
	}
	if m.List.Len() > 0 && !m.List.Has(b.Self) {
		return "", fmt.Errorf("cannot send %s, which does not name this node", text.Excerpt(line))
	}
	b.line, b.attempt = m.Line(), attempt{cluster.Nobody, m.Kind, b.Encode(m)}
	stage := b.stage
	switch {
	case m.List.Len() == 0 || b.saved:
	case m.Kind == elect.KindC:
		stage, b.saved = ring.AwaitC, true
		if m.List.Winner() == b.Self {
			b.become(elect.Leader)
		} else {
			b.become(elect.Follower)
		}
		b.record(trace.Event{What: trace.Decide}, m.List.Winner())
		b.record(trace.Event{What: trace.Cut}, cluster.Nobody)
		b.absent(ring.Absent(&b.Env.Topology, m.List))
	case m.List.Initiator() == b.Self:
		stage = ring.AwaitReturn
		b.become(elect.Initiator)
	default:
		stage = ring.AwaitC
		b.become(elect.Joined)
	}
	if stage != b.stage {
		b.stage, b.next = stage, nil
		b.stalled.Reset(explainAfter)
	}
	return b.offer(ring.TargetAfter(&b.Env.Topology, b.line, b.Self, cluster.Nobody)), nil
}

// offer names a target, or ends the send. A new target first gets one try
// without patience: that is the try which a script can start in advance, and
// its failure tells the reason for a long wait.
func (b *inbox) offer(to cluster.ID) string {
	if to == cluster.Nobody {
		b.line, b.sentAt = ring.Line{}, time.Since(b.start)
		return "done"
	}
	patience := max(0, b.until(min(b.Env.Wait, b.Env.Deadline)))
	if !b.line.Patient() {
		patience = 0
	}
	b.final = true
	if to != b.attempt.to {
		b.attempt.to, b.reason = to, ""
		b.final, patience = patience == 0, 0
	}
	b.attempting(b.attempt)
	return fmt.Sprintf("to %s %s %d", arg.Seconds(patience), b.Names.Nodes[to].Host(), b.Names.Nodes[to].Port)
}

func (b *inbox) awaits() elect.Explanation {
	return elect.Explanation{Phrase: b.stage.Awaited() + " from %s", Nodes: []cluster.ID{b.Env.Previous(b.Self)}}
}

func (b *inbox) explain() {
	if b.line.List != nil && b.line.Patient() {
		b.waiting(elect.Explanation{Phrase: "%s to listen", Nodes: []cluster.ID{b.attempt.to}}, b.reason)
	} else {
		b.waiting(b.awaits(), "")
	}
}
