//go:build linux

package lab

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// wireLimit is how much of the wire is recorded outside a sandbox.
var wireLimit = wire.Limit{Messages: 500_000, MiB: 256}

// A router follows a plan. One goroutine takes the steps and owns the fields
// above the mutex. Others read the hosts' output and the wire.
type router struct {
	plan       Plan
	namespaces []*os.File
	layout     layout
	watcher    *wire.Watcher // nil unless the plan watches
	began      time.Time

	boots   []*boot // each host's latest, or nil
	starts  int     // how many boots there have been
	endings chan *boot
	blocks  map[network.Path]int // how many partitions cut each path
	readers sync.WaitGroup

	mu           sync.Mutex
	updates      *gob.Encoder
	result       Result
	seen         map[wire.Message]bool // the path and text of each line that has arrived
	lastProgress time.Duration
	printed      amount
}

// followPlan is the router's side of Run.
func followPlan(input io.Reader, output io.Writer) error {
	r := &router{updates: gob.NewEncoder(output), endings: make(chan *boot), blocks: map[network.Path]int{}, seen: map[wire.Message]bool{}}
	err := gob.NewDecoder(input).Decode(&r.plan)
	if err != nil {
		return err
	}
	interrupted := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, input) // however it ends
		close(interrupted)
	}()

	err = r.setUp()
	if err == nil {
		err = r.run(interrupted)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		return r.updates.Encode(update{Failure: err.Error(), BadFolder: errors.As(err, new(FolderError))})
	}
	return r.updates.Encode(update{Result: &r.result})
}

func (r *router) setUp() error {
	err := keepMountsPrivate()
	if err == nil {
		err = mountProc("/proc")
	}
	if err != nil {
		return explainRefusal(err)
	}
	r.namespaces, err = network.Build(addresses(r.plan.Hosts))
	if err != nil {
		return err
	}
	limit := wireLimit
	if r.plan.Sandbox != nil {
		limit = sandboxWireLimit
		r.layout, err = r.plan.Sandbox.build(r.plan.Hosts)
	} else {
		r.layout, err = shareMachine(r.plan)
	}
	if err != nil {
		return err
	}
	r.boots = make([]*boot, len(r.plan.Hosts))
	r.began = time.Now()
	if r.plan.Watch {
		r.watcher, err = wire.Watch(addresses(r.plan.Hosts), r.began, limit, func(m wire.Message) {
			r.emit(Event{Host: m.From, What: OnWire, Message: m})
		})
	}
	return err
}

func (r *router) now() time.Duration { return time.Since(r.began) }

// run takes the steps until every command has ended or there is a reason to stop.
func (r *router) run(interrupted <-chan struct{}) error {
	inspections := time.NewTicker(inspectionPeriod)
	defer inspections.Stop()
	steps := r.plan.Steps
	for r.result.Stopped == "" {
		for len(steps) > 0 && r.isDue(steps[0]) {
			err := r.take(steps[0])
			if err != nil {
				return err
			}
			steps = steps[1:]
		}
		if r.isOver(steps) {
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
		case <-r.nextLook(steps):
		case <-inspections.C:
			r.result.Stopped = r.overdue()
			r.inspect()
		}
	}
	return r.finish()
}

// isOver reports whether there is nothing more to wait for.
func (r *router) isOver(steps []Step) bool {
	willStart := slices.ContainsFunc(steps, func(s Step) bool { return s.Action == Start })
	if willStart || slices.ContainsFunc(r.boots, (*boot).isRunning) {
		return false
	}
	return r.idleFor() >= r.plan.Linger || !slices.ContainsFunc(r.boots, (*boot).hasProcesses)
}

// inspectionPeriod is how often the limits are checked.
const inspectionPeriod = 100 * time.Millisecond

// nextLook rings when the next step may be due.
func (r *router) nextLook(steps []Step) <-chan time.Time {
	if len(steps) == 0 {
		return nil
	}
	untilDue := steps[0].At - r.now()
	if untilDue < 0 && steps[0].Action == AwaitListening {
		return time.After(10 * time.Millisecond)
	}
	return time.After(untilDue)
}

func (r *router) isDue(step Step) bool {
	if r.now() < step.At {
		return false
	}
	if step.Action != AwaitListening {
		return true
	}
	if r.idleFor() > r.plan.Patience/2 {
		r.result.SlowToListen = true
		return true
	}
	return !slices.ContainsFunc(step.Hosts, func(host network.Host) bool {
		return r.boots[host].isRunning() && !r.boots[host].hasListened()
	})
}

func (r *router) take(step Step) error {
	switch step.Action {
	case Block:
		return r.block(step.Paths)
	case Unblock:
		return r.unblock(step.Paths)
	case Crash:
		r.kill(step.Hosts, Crashed)
	case Start:
		r.kill(step.Hosts, Crashed)
		for _, host := range step.Hosts {
			err := r.start(host)
			if err != nil {
				return fmt.Errorf("cannot start %s: %w", r.plan.Hosts[host].Name, err)
			}
		}
	case AwaitListening:
	}
	return nil
}

func (r *router) block(paths []network.Path) error {
	for _, path := range paths {
		r.blocks[path]++
	}
	return network.Block(paths)
}

// unblock opens the paths that no other partition still blocks.
func (r *router) unblock(paths []network.Path) error {
	var open []network.Path
	for _, path := range paths {
		r.blocks[path]--
		if r.blocks[path] == 0 {
			open = append(open, path)
		}
	}
	return network.Unblock(open)
}

// kill ends every process of some hosts, and waits until they are gone.
func (r *router) kill(hosts []network.Host, why What) {
	var tree processTree
	if why == CutOff && slices.ContainsFunc(r.boots, (*boot).isRunning) {
		tree = readProcessTree()
	}
	var dying []*boot
	for _, host := range hosts {
		b := r.boots[host]
		if b != nil {
			r.markEnded(b, Event{What: why, Text: tree.newestCommand(b.init.Process.Pid)})
			_ = b.init.Process.Signal(unix.SIGKILL) // the kernel kills the rest
			dying = append(dying, b)
			r.boots[host] = nil
		}
	}
	for _, b := range dying {
		_ = b.init.Wait() // it was killed
	}
}

// markEnded emits the event that ends a boot's command, unless one has already.
func (r *router) markEnded(b *boot, ending Event) {
	if !b.running {
		return
	}
	b.running = false
	ending.Host = b.host
	r.emit(ending)
}

// overdue gives the reason to stop if time has run out, or else "".
func (r *router) overdue() string {
	if r.plan.Timeout > 0 && r.now() > r.plan.Timeout {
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

// inspect stops a run that has passed one of the sandbox's limits.
func (r *router) inspect() {
	if r.plan.Sandbox == nil || r.result.Runaway {
		return
	}
	r.mu.Lock()
	printed := r.printed
	r.mu.Unlock()
	excess := findExcess(printed, r.watcher != nil && r.watcher.Full())
	if excess != "" {
		r.result.Stopped, r.result.Runaway = excess, true
	}
}

// finish kills what is left, and completes the result.
func (r *router) finish() (err error) {
	r.kill(Every(r.plan.Hosts), CutOff)
	r.readers.Wait()
	if r.watcher != nil {
		r.result.Wire, err = r.watcher.Stop()
	}
	r.inspect()
	if r.plan.Sandbox != nil {
		r.result.Files = r.plan.Sandbox.collect(r.plan.Hosts)
	}
	return err
}

// emit sends an event to Run. Any goroutine may call it.
func (r *router) emit(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	event.Time = r.now()
	switch event.What {
	case Stdout, Stderr:
		if r.plan.Sandbox != nil && r.printed.isExcessive() {
			return
		}
		r.printed.bytes += len(event.Text) + 1
		r.printed.lines++
	case OnWire:
		line := wire.Message{Path: event.Message.Path, Text: event.Message.Text}
		if r.plan.Patience > 0 && event.Message.Fate == wire.Delivered && !r.seen[line] {
			r.seen[line] = true
			r.lastProgress = event.Time
		}
	default:
		r.result.Events = append(r.result.Events, event)
		r.lastProgress = event.Time
	}
	_ = r.updates.Encode(update{Event: &event}) // if Run has gone, our input has ended too
}
