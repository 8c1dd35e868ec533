//go:build linux

package lab

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"ringcat/internal/lab/network"
)

// paths lead both ways between the two sides of a Block or an Unblock.
func (s Step) paths() []network.Path {
	return slices.Concat(network.Paths(s.Hosts, s.Others), network.Paths(s.Others, s.Hosts))
}

// takeDueSteps takes the steps whose time has come.
func (r *router) takeDueSteps() error {
	for len(r.steps) > 0 && r.isDue(r.steps[0]) {
		err := r.take(r.steps[0])
		if err != nil {
			return err
		}
		r.steps = r.steps[1:]
	}
	return nil
}

// nextLook rings when the next step may be due.
func (r *router) nextLook() <-chan time.Time {
	if len(r.steps) == 0 {
		return nil
	}
	untilDue := r.steps[0].At - r.now()
	if untilDue < 0 && r.steps[0].Action == AwaitListening {
		// A host that has been slow so far may never listen, and each look costs time.
		return time.After(max(25*time.Millisecond, r.idleFor()/5))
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
		r.emit(Event{What: Fault, Step: step})
		return r.network.Block(step.paths())
	case Unblock:
		r.emit(Event{What: Fault, Step: step})
		return r.network.Unblock(step.paths())
	case Hang:
		r.changeHangs(step, 1, syscall.SIGSTOP)
	case Resume:
		r.changeHangs(step, -1, syscall.SIGCONT)
	case Crash:
		r.crash(step.Hosts)
	case Start:
		r.crash(step.Hosts)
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

// changeHangs counts a Hang or a Resume, and signals each host that stops or goes on by it.
func (r *router) changeHangs(step Step, change int, signal syscall.Signal) {
	for _, host := range step.Hosts {
		b := r.boots[host]
		if b == nil {
			continue
		}
		wasHung := b.hangs > 0
		b.hangs = max(0, b.hangs+change)
		if wasHung != (b.hangs > 0) {
			b.catchUp()
			r.emit(Event{Host: host, What: Fault, Step: Step{Action: step.Action, Hosts: []network.Host{host}}})
			b.signal(signal)
		}
	}
}

// isHungForGood reports whether a host is hung, and will not have all the Resumes that it needs.
func (r *router) isHungForGood(b *boot) bool {
	if b == nil || b.hangs == 0 {
		return false
	}
	hangs := b.hangs
	for _, step := range r.steps {
		switch {
		case !slices.Contains(step.Hosts, b.host):
		case step.Action == Hang:
			hangs++
		case step.Action == Resume:
			hangs--
		}
		if hangs == 0 {
			return false
		}
	}
	return true
}

func (r *router) crash(hosts []network.Host) {
	for _, host := range hosts {
		r.boots[host].catchUp()
		r.markEnded(r.boots[host], Event{What: Crashed})
	}
	r.kill(hosts)
}

// kill ends every process of some hosts, and waits until they are gone.
func (r *router) kill(hosts []network.Host) {
	var dying []*boot
	for _, host := range hosts {
		b := r.boots[host]
		if b != nil {
			_ = b.init.Process.Kill() // the kernel kills the rest
			dying = append(dying, b)
			r.boots[host] = nil
		}
	}
	for _, b := range dying {
		_ = b.init.Wait() // it was killed
		<-b.down
		b.orders.Close()
		if r.watcher != nil {
			r.watcher.Killed(b.host)
		}
	}
}

// terminate sends TERM to every process of the hosts, and gives them the plan's grace to end.
func (r *router) terminate() {
	for _, b := range r.boots {
		b.signal(syscall.SIGTERM)
		b.signal(syscall.SIGCONT)
	}
	graceIsOver := time.After(r.plan.Grace)
	for slices.ContainsFunc(r.boots, (*boot).hasProcesses) {
		select {
		case <-r.news:
		case <-graceIsOver:
			return
		}
	}
}
