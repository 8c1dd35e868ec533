//go:build !linux

package clock

import (
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/failover/lease"
)

const source = unix.CLOCK_MONOTONIC

// A timer here is Go's own, which is late by as long as the host has slept.
type timer struct{ pending *time.Timer }

func (t *timer) open(ring func()) error {
	t.pending = time.AfterFunc(time.Hour, ring)
	t.pending.Stop()
	return nil
}

// Set replaces the time of the alarm.
func (t *timer) Set(at lease.Time) { t.pending.Reset(at - Now()) }

// Close frees the alarm.
func (t *timer) Close() { t.pending.Stop() }
