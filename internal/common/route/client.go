package route

import (
	"errors"
	"io"
	"strconv"
	"sync"
	"time"

	"ringcat/internal/common/text"
)

// Ignored is the kind of an Event that stands for a line which the client could
// not use. Text is that line, unless it was too long, and Err says what is wrong.
const Ignored Kind = "ignored"

var errNoOrder = errors.New("no order with that id is under way")

// An Event is a report. If it is Delivered or Failed, Tag is what was given to Send.
type Event[T any] struct {
	Report
	Tag T
	Err error
}

// A Client is a program's end of ringcat -l --route. T is whatever the program
// wants to remember about an order until its report comes.
//
// Only Close waits, so a ringcat that is slow or stopped cannot hold the program up.
type Client[T any] struct {
	// Events is closed when ringcat's reports end.
	Events <-chan Event[T]
	// Broken gets the error if an order cannot be written.
	Broken <-chan error

	written chan struct{} // closed once the last order is out

	mu       sync.Mutex
	changed  *sync.Cond // of unsent or closed
	unsent   []byte
	closed   bool
	answered bool // some call has been answered
	lastID   int
	underWay map[string]T
}

// NewClient starts to read reports and to write orders.
func NewClient[T any](reports io.Reader, orders io.WriteCloser) *Client[T] {
	events := make(chan Event[T])
	broken := make(chan error, 1)
	c := &Client[T]{Events: events, Broken: broken, written: make(chan struct{}), underWay: map[string]T{}}
	c.changed = sync.NewCond(&c.mu)
	go c.readReports(reports, events)
	go c.writeOrders(orders, broken)
	return c
}

// Send orders one attempt to deliver a line. Exactly one event will have its tag.
func (c *Client[T]) Send(tag T, host string, port uint16, line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.underWay[id] = tag
	c.queue(Order{ID: id, Host: host, Port: port, Text: line}.String())
}

// Ask is Send for a question. The reply is the Text of the Delivered event.
func (c *Client[T]) Ask(tag T, host string, port uint16, question string) {
	c.Send(tag, host, port, QuestionMark+question)
}

// Reply gives the caller of a Question one line, and its receipt.
func (c *Client[T]) Reply(question, line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue(Reply{Question: question, Text: line}.String())
}

// Answer gives the caller of a Call its receipt if take is set, and otherwise resets it.
func (c *Client[T]) Answer(call string, take bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answered = true
	c.queue(Answer{Call: call, Take: take}.String())
}

// queue needs c.mu held.
func (c *Client[T]) queue(line string) {
	c.unsent = append(c.unsent, line+"\n"...)
	c.changed.Signal()
}

// Close ends the orders, and waits until they are written or the limit has
// passed. If a call has been answered, it also waits for ringcat to end, since
// ringcat would stop short of the last receipt if nobody read its reports.
func (c *Client[T]) Close(limit time.Duration) {
	c.mu.Lock()
	c.closed = true
	c.changed.Signal()
	awaitsEnd := c.answered
	c.mu.Unlock()

	timeout := time.After(limit)
	select {
	case <-c.written:
	case <-timeout:
		return
	}
	for awaitsEnd {
		select {
		case _, awaitsEnd = <-c.Events:
		case <-timeout:
			return
		}
	}
}

func (c *Client[T]) writeOrders(orders io.WriteCloser, broken chan<- error) {
	defer close(c.written)
	defer orders.Close()
	for {
		unsent := c.awaitOrders()
		if len(unsent) == 0 {
			return
		}
		if _, err := orders.Write(unsent); err != nil {
			broken <- err
			return
		}
	}
}

// awaitOrders takes what is queued. That is nothing only after Close.
func (c *Client[T]) awaitOrders() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.unsent) == 0 && !c.closed {
		c.changed.Wait()
	}
	unsent := c.unsent
	c.unsent = nil
	return unsent
}

func (c *Client[T]) readReports(reports io.Reader, events chan<- Event[T]) {
	defer close(events)
	_ = text.Stream(reports, func(line string, err error) { // a failed read is the end
		var event Event[T]
		if err == nil {
			event, err = c.event(line)
		}
		if err != nil {
			event = Event[T]{Report: Report{Kind: Ignored, Text: line}, Err: err}
		}
		events <- event
	})
}

func (c *Client[T]) event(line string) (Event[T], error) {
	report, err := ParseReport(line)
	if report.Kind != Delivered && report.Kind != Failed {
		return Event[T]{Report: report}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tag, found := c.underWay[report.ID]
	if !found {
		return Event[T]{}, errNoOrder
	}
	delete(c.underWay, report.ID)
	return Event[T]{Report: report, Tag: tag}, nil
}
