package lines

import (
	"sync"
	"time"

	"ringcat/internal/common/text"
	"ringcat/internal/netcat/sock"
)

const (
	// maxHeld is the memory that long lines share, from their first byte until they are written.
	maxHeld = 2 * text.MaxLine
	// longestPause is how long a waiting caller may go without looking for room.
	longestPause = 100 * time.Millisecond
)

// A budget makes callers wait when their long lines would take too much memory.
// One caller at a time may exceed it, so that some line always gets finished.
type budget struct {
	dropped func(*caller) // is told of a caller that stalled while others waited

	mu        sync.Mutex
	held      map[*caller]int
	total     int
	exceeding *caller
	searched  time.Time // when dropStalled last looked
}

// hold records the size of c's line so far, and waits until it may grow further.
func (b *budget) hold(c *caller, size int) {
	if !c.Protect() {
		return // it has been dropped, so its next read fails
	}
	defer c.NoteProgress()
	for pause := sock.RoomPause; !b.tryHold(c, size); pause = min(2*pause, longestPause) {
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
	b.dropStalled()
	return false
}

// dropStalled needs b.mu held. Each caller that it drops then releases its share.
func (b *budget) dropStalled() {
	if time.Since(b.searched) < longestPause {
		return
	}
	b.searched = time.Now()
	for c := range b.held {
		if c.DropIfStalled() {
			b.dropped(c)
		}
	}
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
