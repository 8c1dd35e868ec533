package lines

import (
	"sync"
	"time"

	"ringcat/internal/common/text"
	"ringcat/internal/netcat/sock"
)

// maxHeld is the memory that long lines share, from their first byte until they
// are written.
const maxHeld = 2 * text.MaxLine

// A budget makes callers wait when their long lines would take too much memory.
// One caller at a time may exceed it, so that some line always gets finished.
type budget struct {
	dropped func(*caller) // is told of a caller that stalled while others waited

	mu        sync.Mutex
	held      map[*caller]int
	total     int
	exceeding *caller
}

// hold records the size of c's line so far, and waits until it may grow further.
func (b *budget) hold(c *caller, size int) {
	if !c.Keep() {
		return // its next read fails
	}
	defer c.Await()
	for pause := sock.RoomPause; !b.tryHold(c, size); pause = min(2*pause, 10*sock.RoomPause) {
		time.Sleep(pause)
	}
}

func (b *budget) tryHold(c *caller, size int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += size - b.held[c]
	b.held[c] = size
	if b.total <= maxHeld {
		return true
	}
	if b.exceeding == nil {
		b.exceeding = c
	}
	if b.exceeding == c {
		return true
	}
	if b.exceeding.DropIfStalled() {
		b.dropped(b.exceeding)
	}
	return false
}

// release frees what c holds.
func (b *budget) release(c *caller) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total -= b.held[c]
	delete(b.held, c)
	if b.exceeding == c {
		b.exceeding = nil
	}
}
