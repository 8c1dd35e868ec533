//go:build linux

package lab

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// How much is recorded outside a sandbox.
var wireLimit = wire.Limit{Messages: 500_000, MiB: 256}

const maxRecordedLines, maxRecordedMiB = 500_000, 256

// A router follows a plan. One goroutine takes the steps and owns the fields
// above the mutex. Others read the hosts' output and carry their packets.
type router struct {
	plan    Plan
	until   *regexp.Regexp // or nil
	limits  *limits        // nil outside a sandbox
	network *network.Network
	carrier network.Switch
	watcher *wire.Watcher // nil unless the plan watches
	layout  layout
	began   time.Time

	steps    []Step  // those that are yet to be taken
	boots    []*boot // each host's latest, or nil
	starts   int     // how many boots there have been
	endings  chan *boot
	news     chan struct{} // a host has matched, or has no process left
	workload workload
	excused  time.Duration // the time of computing that has not counted as idle
	meter    coreMeter

	speakers []atomic.Pointer[boot] // the same as boots, for the switch's goroutines

	mu           sync.Mutex
	updates      chan update
	result       Result
	seen         map[wire.Message]bool // the path and text of each message that has arrived
	lastProgress time.Duration
	printed      amount
}

// followPlan is the router's side of Run.
func followPlan(input io.Reader, output io.Writer) error {
	r := &router{
		updates: make(chan update, 256), endings: make(chan *boot), news: make(chan struct{}, 1),
		seen: map[wire.Message]bool{},
	}
	err := gob.NewDecoder(input).Decode(&r.plan)
	if err != nil {
		return err
	}
	interrupted := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, input) // however it ends
		close(interrupted)
	}()

	go func() {
		err := r.setUp()
		if err == nil {
			err = r.run(interrupted)
		}
		r.mu.Lock() // for good, since no event may follow
		if err != nil {
			r.updates <- update{Failure: err.Error(), BadFolder: errors.As(err, new(FolderError))}
		} else {
			r.updates <- update{Result: &r.result}
		}
	}()
	return send(output, r.updates)
}

func (r *router) now() time.Duration { return time.Since(r.began) }

// wake has the router see whether the run is over. Any goroutine may call it.
func (r *router) wake() {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

// inspectionPeriod is how often the limits are checked. Looking is most of what an idle sandbox costs.
const inspectionPeriod = 200 * time.Millisecond

// run takes the steps until there is nothing to wait for, or a reason to stop.
func (r *router) run(interrupted <-chan struct{}) error {
	inspections := time.NewTicker(inspectionPeriod)
	defer inspections.Stop()
	timeIsUp := time.After(r.plan.Timeout) // which may fall between two inspections
	for r.result.Stopped == "" {
		err := r.takeDueSteps()
		if err != nil {
			return err
		}
		if r.isOver() {
			break
		}
		select {
		case b := <-r.endings:
			if b.failure != nil && b.running {
				return b.failure
			}
			r.markEnded(b, Event{What: Ended, Status: b.status})
		case <-interrupted:
			r.result.Stopped = "interrupted"
		case err := <-r.network.Failed():
			return err
		case <-r.news:
		case <-r.nextLook():
		case <-timeIsUp:
			if r.limits == nil { // a sandbox's inspection first gives back lost time
				r.result.Stopped = r.overdue()
			}
		case <-inspections.C:
			r.inspect()
			r.result.Stopped = cmp.Or(r.result.Stopped, r.overdue())
		}
	}
	return r.finish()
}

// isOver reports whether there is nothing more to wait for.
func (r *router) isOver() bool {
	if slices.ContainsFunc(r.steps, func(s Step) bool { return s.Action == Start }) {
		return false
	}
	anyLive := func(test func(*boot) bool) bool {
		return slices.ContainsFunc(r.boots, func(b *boot) bool { return test(b) && !r.isHungForGood(b) })
	}
	if r.until != nil {
		return !anyLive(func(b *boot) bool { return (b.isRunning() || b.hasProcesses()) && !b.matched.Load() })
	}
	return !anyLive((*boot).isRunning) && (r.idleFor() >= r.plan.Linger || !anyLive((*boot).hasProcesses))
}

// markEnded emits the event that ends a boot's command, unless one has already.
func (r *router) markEnded(b *boot, ending Event) {
	if !b.isRunning() {
		return
	}
	b.running = false
	ending.Host = b.host
	r.emit(ending)
}

// overdue gives the reason to stop if time has run out, or else "".
func (r *router) overdue() string {
	if r.isOutOfTime() {
		return fmt.Sprintf("the limit of %g s had passed", r.plan.Timeout.Seconds())
	}
	if r.plan.Patience > 0 && r.idleFor() > r.plan.Patience {
		return fmt.Sprintf("nothing new had happened for %g s", r.plan.Patience.Seconds())
	}
	return ""
}

func (r *router) idleFor() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.now() - r.lastProgress
}

// inspect lets the watcher's time pass, and stops a run that has passed one of the sandbox's limits.
func (r *router) inspect() {
	if r.watcher != nil {
		r.watcher.Tick()
	}
	if r.limits == nil || r.result.Runaway {
		return
	}
	processes := hostProcesses()
	r.measureStarvation(processes)
	r.mu.Lock()
	printed := r.printed
	if r.workload.isComputing(processes) && r.excused < r.plan.Patience {
		r.excused += inspectionPeriod
		r.lastProgress = min(r.now(), r.lastProgress+inspectionPeriod)
	}
	r.mu.Unlock()
	excess := r.limits.findExcess(processes, printed, r.watcher != nil && r.watcher.Full())
	if excess != "" {
		r.result.Stopped, r.result.Runaway = excess, true
	}
}

// finish ends what is left, and completes the result.
func (r *router) finish() error {
	r.inspect()
	r.meter.isStopped = true
	r.cutOff()
	if r.plan.Grace > 0 && !r.result.Runaway {
		r.terminate()
	}
	r.kill(Every(r.plan.Hosts))
	err := r.finishWire()
	r.inspect()
	if r.plan.Sandbox != nil {
		r.result.Files = r.layout.collectText(r.plan.Hosts)
	}
	if r.plan.KeepFiles {
		r.result.Written, r.result.NotKept = r.layout.collectWhole(r.plan.Hosts)
	}
	return err
}

// cutOff records where each host has got to, before any is told to end.
func (r *router) cutOff() {
	running := sync.OnceValue(hostProcesses)
	for _, b := range r.boots {
		if b == nil {
			continue
		}
		b.catchUp()
		if b.matched.Load() {
			r.result.Matched = append(r.result.Matched, b.host)
		} else if r.until != nil && !r.isHungForGood(b) {
			r.result.Unmatched = append(r.result.Unmatched, b.host)
		}
		if b.running {
			r.markEnded(b, Event{What: CutOff, Text: newestCommand(running(), b.init.Process.Pid)})
		}
	}
}

// emit records an event, and sends it to Run. Any goroutine may call it.
func (r *router) emit(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	event.Time = r.now()
	switch event.What {
	case Stdout, Stderr:
		if r.limits != nil && r.printed.exceeds(r.limits.PrintedMiB, r.limits.PrintedLines) {
			return
		}
		r.printed.bytes += len(event.Text) + 1
		r.printed.lines++
		if r.plan.Watch && !r.printed.exceeds(maxRecordedMiB, maxRecordedLines) {
			r.result.Printed = append(r.result.Printed, event)
		}
	case OnWire:
		line := wire.Message{Path: event.Message.Path, Text: event.Message.Text}
		if r.plan.Patience > 0 && event.Message.Fate == wire.Delivered && !r.seen[line] {
			r.seen[line] = true
			r.lastProgress = event.Time
		}
	case Fault:
		r.result.Faults = append(r.result.Faults, event)
	default:
		r.result.Events = append(r.result.Events, event)
		r.lastProgress = event.Time
	}
	r.updates <- update{Event: &event}
}
