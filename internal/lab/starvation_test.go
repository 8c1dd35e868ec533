//go:build linux

package lab

import (
	"testing"
	"time"

	"ringcat/internal/lab/network"
)

func TestOnlyTimeThatWasOwedIsLost(t *testing.T) {
	// A look comes after some time, in which the run used a core for some. An inspection period is 100.
	const unit = inspectionPeriod / 100
	type look struct {
		after, used time.Duration
		working     []network.Host
	}
	first, second := []network.Host{0}, []network.Host{1}
	for name, c := range map[string]struct {
		looks       []look
		lost, stall time.Duration
	}{
		"a run that sleeps":          {[]look{{100, 0, nil}, {100, 0, nil}}, 0, 0},
		"a run that has its cores":   {[]look{{100, 100, first}, {100, 200, first}}, 0, 0},
		"a tenth of a core":          {[]look{{100, 10, first}, {100, 10, first}}, 180, 180},
		"two hosts in turn":          {[]look{{100, 10, first}, {100, 10, second}}, 180, 90},
		"a poller, caught at times":  {[]look{{100, 50, first}, {100, 50, nil}, {100, 50, first}, {100, 50, nil}}, 50, 50},
		"a router that was held":     {[]look{{3100, 0, nil}, {100, 0, nil}}, 3000, 3000},
		"a router that was busy":     {[]look{{600, 600, nil}}, 0, 0},
		"a crash that takes its CPU": {[]look{{100, 100, first}, {100, -100, nil}}, 0, 0},
	} {
		var m coreMeter
		var now, cpu time.Duration
		for _, l := range c.looks {
			now, cpu = now+l.after*unit, cpu+l.used*unit
			m.look(now, cpu, l.working)
		}
		want := Starvation{Lost: c.lost * unit, LongestStall: c.stall * unit}
		if m.Starvation != want {
			t.Errorf("%s: got %+v, want %+v", name, m.Starvation, want)
		}
	}
}
