package node

import "slices"

// applyStep takes the members one step towards the nodes of a petition. It gives
// nil if there may be more to do, and the petitioner then asks again.
//
// The order keeps as many live voters as possible at every step: first it removes
// members that do not answer, then it adds, and last it removes those that do.
func (n *Node) applyStep(e *errand) *Answer {
	roster := n.state.Applied.Roster
	if e.Roster != roster.Version || n.state.rosterMayChange() || !n.isSteady() {
		return nil
	}
	if refused := n.checkNodes(e); refused != nil {
		return refused
	}
	next := n.nextRoster(e.Nodes)
	var unwanted []Seat
	for _, seat := range roster.Seats {
		p := n.find(seat.Name)
		_, isWanted := memberNamed(e.Nodes, seat.Name)
		if n.isApplicant(p, e) || (!isWanted && p != n.self && !n.isLive(p, e)) {
			return n.proposeRoster(next.without(seat))
		}
		if !isWanted {
			unwanted = append(unwanted, seat)
		}
	}
	for _, wanted := range e.Nodes {
		if roster.seat(wanted.Name).ID == 0 {
			return n.proposeRoster(next.with(wanted, n.find(wanted.Name).serial).inOrderOf(e.Nodes))
		}
	}
	// The holder is never removed, so the lease needs no word from outside the roster.
	if own, stays := memberNamed(e.Nodes, n.Self); !stays || (own.Witness && n.holding != nil) {
		n.handOver(n.heir(e).Name)
		return nil
	}
	if len(unwanted) > 0 {
		return n.proposeRoster(next.without(unwanted[0]))
	}
	if !slices.Equal(roster.members(), e.Nodes) {
		return n.proposeRoster(next)
	}
	return &Answer{Status: n.status(e)}
}

// isSteady reports whether the command runs here or is known to run nowhere.
func (n *Node) isSteady() bool {
	return n.isServing() || (n.holding == nil && n.state.lastGrant().Term <= n.state.Stopped) || n.leadership.reason == NoRunner
}

// isApplicant reports whether a node has just said that it waits for a seat. One
// that has been given a seat may not know that yet.
func (n *Node) isApplicant(p *peer, e *errand) bool {
	seat := n.state.Applied.Roster.seat(p.Name)
	return p.standing == applicant && p.answered >= e.since && p.serial != seat.Serial && !n.isLive(p, e)
}

// checkNodes refuses a change that could not be completed, before any step of it is taken.
func (n *Node) checkNodes(e *errand) *Answer {
	const restartHint = "hint: start it again with the new nodes file first"
	live := 0
	for _, wanted := range e.Nodes {
		p := n.meet(wanted.Name)
		seat := n.state.Applied.Roster.seat(p.Name)
		justSeated := p.answered >= e.since && p.serial == seat.Serial && !p.leaving
		answers := n.isLive(p, e) || n.isApplicant(p, e) || justSeated
		switch {
		case n.isLive(p, e) && !slices.Contains([]string{seat.Address, p.Address, p.ownAddress}, wanted.Address):
			return refusal("%s is running at another address\n%s", p.Name, restartHint)
		case answers && p.hasNoCommand && !wanted.Witness:
			return refusal("%s is running as a witness\n%s", p.Name, restartHint)
		case answers:
			live++
		case !n.isMember(p):
			return refusal("%s %s", p.Name, n.whyNotLive(p, e))
		}
	}
	if needed := majorityOf(len(e.Nodes)); live < needed {
		return refusal("that would leave no majority: it takes %d of the %d nodes, and only %d would be up", needed, len(e.Nodes), live)
	}
	if n.heir(e) == nil {
		return refusal("that would leave no node that is up and can run the command")
	}
	return nil
}

// heir is the best of the wanted nodes that answers and can run the command, or nil.
func (n *Node) heir(e *errand) *peer {
	for _, wanted := range e.Nodes {
		p := n.find(wanted.Name)
		answers := n.isLive(p, e) || (p.standing == applicant && p.answered >= e.since)
		if answers && !wanted.Witness && !p.hasNoCommand && p.unable == 0 {
			return p
		}
	}
	return nil
}

// nextRoster has the present voters, with the order, roles and addresses that are wanted.
func (n *Node) nextRoster(wanted []Member) *Roster {
	roster := n.state.Applied.Roster
	next := &Roster{Version: roster.Version + 1, LastID: roster.LastID}
	for _, seat := range roster.Seats {
		// New members learn from the roster which state files the old ones have.
		seat.Serial = n.state.acquaintance(seat).Serial
		if seat.Name == n.Self {
			seat.Serial = n.state.Serial
		}
		if member, listed := memberNamed(wanted, seat.Name); listed {
			seat.Member = member
		}
		next.Seats = append(next.Seats, seat)
	}
	return next.inOrderOf(wanted)
}

func (r *Roster) with(member Member, serial uint64) *Roster {
	r.LastID++
	r.Added = r.LastID
	r.Seats = append(r.Seats, Seat{Member: member, ID: r.Added, Serial: serial})
	return r
}

func (r *Roster) without(seat Seat) *Roster {
	r.Removed = seat.ID
	r.Seats = slices.DeleteFunc(r.Seats, func(s Seat) bool { return s.ID == seat.ID })
	return r
}

// inOrderOf sorts the seats as a list is sorted, with those that it lacks last.
func (r *Roster) inOrderOf(wanted []Member) *Roster {
	names := slices.Concat(namesOf(wanted), namesOf(r.members()))
	slices.SortFunc(r.Seats, func(a, b Seat) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
	return r
}

// proposeRoster leaves the petitioner to ask again, whether the change is taken or dropped.
func (n *Node) proposeRoster(roster *Roster) *Answer {
	_ = n.raft.ProposeConfChange(roster.proposal())
	return nil
}
