package stream

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A Meter reports bytes and their rate every second, from the first byte on.
// Any number of sessions may share one.
type Meter struct {
	Out     io.Writer
	InPlace bool // Out is a terminal, so each report replaces the last

	mu             sync.Mutex
	sent, received int64
	first, last    time.Time
	timer          *time.Timer
	stopped        bool
}

func (m *Meter) count(sent, received int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent += int64(sent)
	m.received += int64(received)
	m.last = time.Now()
	if m.timer == nil {
		m.first = m.last
		m.timer = time.AfterFunc(time.Second, m.tick)
	}
}

func (m *Meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.stopped {
		m.report(time.Since(m.first))
		m.timer.Reset(time.Second)
	}
}

// Stop writes the totals.
func (m *Meter) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped {
		return
	}
	m.stopped = true
	m.report(m.last.Sub(m.first))
	if m.InPlace {
		fmt.Fprintln(m.Out)
	}
}

func (m *Meter) report(elapsed time.Duration) {
	line := fmt.Sprintf("sent %s, received %s in %.1f s", size(float64(m.sent)), size(float64(m.received)), elapsed.Seconds())
	if elapsed >= time.Millisecond {
		line += fmt.Sprintf(" (%s/s)", size(float64(m.sent+m.received)/elapsed.Seconds()))
	}
	if m.InPlace {
		fmt.Fprintf(m.Out, "\r%s\x1b[K", line)
	} else {
		fmt.Fprintln(m.Out, line)
	}
}

func size(bytes float64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%.0f B", bytes)
	}
	prefixes := "KMGTPE"
	bytes /= 1024
	for bytes >= 1024 {
		bytes /= 1024
		prefixes = prefixes[1:]
	}
	return fmt.Sprintf("%.1f %ciB", bytes, prefixes[0])
}
