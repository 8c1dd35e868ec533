package failover

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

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
	heard    []string          // the hosts whose calls it lets in, if there is no key
	isDeaf   bool              // it was started before the last of those was added
	underWay map[string]parcel // by peer
	isGone   bool
}

// A parcel is a line that has yet to be delivered.
type parcel struct{ address, text string }

func (d *driver) openNetwork(members []node.Member) error {
	d.network = network{heard: []string{"127.0.0.0/8", "::1"}, underWay: map[string]parcel{}}
	d.hear(members...)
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
		d.network.isDeaf = false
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
		d.replaceRouter()
		time.AfterFunc(100*time.Millisecond, func() { d.events <- d.noteNewRouter })
	} else {
		d.loseNetwork(errors.New("ringcat has ended, so this node leaves"))
	}
}

// noteNewRouter is silent if the same signal has since reached the node.
func (d *driver) noteNewRouter() {
	if !d.node.Leaving() {
		d.inform("ringcat was killed, and has been started again")
	}
}

// replaceRouter follows the end of the old one.
func (d *driver) replaceRouter() {
	if err := d.startRouter(); err != nil {
		d.loseNetwork(err)
		return
	}
	for peer := range d.network.underWay {
		d.dispatch(peer) // a line may arrive twice, as on any network
	}
}

func (d *driver) loseNetwork(why error) {
	d.network.isGone = true
	d.network.Events = nil
	d.leave(why) // a command that is slow to stop has until its permit runs out
	for peer := range d.network.underWay {
		d.node.Delivered(clock.Now(), peer, node.Unreachable)
	}
}

// admitCallers lets in the nodes that apply brings. Without a key ringcat hears
// only the hosts that it was told of when it started.
func (d *driver) admitCallers() {
	if !d.LimitsCallers() || d.network.isGone {
		return
	}
	d.hear(d.node.Members()...)
	if d.network.isDeaf {
		d.network.stop()
		d.replaceRouter()
	}
}

// hear adds nodes' hosts to those that are heard.
func (d *driver) hear(nodes ...node.Member) {
	for _, m := range nodes {
		host, _ := endpoint(m.Address)
		if d.LimitsCallers() && !slices.Contains(d.network.heard, host) {
			d.network.heard = append(d.network.heard, host)
			d.network.isDeaf = true
		}
	}
}

// Send implements node.Host.
func (d *driver) Send(to node.Member, line *node.Line) {
	if d.network.isGone {
		return // the node is leaving, and waits for this only a moment
	}
	d.network.underWay[to.Name] = parcel{to.Address, encodeLine(line)}
	d.hear(to)
	if !d.network.isDeaf { // or else the next ringcat takes it, and can hear the answer
		d.dispatch(to.Name)
	}
}

func (d *driver) dispatch(peer string) {
	parcel := d.network.underWay[peer]
	host, port := endpoint(parcel.address)
	d.network.Send(peer, host, port, parcel.text)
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
	case failure.Cause.IsMismatch():
		return node.Refused
	}
	return node.Unreachable
}
