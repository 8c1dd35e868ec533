//go:build scale

package failover

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"ringcat/test/rig"
)

// An operation begins something that takes a while, and returns at a random moment of it.
type operation func(s *storm) (underWay func() bool)

var operations = map[string]operation{
	"move":          (*storm).move,
	"planned stop":  (*storm).plannedStop,
	"failing check": (*storm).failCheck,
	"resize":        (*storm).resize,
	"replacement":   (*storm).replace,
	"wiped disk":    (*storm).wipe,
}

// soakCheck fails in a term that has been made sick, and records that it has passed in another.
const soakCheck = `[ ! -e "sick-$RING_TERM" ] && : >"well-$RING_TERM"`

func (s *storm) exists(name string) bool {
	_, err := os.Stat(s.path(name))
	return err == nil
}

func (s *storm) isSick(term int) bool { return s.exists(fmt.Sprint("sick-", term)) }

func (s *storm) membersExcept(host string) []string {
	return slices.DeleteFunc(slices.Clone(s.members), func(member string) bool { return member == host })
}

// setMembers replaces the nodes file in one step, since a node may be reading it.
func (s *storm) setMembers(hosts []string) {
	s.remember("members", hosts...)
	s.members = hosts
	rig.Write(s.t, s.Dir, "nodes.new", hosts...)
	rig.Check(s.t, os.Rename(s.path("nodes.new"), s.path("nodes")))
}

// duringHandover returns while the command is being stopped, or about when it passes to the next node.
func (s *storm) duringHandover(last record) (underWay func() bool) {
	if s.random.IntN(2) == 0 {
		s.pause(*soakLease)
	} else {
		time.Sleep(*soakLease - 20*time.Millisecond)
		s.pause(60 * time.Millisecond)
	}
	return func() bool { return s.lastStart() == last }
}

func (s *storm) move() func() bool {
	last := s.lastStart()
	s.Start(pick(s, s.members), "ringlead", "move", pick(s, s.membersExcept(last.host)))
	return s.duringHandover(last)
}

func (s *storm) plannedStop() func() bool {
	last := s.lastStart()
	s.trySignal(last.host, "ringlead", syscall.SIGTERM)
	return s.duringHandover(last)
}

func (s *storm) failCheck() func() bool {
	const verdict = "--check failed for the third time"
	var last record
	s.poll("a check to pass", func() bool { // failures count only after that
		last = s.lastStart()
		return s.exists(fmt.Sprint("well-", last.term))
	})
	node := s.nodes[last.host]
	before := strings.Count(node.Notes(), verdict)
	rig.Write(s.t, s.Dir, fmt.Sprint("sick-", last.term))
	s.await("the check to fail", func() bool { return strings.Count(node.Notes(), verdict) > before || s.lastStart() != last })
	return s.duringHandover(last)
}

// resize takes five members to three, or three to five. Those are two changes in a row.
func (s *storm) resize() func() bool {
	if len(s.members) == 5 {
		return s.change(s.shuffled(s.members)[:3], nil)
	}
	return s.change(s.members, s.shuffled(s.except(s.members...))[:2])
}

func (s *storm) replace() func() bool {
	return s.change(s.membersExcept(s.victim()), []string{pick(s, s.except(s.members...))})
}

func (s *storm) wipe() func() bool {
	host := s.victim()
	return s.change(s.membersExcept(host), []string{host})
}

func (s *storm) shuffled(hosts []string) []string {
	hosts = slices.Clone(hosts)
	s.random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	return hosts
}

// change starts some hosts without their state, and has them join those that stay.
// A host that is left out runs on until it learns of that.
func (s *storm) change(staying, joining []string) (underWay func() bool) {
	s.setMembers(slices.Concat(staying, joining))
	for _, host := range joining {
		s.Crash(host)
		rig.Check(s.t, os.RemoveAll(s.path(host+".raft")))
		s.start(host)
	}
	for _, host := range joining {
		s.nodes[host].AwaitNote("ringlead apply")
	}
	apply := s.Start(pick(s, staying), "ringlead", "apply")
	// A step takes milliseconds, so the fault comes either with the first or just after it.
	if s.random.IntN(2) == 0 {
		s.await("a step of apply", func() bool { return apply.Out() != "" || !apply.Running() })
	} else {
		s.pause(20 * time.Millisecond)
	}
	return apply.Running
}
