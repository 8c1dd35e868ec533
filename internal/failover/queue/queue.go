// Package queue does slow work, such as writing a log, in order and out of the
// node's way. A full pipe or a hung disk then delays no vote.
package queue

import "time"

// capacity is how much work may wait. More than that is dropped.
const capacity = 256

// A Queue does one piece of work at a time.
type Queue chan func()

// New starts a queue, which lasts as long as the process.
func New() Queue {
	q := make(Queue, capacity)
	go func() {
		for work := range q {
			work()
		}
	}()
	return q
}

// Add never waits. It reports false if it had to drop the work.
func (q Queue) Add(work func()) bool {
	select {
	case q <- work:
		return true
	default:
		return false
	}
}

// Flush waits until the work so far is done, and reports false if a limit passes first.
func (q Queue) Flush(limit time.Duration) bool {
	done := make(chan struct{})
	if !q.Add(func() { close(done) }) {
		return false
	}
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
