package live

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/route"
	"ringcat/internal/election/elect"
)

// A node whose key or settings do not fit would call only its successor, and wait
// until its deadline. So after a refusal it probes its peers with empty lines,
// and gives up if so many refuse it that it cannot be part of a decision.

const (
	mostProbes = 8 // under way
	// A peer may refuse only because it is still ending the last step of a script.
	hopsToBeSure = 5
	// The node then stays a little, so that those it refuses become sure too.
	hopsToGiveUp = hopsToBeSure + 2
)

// refusals are what a node knows of who will talk to it.
type refusals struct {
	friends   map[cluster.ID]bool // known to be in this election, if only for a time
	outsiders map[cluster.ID]route.Failure
	hops      <-chan time.Time // nil until the first refusal
	hopeless  int              // for how many hops no decision has been possible
	noted     int              // mismatches that the user has been told of

	mayProbe bool
	suspect  bool         // a refusal has come since the last round of probes began
	unprobed []cluster.ID // in this round
	probes   int          // under way
}

func (r *refusals) befriend(id cluster.ID) {
	r.friends[id] = true
	delete(r.outsiders, id)
}

func (r *refusals) heard(m elect.Message) {
	if !m.IsLine() {
		r.befriend(m.From)
		return
	}
	for _, id := range m.List.IDs() {
		r.befriend(id)
	}
}

func (d *driver) explain(failure route.Failure) string {
	return config.Explain(failure, d.Identity, d.KeyFile)
}

func (d *driver) refusedCaller(address string, failure route.Failure) {
	d.noteRefusal("refused a call from "+address, failure)
	if failure.Cause.IsMismatch() {
		d.beginProbing(failure.Cause)
	}
}

// learnFrom takes the end of any attempt. The failure is empty after a delivery.
func (d *driver) learnFrom(a attempt, failure route.Failure) {
	r := d.refusals
	switch {
	case failure.Cause == "":
		r.befriend(a.to)
	case failure.Cause.IsRefusal():
		d.noteRefusal("cannot talk to "+d.Names.Name(a.to), failure)
		if !r.friends[a.to] {
			r.outsiders[a.to] = failure
			d.beginProbing(failure.Cause)
		}
	case r.hopeless < hopsToBeSure:
		delete(r.outsiders, a.to) // it has gone, and may come back with the right options
	}
	if a.kind == nil {
		r.probes--
		d.probe()
	}
}

// noteRefusal says each refusal, and each remedy, once. Mismatches are counted
// apart from junk, so that a flood cannot hide what the user has to correct.
func (d *driver) noteRefusal(what string, failure route.Failure) {
	cause, remedy, _ := strings.Cut(d.explain(failure), "\n")
	message := what + ": " + cause
	count := &d.ignored
	if failure.Cause.IsMismatch() {
		count = &d.refusals.noted
	}
	if !d.said[message] && *count < mostIgnored {
		*count++
		d.noteOnce(message, message)
		if remedy != "" {
			d.noteOnce(remedy, remedy)
		}
	}
}

func (d *driver) beginProbing(cause route.Cause) {
	r := d.refusals
	r.suspect = true
	// Only these show that this node has a key or a job. Without one a peer may be
	// a plain nc, whose one listen a probe would use up.
	r.mayProbe = r.mayProbe || cause == route.NoKey || cause == route.WrongKey || cause == route.OtherJob
	if r.hops == nil {
		r.hops = time.Tick(d.Env.Hop)
	}
}

func (d *driver) probe() {
	r := d.refusals
	for len(r.unprobed) > 0 && r.probes < mostProbes && len(r.friends) < d.needed() {
		d.send(attempt{to: r.unprobed[0]})
		r.unprobed = r.unprobed[1:]
		r.probes++
	}
}

// needed is how many nodes a decision needs.
func (d *driver) needed() int {
	if d.Algorithm.NeedsEveryNode {
		return d.Env.Size()
	}
	return d.Env.Quorum
}

// reviewRefusals comes once a hop. Its error ends the node.
func (d *driver) reviewRefusals() error {
	r := d.refusals
	if d.decided {
		return nil
	}
	if r.mayProbe && r.suspect && r.probes == 0 {
		r.suspect = false
		r.unprobed = d.Env.Where(func(id cluster.ID) bool { return !r.friends[id] })
		d.probe()
	}
	if d.Env.Size()-len(r.outsiders) >= d.needed() {
		r.hopeless = 0
		return nil
	}
	r.hopeless++
	if r.hopeless < hopsToGiveUp {
		return nil
	}
	outsiders := slices.Sorted(maps.Keys(r.outsiders))
	return fmt.Errorf("a decision needs %d of %d nodes, and this one cannot talk to %s\n%s: %s", d.needed(), d.Env.Size(),
		d.Names.SomeNames(outsiders), d.Names.Name(outsiders[0]), d.explain(r.outsiders[outsiders[0]]))
}
