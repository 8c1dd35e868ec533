package elect

import (
	"errors"
	"slices"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// Chandy and Lamport's snapshot: save on the first marker, send a marker on
// every channel, and record each incoming channel until its marker. It needs
// FIFO channels, which a Process provides, and no failures.

// Marker can overtake the announcement, so it carries what a node needs to
// know its channels: the coordinator, and who took no part.
var Marker = &Kind{Word: "MARKER", Fields: []*Field{fieldCoordinator, fieldAbsent}, Check: checkMarker, SendAfterDecision: true}

type chandyLamport struct {
	saver
	links    Links
	snapshot *Snapshot          // nil before the first marker
	open     map[cluster.ID]int // channels being recorded, as indexes into snapshot
	recorded int
}

func newChandyLamport(m Machine, links Links, env *Env, self cluster.ID) Machine {
	c := &chandyLamport{links: links}
	c.saver = saver{Machine: m, base: newBase(env, self), policy: c, own: Marker}
	return c
}

func (c *chandyLamport) lead(absent []cluster.ID, out *Effects) {
	c.cut(Message{Kind: Marker, ID: c.base.self, List: ring.ListOf(&c.base.Topology, absent)}, out)
}

func (c *chandyLamport) cut(marker Message, out *Effects) {
	if c.snapshot != nil {
		return
	}
	c.snapshot = &Snapshot{State: c.State()}
	c.open = map[cluster.ID]int{}
	out.Cut = true
	incoming, outgoing := c.links.channels(&c.base.Topology, marker.List, c.base.self)
	for i, id := range incoming {
		c.open[id] = i
		c.snapshot.Channels = append(c.snapshot.Channels, Channel{From: id})
	}
	for _, id := range outgoing {
		c.base.send(id, marker, out)
	}
}

func (c *chandyLamport) intercept(m Message, out *Effects) bool {
	if m.Kind == Marker {
		c.cut(m, out)
		delete(c.open, m.From)
		return true
	}
	if m.From == cluster.Nobody && c.snapshot != nil {
		m.From = c.snapshot.Channels[0].From // the ring has one way in
	}
	i, open := c.open[m.From]
	if !open {
		return false
	}
	c.recorded++
	if c.recorded > c.base.backlog() {
		out.Failure = &Explanation{"more lines in flight from %s than an election can have", []cluster.ID{m.From}}
	} else {
		c.snapshot.Channels[i].Messages = append(c.snapshot.Channels[i].Messages, m)
	}
	return false
}

func (c *chandyLamport) ready() *Snapshot {
	if len(c.open) > 0 {
		return nil
	}
	return c.snapshot
}

func (c *chandyLamport) awaits() Explanation {
	if c.snapshot == nil {
		return explain("the first marker, which %s starts", c.decision.Coordinator)
	}
	return explain("a marker from %s", c.base.Where(func(id cluster.ID) bool {
		_, open := c.open[id]
		return open
	})...)
}

func checkMarker(_ *Env, self cluster.ID, m Message) error {
	if slices.ContainsFunc([]cluster.ID{self, m.From, m.ID}, m.List.Has) {
		return errors.New("it calls its sender, its receiver or the coordinator absent")
	}
	return nil
}
