package stream

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	batchAfter = 2 << 20
	batchSize  = 2 << 20
	batchWait  = 5 * time.Millisecond // the most that batching delays a byte
)

// A batch has a socket poll as readable only when much has arrived. Waking up for
// each packet is a large part of a download's cost.
//
// It is for long one-way runs only: sending anything stops it, as does a pause.
type batch struct {
	socket int
	run    int // bytes received since it last stopped, up to batchAfter
}

func (b *batch) on() bool { return b.run == batchAfter }

func (b *batch) received(n int) {
	if b.on() {
		return
	}
	b.run = min(b.run+n, batchAfter)
	if b.on() {
		b.wakeAt(batchSize)
	}
}

func (b *batch) stop() {
	if b.on() {
		b.wakeAt(1)
	}
	b.run = 0
}

func (b *batch) wakeAt(bytes int) {
	_ = unix.SetsockoptInt(b.socket, unix.SOL_SOCKET, unix.SO_RCVLOWAT, bytes) // a refusal costs only speed
}
