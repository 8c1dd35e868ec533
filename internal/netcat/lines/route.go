package lines

import (
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// Route sends and collects at once, for a program. It reads orders, "ID HOST
// PORT TEXT", and writes "ok ID" or "failed ID REASON" for each. For callers it
// writes "line TEXT" or "refused ADDRESS REASON". It returns when the orders have
// ended and all are answered, or when the output's reader has gone.
//
// With confirm, a caller's line is written as "call N TEXT". The caller then
// waits until the order "take N" gives it the receipt, or "drop N" resets it.
//
// Orders are read however slowly the output is, so a program that blocks while
// writing one cannot deadlock with us.
func (l *Listener) Route(s *Sender, orders *os.File, confirm bool) error {
	// A router may run for months on a tiny heap, where Go's default would keep 4 MiB of garbage.
	debug.SetGCPercent(50)
	// It mostly waits. A thread for each core would cost time and memory at every line.
	runtime.GOMAXPROCS(1)
	r := &router{sender: s, out: l.Output, queues: map[Target][]order{}}
	l.prefix = "line "
	l.refused = func(address string, why secure.Refusal) { r.out.report("refused", address, why.Error()) }
	if confirm {
		l.undecided = &undecided{byNumber: map[string]*undecidedCall{}}
	}
	go func() { r.out.end(l.serve()) }()
	ordersRead := make(chan struct{})
	go func() {
		err := l.readOrders(orders, r)
		close(ordersRead)
		r.busy.Wait()
		r.out.end(err)
	}()
	err := r.out.wait()
	if confirm {
		awaitLastOrders(orders, ordersRead)
	}
	return err
}

func (l *Listener) readOrders(orders io.Reader, r *router) error {
	return text.Stream(orders, func(line string, err error) {
		switch {
		case err != nil:
			l.Note("ignored an order: %v", err)
		case strings.TrimSpace(line) == "":
		case l.undecided != nil && l.undecided.decide(line):
		default:
			r.enqueue(parseOrder(line))
		}
	})
}

// awaitLastOrders lets the last "take" of a program that has just exited be
// read. It does not wait for an input that is open and has nothing to say.
func awaitLastOrders(orders *os.File, ordersRead <-chan struct{}) {
	const pause, tries = 50 * time.Millisecond, 40
	for range tries {
		select {
		case <-ordersRead:
			return
		case <-time.After(pause):
		}
		if !sock.Readable(orders) {
			return
		}
	}
}

type order struct {
	id, text string
	target   Target
	fault    error // why the order cannot be carried out
}

func parseOrder(line string) order {
	words := strings.SplitN(line, " ", 4)
	o := order{id: words[0]}
	switch {
	case len(words) < 4 || words[1] == "":
		o.fault = errors.New("want ID HOST PORT TEXT")
	case len(words[3]) > text.MaxLine:
		o.fault = text.ErrTooLong
	default:
		o.target.Host = words[1]
		o.text = words[3]
		o.target.Port, o.fault = arg.Port(words[2])
	}
	return o
}

type router struct {
	sender *Sender
	out    *Output
	busy   sync.WaitGroup

	mu     sync.Mutex
	queues map[Target][]order // a target is present while a goroutine serves it
}

func (r *router) enqueue(o order) {
	r.mu.Lock()
	defer r.mu.Unlock()
	queue, served := r.queues[o.target]
	r.queues[o.target] = append(queue, o)
	if !served {
		r.busy.Go(func() { r.serve(o.target) })
	}
}

// serve carries out a target's orders, one after another.
func (r *router) serve(target Target) {
	for {
		o, found := r.next(target)
		if !found {
			return
		}
		err := o.fault
		if err == nil {
			err = r.sender.deliver(target, o.text, leaveLine)
		}
		if err == nil {
			r.out.report("ok", o.id)
		} else {
			r.out.report("failed", o.id, reason(err))
		}
	}
}

// next takes a target's oldest order. If there is none, the target's goroutine must end.
func (r *router) next(target Target) (order, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	queue := r.queues[target]
	if len(queue) == 0 {
		delete(r.queues, target)
		return order{}, false
	}
	r.queues[target] = queue[1:]
	return queue[0], true
}
