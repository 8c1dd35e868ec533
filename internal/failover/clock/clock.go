// Package clock reads the time that leases are measured in. It is the same in
// every process of a host, and nobody can set it.
package clock

import (
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/failover/lease"
)

// Now is the time since some moment in the past.
func Now() lease.Time {
	var now unix.Timespec
	if err := unix.ClockGettime(source, &now); err != nil {
		panic(err) // every system that Go runs on has this clock
	}
	return time.Duration(now.Nano())
}

// An Alarm sends on C when the time that was last set has come. It may also do
// so for a time that was set before, so its user must look at the clock.
type Alarm struct {
	C chan struct{}
	timer
}

// NewAlarm makes an alarm that is not set. It must be closed.
func NewAlarm() (*Alarm, error) {
	a := &Alarm{C: make(chan struct{}, 1)}
	return a, a.open(a.ring)
}

func (a *Alarm) ring() {
	select {
	case a.C <- struct{}{}:
	default:
	}
}
