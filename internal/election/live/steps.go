package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// In the assignment's run the node hands each line that the ring waits for to
// a script, and holds everything back until the script has taken the step:
//
//	node:    LINE
//	script:  save              only if the line decides the election
//	node:    saved COORDINATOR | unsaved
//	script:  send LINE
//
// The script's line must be the one that the rules call for. So what goes on
// the wire is still what the simulator has checked.

func (d *driver) handOver(step elect.Step) {
	if step.Received.Len() == 0 {
		d.BeforeInitiating()
	}
	d.tell(ring.Format(d.Names, step.Received))
}

func (d *driver) awaitStep(ctx context.Context, step elect.Step, decides bool) error {
	if decides {
		if err := d.expect(ctx, "save"); err != nil {
			return err
		}
		if d.save() {
			d.tell("saved " + d.Names.Name(d.result.Coordinator))
		} else {
			d.tell("unsaved")
		}
	}
	return d.expect(ctx, "send "+ring.Format(d.Names, step.Passed))
}

// tell ignores an error: a script that has gone is noticed by the end of its requests.
func (d *driver) tell(answer string) { _, _ = fmt.Fprintln(d.Answers, answer) }

func (d *driver) expect(ctx context.Context, want string) error {
	// A step that begins just before the deadline may still finish.
	limit := time.NewTimer(max(d.until(d.Env.Deadline), d.Env.Hop, explainAfter))
	defer limit.Stop()
	select {
	case request, open := <-d.requests:
		if !open {
			return context.Canceled
		}
		if request != want {
			return fmt.Errorf("the script asks for %s, but the rules call for %s", text.Excerpt(request), text.Excerpt(want))
		}
		return nil
	case <-limit.C:
		return errors.New("at the deadline, still waiting for the script to take its step")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// readRequests delivers the script's lines, and closes the channel after the last.
func readRequests(script io.Reader) <-chan string {
	requests := make(chan string)
	go func() {
		defer close(requests)
		_ = text.Stream(script, func(line string, _ error) { requests <- line }) // a failed read is the end
	}()
	return requests
}

// unexpected is the error for whatever comes from the script between two steps.
func unexpected(request string, open bool) error {
	if !open {
		return context.Canceled // the script has ended, and nobody is left to tell
	}
	return fmt.Errorf("the script asks for %s before it has received a line", text.Excerpt(request))
}
