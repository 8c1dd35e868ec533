package snapshot

import (
	"cmp"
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
		c.prepared, c.reading = time.Now(), sync.OnceValue(uptime)
		go c.reading()
	}
}

// Read uses that reading if it is under a second old, which is as fine as
// uptime tells the time.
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
	if err != nil || (Field{Time, line}).check(map[string]bool{}) != nil {
		line = ""
	}
	return cmp.Or(line, time.Now().Format(time.TimeOnly))
}
