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

// A Crowd accepts callers that are served at once. When it is full, or the
// process is out of descriptors, it drops a caller that has stalled. If none has,
// newcomers wait in the kernel's queue.
type Crowd struct {
	Listener net.Listener
	Limit    int

	mu      sync.Mutex
	callers []*Caller // oldest first
}

// A Caller is a connection in a Crowd. Closing it resets it, even when this
// process is killed, until ResetOnClose says otherwise.
type Caller struct {
	Conn
	crowd   *Crowd
	awaited time.Time // since when we have waited for it; zero while it waits for us
	dropped bool
}

// Accept waits for room, and then for a caller.
func (c *Crowd) Accept() (*Caller, error) {
	for {
		conn, err := c.Listener.Accept()
		if OutOfDescriptors(err) {
			if !c.dropOneStalled() {
				time.Sleep(RoomPause)
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		ResetOnClose(conn, true)
		for c.isFull() && !c.dropOneStalled() {
			time.Sleep(RoomPause)
		}
		caller := &Caller{Conn: conn.(Conn), crowd: c, awaited: time.Now()}
		c.mu.Lock()
		c.callers = append(c.callers, caller)
		c.mu.Unlock()
		return caller, nil
	}
}

func (c *Crowd) isFull() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.callers) >= c.Limit
}

func (c *Crowd) dropOneStalled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.callers, (*Caller).stalled)
	if i < 0 {
		return false
	}
	c.callers[i].drop()
	return true
}

// DropIfStalled resets the caller if it has stalled, and reports whether it did.
func (c *Caller) DropIfStalled() bool {
	c.crowd.mu.Lock()
	defer c.crowd.mu.Unlock()
	if c.dropped || !c.stalled() {
		return false
	}
	c.drop()
	return true
}

// Await notes that the caller has made progress, and that we wait for more.
func (c *Caller) Await() {
	c.crowd.mu.Lock()
	defer c.crowd.mu.Unlock()
	c.awaited = time.Now()
}

// Keep protects the caller from being dropped until the next Await. It reports
// false if that comes too late.
func (c *Caller) Keep() bool {
	c.crowd.mu.Lock()
	defer c.crowd.mu.Unlock()
	c.awaited = time.Time{}
	return !c.dropped
}

// Leave gives up the caller's place, and leaves its connection as it is.
func (c *Caller) Leave() {
	c.crowd.mu.Lock()
	defer c.crowd.mu.Unlock()
	c.remove()
}

// The three methods below need the crowd's lock.

func (c *Caller) stalled() bool { return !c.awaited.IsZero() && time.Since(c.awaited) > stallTime }

func (c *Caller) drop() {
	c.dropped = true
	ResetOnClose(c.Conn, true)
	c.Close()
	c.remove()
}

func (c *Caller) remove() {
	c.crowd.callers = slices.DeleteFunc(c.crowd.callers, func(other *Caller) bool { return other == c })
}
