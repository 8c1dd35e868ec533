package snapshot

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// A Clock gives the value of the time key. Running uptime is most of the cost
// of a save, and a ring pays it once for each node in turn, so a node may
// prepare a reading while it waits. The zero Clock is ready for use.
type Clock struct {
	prepared time.Time
	reading  func() string
}

// Prepare takes a reading in the background, the first time that it is called.
func (c *Clock) Prepare() {
	if c.reading == nil {
		c.prepared = time.Now()
		c.reading = sync.OnceValue(uptime)
		go c.reading()
	}
}

// Read uses that reading if it is under a second old, since uptime tells the
// time only to the second.
func (c *Clock) Read() string {
	if time.Since(c.prepared) < time.Second {
		return c.reading()
	}
	return uptime()
}

// uptime is what that program prints, or else the clock alone.
func uptime() string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, "uptime").Output()
	line, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	field := Field{Time, line}
	if err != nil || line == "" || field.check() != nil {
		return time.Now().Format(time.TimeOnly)
	}
	return line
}
