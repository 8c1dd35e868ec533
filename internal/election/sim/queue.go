package sim

import "ringcat/internal/election/elect"

// An event is something due: an action, or else the delivery of its Send.
type event struct {
	at     Time
	number uint64
	action func()
	elect.Send
}

func (e *event) before(other *event) bool {
	return e.at < other.at || e.at == other.at && e.number < other.number
}

// A queue yields events by time, and those of one time in the order they came.
// With equal delays they all come in order, and never touch the heap.
type queue struct {
	lane       []event // a circular buffer, in order; its length is a power of two
	head, tail int     // count pops and pushes of the lane
	heap       []event
	pushed     uint64
}

func (q *queue) slot(i int) *event { return &q.lane[i&(len(q.lane)-1)] }

func (q *queue) push(at Time, action func(), send *elect.Send) {
	q.pushed++
	if q.head < q.tail && at < q.slot(q.tail-1).at {
		q.pushHeap(event{at, q.pushed, action, *send})
		return
	}
	if q.tail-q.head == len(q.lane) {
		old := *q
		q.lane = make([]event, max(16, 2*len(q.lane)))
		for i := q.head; i < q.tail; i++ {
			*q.slot(i) = *old.slot(i)
		}
	}
	e := q.slot(q.tail)
	e.at, e.number, e.action, e.Send = at, q.pushed, action, *send
	q.tail++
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

// The heap is by hand because container/heap allocates for every event.
func (q *queue) pushHeap(e event) {
	q.heap = append(q.heap, e)
	i := len(q.heap) - 1
	for ; i > 0 && e.before(&q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = e
}

func (q *queue) popHeap() event {
	heap, n := q.heap, len(q.heap)-1
	first, last, i := heap[0], heap[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].before(&heap[child]) {
			child++
		}
		if last.before(&heap[child]) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], q.heap = last, heap[:n]
	return first
}
