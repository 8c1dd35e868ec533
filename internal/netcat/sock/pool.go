package sock

import (
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// A caller that has kept us waiting this long may be dropped for another.
	stallTime = time.Second
	// RoomPause is how long to wait before looking for room again.
	RoomPause = 10 * time.Millisecond
)

// A Pool accepts callers that are served at once. When it is full, or the
// process is out of descriptors, it drops a caller that has stalled. If none has,
// newcomers wait in the kernel's queue.
type Pool struct {
	Listener net.Listener
	Limit    int

	mu      sync.Mutex
	callers []*Caller // oldest first
}

// A Caller is a connection in a Pool. Closing it resets it, even when this
// process is killed, until ResetOnClose says otherwise.
type Caller struct {
	Conn
	pool    *Pool
	awaited time.Time // since when we have waited for it; zero while it waits for us
	dropped bool
}

// Accept waits for room, and then for a caller.
func (c *Pool) Accept() (*Caller, error) {
	for {
		conn, err := c.Listener.Accept()
		if OutOfDescriptors(err) {
			c.makeRoom()
			continue
		}
		if err != nil {
			return nil, err
		}
		ResetOnClose(conn, true)
		for c.isFull() {
			c.makeRoom()
		}
		caller := &Caller{Conn: conn.(Conn), pool: c, awaited: time.Now()}
		c.mu.Lock()
		c.callers = append(c.callers, caller)
		c.mu.Unlock()
		return caller, nil
	}
}

func (c *Pool) isFull() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.callers) >= c.Limit
}

// makeRoom drops the oldest caller that has stalled, or else waits a little.
func (c *Pool) makeRoom() {
	c.mu.Lock()
	i := slices.IndexFunc(c.callers, (*Caller).stalled)
	if i >= 0 {
		c.callers[i].drop()
	}
	c.mu.Unlock()
	if i < 0 {
		time.Sleep(RoomPause)
	}
}

// DropIfStalled resets the caller if it has stalled, and reports whether it did.
func (c *Caller) DropIfStalled() bool {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if c.dropped || !c.stalled() {
		return false
	}
	c.drop()
	return true
}

// NoteProgress records that the caller has made progress, and that we wait for more.
func (c *Caller) NoteProgress() {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.awaited = time.Now()
}

// Protect keeps the caller from being dropped until the next NoteProgress. It reports
// false if that comes too late.
func (c *Caller) Protect() bool {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.awaited = time.Time{}
	return !c.dropped
}

// Leave gives up the caller's place, and leaves its connection as it is.
func (c *Caller) Leave() {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.remove()
}

// The three methods below need the pool's lock.

func (c *Caller) stalled() bool { return !c.awaited.IsZero() && time.Since(c.awaited) > stallTime }

func (c *Caller) drop() {
	c.dropped = true
	Reset(c.Conn)
	c.remove()
}

func (c *Caller) remove() {
	c.pool.callers = slices.DeleteFunc(c.pool.callers, func(other *Caller) bool { return other == c })
}
