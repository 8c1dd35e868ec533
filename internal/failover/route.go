package failover

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/route"
	"ringcat/internal/common/text"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/node"
)

// network is the node's ringcat, and what the node has asked of it.
type network struct {
	*router
	heard    []string        // the hosts whose calls it lets in, if there is no key
	underWay map[string]bool // the peers that a line is on its way to
	isGone   bool
}

func (d *driver) openNetwork(members []node.Member) error {
	d.network = network{heard: []string{"127.0.0.0/8", "::1"}, underWay: map[string]bool{}}
	d.network.hear(members)
	if err := d.startRouter(); err != nil {
		return err
	}
	select {
	case listens := <-d.network.listens:
		if listens {
			return nil
		}
		d.network.await()
		return cli.Exit{Status: 1} // ringcat has said why
	case signal := <-d.Signals:
		d.network.stop()
		return cli.Interrupted{Signal: signal.(syscall.Signal)}
	}
}

func (d *driver) startRouter() error {
	args := d.RouterOptions(d.self, identityOf(d.Config.Job))
	if d.LimitsCallers() {
		args = append(args, "--allow", strings.Join(d.network.heard, ","))
	}
	r, err := startRouter(append(args, config.ListenOperands(d.self)...), d.Log)
	if err == nil {
		d.network.router = r
	}
	return err
}

func (d *driver) closeNetwork() {
	if !d.network.isGone {
		d.network.stop()
	}
}

// routerEnded replaces a ringcat that was killed. That happens to every process
// of a job that is cancelled, and a planned stop needs the network to the last.
func (d *driver) routerEnded() {
	if d.network.await() {
		d.inform("ringcat was killed, and is started again")
		d.replaceRouter()
	} else {
		d.loseNetwork(errors.New("ringcat has ended, so this node leaves"))
	}
}

// replaceRouter follows the end of the old one.
func (d *driver) replaceRouter() {
	if err := d.startRouter(); err != nil {
		d.loseNetwork(err)
		return
	}
	d.failDeliveries()
}

func (d *driver) loseNetwork(why error) {
	d.network.isGone = true
	d.network.Events = nil
	d.leave(why) // a command that is slow to stop has until its permit runs out
	d.failDeliveries()
}

func (d *driver) failDeliveries() {
	lost := d.network.underWay
	d.network.underWay = map[string]bool{}
	for peer := range lost {
		d.node.Delivered(clock.Now(), peer, node.Unreachable)
	}
}

// admitMembers lets in the calls of members that apply has added. Without a key
// ringcat hears only the hosts that it was told of when it started.
func (d *driver) admitMembers() {
	if !d.LimitsCallers() || d.network.isGone {
		return
	}
	if d.network.hear(d.node.Members()) {
		d.network.stop()
		d.replaceRouter()
	}
}

// hear adds members' hosts to those that are heard, and reports whether any is new.
func (n *network) hear(members []node.Member) bool {
	known := len(n.heard)
	for _, m := range members {
		if host, _ := endpoint(m.Address); !slices.Contains(n.heard, host) {
			n.heard = append(n.heard, host)
		}
	}
	return len(n.heard) > known
}

// Send implements node.Host.
func (d *driver) Send(to node.Member, line *node.Line) {
	if d.network.isGone {
		return // the node is leaving, and waits for this only a moment
	}
	host, port := endpoint(to.Address)
	d.network.underWay[to.Name] = true
	d.network.Send(to.Name, host, port, encodeLine(line))
}

// take handles one of ringcat's reports.
func (d *driver) take(event route.Event[string]) {
	switch event.Kind {
	case route.Line:
		d.receive(event.Text)
	case route.Question:
		d.answerQuestion(event.ID, event.Text)
	case route.Delivered, route.Failed:
		delete(d.network.underWay, event.Tag)
		d.noteDelivery(event.Tag, event.Failure)
		d.node.Delivered(clock.Now(), event.Tag, deliveryOf(event.Failure))
	case route.Refused:
		d.noteRefusal(event.Address, event.Failure)
	default:
		d.once("ignored " + text.Excerpt(event.Text) + ", which is not a report of ringcat -l --route")
	}
}

func (d *driver) receive(received string) {
	if strings.TrimSpace(received) == "" {
		return
	}
	line, err := decodeLine(received)
	if err != nil {
		d.once("ignored " + text.Excerpt(received) + ": " + err.Error())
		return
	}
	d.node.Receive(clock.Now(), line)
}

// deliveryOf takes the zero Failure for success.
func deliveryOf(failure route.Failure) node.Delivery {
	switch {
	case failure.Cause == "":
		return node.Reached
	case isOfVersion1(failure):
		return node.OtherVersion
	case failure.Cause.IsMismatch():
		return node.Refused
	}
	return node.Unreachable
}
