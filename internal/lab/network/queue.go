//go:build linux

package network

import (
	"container/heap"
	"sync"
	"time"
)

// maxDelayed is how many packets may be on their way at once.
const maxDelayed = 200_000

// A delayQueue makes deliveries when they are due, the earliest first.
type delayQueue struct {
	mu      sync.Mutex
	waiting deliveries
	timer   *time.Timer
	hurried bool
}

type delivery struct {
	due     time.Time
	deliver func()
}

func newDelayQueue() *delayQueue {
	q := &delayQueue{}
	q.timer = time.AfterFunc(time.Hour, q.ring)
	return q
}

// add reports whether there was room.
func (q *delayQueue) add(due time.Time, deliver func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == maxDelayed {
		return false
	}
	heap.Push(&q.waiting, delivery{due, deliver})
	q.deliverDue()
	return true
}

// hurry makes every delivery due at once, from now on.
func (q *delayQueue) hurry() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.hurried = true
	q.deliverDue()
}

func (q *delayQueue) ring() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.deliverDue()
}

func (q *delayQueue) deliverDue() {
	for len(q.waiting) > 0 {
		wait := time.Until(q.waiting[0].due)
		if wait > 0 && !q.hurried {
			q.timer.Reset(wait)
			return
		}
		heap.Pop(&q.waiting).(delivery).deliver()
	}
}

// deliveries is a heap.
type deliveries []delivery

func (d deliveries) Len() int           { return len(d) }
func (d deliveries) Less(i, j int) bool { return d[i].due.Before(d[j].due) }
func (d deliveries) Swap(i, j int)      { d[i], d[j] = d[j], d[i] }
func (d *deliveries) Push(x any)        { *d = append(*d, x.(delivery)) }

func (d *deliveries) Pop() any {
	end := len(*d) - 1
	last := (*d)[end]
	(*d)[end] = delivery{} // lets its packet be collected
	*d = (*d)[:end]
	return last
}
