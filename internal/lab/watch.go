//go:build linux

package lab

import (
	"fmt"
	"time"

	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// openIntake has the switch carry every packet, unless the kernel can do all that is asked.
func (r *router) openIntake() (err error) {
	if !r.plan.Watch && r.plan.Conditions.ArePerfect() {
		return nil
	}
	packets := 16384
	if r.limits != nil { // there are many sandboxes at once, and little may be sent in each
		packets = 4096
	}
	r.carrier.Intake, err = network.OpenIntake(packets)
	if err != nil {
		return fmt.Errorf("cannot open a packet socket: %w", err)
	}
	return nil
}

// watch taps the switch, if the plan asks for that.
func (r *router) watch() error {
	if !r.plan.Watch {
		return nil
	}
	settings := wire.Settings{
		Frame: r.plan.Frame, Limit: wireLimit, IsGroup: r.network.IsGroup, Now: r.now,
		Report: func(m wire.Message) { r.emit(Event{Host: m.From, What: OnWire, Message: m}) },
	}
	if r.limits != nil {
		settings.Limit = r.limits.Wire
	}
	for _, host := range Every(r.plan.Hosts) {
		meter, err := r.network.NewMeter(host)
		if err != nil {
			return err
		}
		settings.Meters = append(settings.Meters, meter)
	}
	r.watcher = wire.NewWatcher(settings)
	r.carrier.Tap = func(from network.Host, to []network.Host, packet network.Packet, sent time.Time) network.Journey {
		r.speakers[from].Load().catchUp()
		return orderedJourney{r.watcher.Sent(from, to, packet, sent.Sub(r.began)), r}
	}
	return nil
}

// An orderedJourney keeps a trace in the order of cause and effect. What a host
// has printed is recorded before the arrival of a packet that it then sends or receives.
type orderedJourney struct {
	network.Journey
	router *router
}

func (j orderedJourney) Arrive(to network.Host, deliver func()) {
	j.router.speakers[to].Load().catchUp()
	j.Journey.Arrive(to, deliver)
}

// finishWire completes the record of the wire. Every host must have been killed.
func (r *router) finishWire() (err error) {
	if r.watcher != nil {
		err = r.carrier.Flush()
		r.result.Wire = r.watcher.Stop()
	}
	if r.watcher != nil && r.printed.exceeds(maxRecordedMiB, maxRecordedLines) {
		r.result.Wire.Incomplete = fmt.Sprintf("the hosts printed more than %d lines or %d MiB", maxRecordedLines, maxRecordedMiB)
	}
	dropped := r.carrier.Dropped()
	if dropped > 0 {
		r.result.Wire.Incomplete = fmt.Sprintf("%d packets came too fast for the lab, and were lost", dropped)
	}
	return err
}
