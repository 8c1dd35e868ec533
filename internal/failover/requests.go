package failover

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"ringcat/internal/common/text"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/control"
	"ringcat/internal/failover/node"
)

// maxRequests limits those under way, so that a flood of questions cannot fill the memory.
const maxRequests = 256

// A request is a status, move or apply that the node has yet to answer.
type request struct {
	verb  control.Verb
	reply func(control.Reply)
}

// handle is the control.Handler. It runs outside the loop, and so may read files.
func (d *driver) handle(r control.Request, reply func(control.Reply), gone <-chan struct{}) {
	var nodes []node.Member
	if r.Verb == control.Apply {
		var err error
		if nodes, err = d.rereadMembers(); err != nil {
			reply(control.Reply{Last: true, Refusal: err.Error()})
			return
		}
	}
	var id uint64
	d.events <- func() { id = d.ask(r, nodes, reply) }
	<-gone
	d.events <- func() { d.cancel(id) }
}

func (d *driver) rereadMembers() ([]node.Member, error) {
	r, err := d.Reread()
	if err != nil {
		return nil, err
	}
	return membersOf(r)
}

// answerQuestion serves ringlead status on another machine, which can change nothing.
func (d *driver) answerQuestion(id, question string) {
	asker := d.network.router
	reply := func(reply control.Reply) {
		line, _ := json.Marshal(reply) // it holds only text, numbers and a time
		asker.Reply(id, string(line))
	}
	if control.Verb(question) != control.AskStatus {
		reply(control.Reply{Last: true, Refusal: "the only question is status"})
		return
	}
	d.ask(control.Request{Verb: control.AskStatus}, nil, reply)
}

// ask hands a request to the node. It gives 0 for one that it has refused.
func (d *driver) ask(r control.Request, nodes []node.Member, reply func(control.Reply)) (id uint64) {
	forNode, err := d.translate(r, nodes)
	if err != nil {
		reply(control.Reply{Last: true, Refusal: err.Error()})
		return 0
	}
	d.lastRequest++
	d.requests[d.lastRequest] = request{r.Verb, reply}
	d.node.Ask(clock.Now(), d.lastRequest, forNode)
	return d.lastRequest
}

func (d *driver) translate(r control.Request, nodes []node.Member) (node.Request, error) {
	switch {
	case len(d.requests) >= maxRequests:
		return node.Request{}, fmt.Errorf("%d requests are under way already", maxRequests)
	case r.Verb == control.AskStatus:
		return node.Request{Kind: node.AskStatus}, nil
	case r.Verb == control.Apply:
		return node.Request{Kind: node.AskApply, Nodes: nodes}, nil
	case r.Verb != control.Move:
		return node.Request{}, fmt.Errorf("this node is too old to know %s", text.Excerpt(string(r.Verb)))
	case r.To == "":
		return node.Request{Kind: node.AskMove}, nil
	}
	members := ringOf(d.node.Members())
	to, err := members.Find(r.To)
	if err != nil {
		return node.Request{}, fmt.Errorf("%w\nhint: ringlead status lists them", err)
	}
	return node.Request{Kind: node.AskMove, To: members.Name(to)}, nil
}

func (d *driver) cancel(id uint64) {
	if _, isPending := d.requests[id]; isPending {
		delete(d.requests, id)
		d.node.Cancel(clock.Now(), id)
	}
}

// Answer implements node.Host.
func (d *driver) Answer(id uint64, answer node.Answer) {
	r, isPending := d.requests[id]
	if !isPending {
		return
	}
	delete(d.requests, id)
	if r.verb == control.Move && answer.Refusal == "" {
		r.reply(control.Reply{Step: answer.Status.Holder + " is now the coordinator."})
	}
	if down := answer.Status.Down; r.verb == control.Apply && len(down) > 0 {
		r.reply(control.Reply{Step: "down, and left as they were: " + strings.Join(down, ", ") + "; if one has lost its state, start it and apply again"})
	}
	r.reply(control.Reply{Last: true, Refusal: answer.Refusal, Status: d.describe(answer.Status)})
}

func (d *driver) describe(s node.Status) *control.Status {
	status := &control.Status{Role: control.None, Up: append([]string{}, s.Up...), Down: append([]string{}, s.Down...)}
	if run, found := d.node.LastRun(); found {
		status.LastStatus = &run.Status
		status.Ended = run.Ended.UTC().Truncate(time.Second)
	}
	if !s.Confirmed {
		return status
	}
	role := control.Follower
	if s.Holder == d.self.Name {
		role = control.Coordinator
		status.PID = d.commandPID()
		if status.PID == 0 {
			return status // it has died, which the node is about to learn
		}
	}
	status.Role = role
	status.Coordinator = s.Holder
	status.Address, _ = endpoint(s.Address)
	status.Term = s.Term
	return status
}

func (d *driver) commandPID() int {
	if d.command == nil || d.command.process == nil {
		return 0
	}
	return d.command.process.PID()
}

// tellAppliers shows a change of the membership to those who wait for apply.
func (d *driver) tellAppliers(step string) {
	for _, r := range d.requests {
		if r.verb == control.Apply {
			r.reply(control.Reply{Step: step})
		}
	}
}
