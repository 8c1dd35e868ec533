package sim

import "ringcat/internal/election/elect"

// An event is something due: an action, or else the delivery of its Send.
type event struct {
	at     Time
	number uint64 // orders the events of one time
	action func()
	elect.Send
}

func (e *event) before(other *event) bool {
	if e.at != other.at {
		return e.at < other.at
	}
	return e.number < other.number
}

// A queue yields events by time, and those of one time in the order they came.
// With equal delays they all come in order, and never touch the slower heap.
type queue struct {
	inOrder    []event // a circular buffer, whose length is a power of two
	head, tail int     // how many events have left it, and entered it
	heap       []event // the events that came out of order
	pushed     uint64
}

func (q *queue) slot(i int) *event { return &q.inOrder[i&(len(q.inOrder)-1)] }

func (q *queue) push(at Time, action func(), send *elect.Send) {
	q.pushed++
	e := event{at, q.pushed, action, *send}
	if q.head < q.tail && at < q.slot(q.tail-1).at {
		q.pushHeap(e)
		return
	}
	if q.tail-q.head == len(q.inOrder) {
		q.grow()
	}
	*q.slot(q.tail) = e
	q.tail++
}

func (q *queue) grow() {
	old := *q
	q.inOrder = make([]event, max(16, 2*len(q.inOrder)))
	for i := q.head; i < q.tail; i++ {
		*q.slot(i) = *old.slot(i)
	}
}

// pop fills e, or reports that the queue is empty.
func (q *queue) pop(e *event) bool {
	switch {
	case q.head < q.tail && (len(q.heap) == 0 || q.slot(q.head).before(&q.heap[0])):
		*e = *q.slot(q.head)
		q.head++
	case len(q.heap) > 0:
		*e = q.popHeap()
	default:
		return false
	}
	return true
}

// pushHeap and popHeap stand in for container/heap, which allocates for every event.
func (q *queue) pushHeap(e event) {
	q.heap = append(q.heap, e)
	i := len(q.heap) - 1
	for i > 0 {
		parent := (i - 1) / 2
		if !e.before(&q.heap[parent]) {
			break
		}
		q.heap[i] = q.heap[parent]
		i = parent
	}
	q.heap[i] = e
}

func (q *queue) popHeap() event {
	size := len(q.heap) - 1
	first := q.heap[0]
	last := q.heap[size]
	i := 0
	for 2*i+1 < size {
		child := 2*i + 1
		if child+1 < size && q.heap[child+1].before(&q.heap[child]) {
			child++
		}
		if last.before(&q.heap[child]) {
			break
		}
		q.heap[i] = q.heap[child]
		i = child
	}
	q.heap[i] = last
	q.heap = q.heap[:size]
	return first
}
