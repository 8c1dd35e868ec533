package lines

import (
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"ringcat/internal/common/route"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// Route sends and collects at once, for a program, in the protocol of package
// route. It returns when the orders have ended and all are answered, or when the
// output's reader has gone.
//
// Orders are read however slowly the output is, so a program that blocks while
// writing one cannot deadlock with us.
func (l *Listener) Route(s *Sender, orders *os.File) error {
	r := &router{sender: s, asks: l.Questions, out: l.Output, queues: map[Target][]order{}}
	if l.Reuse && s.Key != nil {
		r.keeper = &keeper{Sender: s, idle: map[Target]*secure.KeyedConn{}}
	}
	l.prefix = route.Report{Kind: route.Line}.String()
	l.refused = func(address string, why route.Failure) {
		r.out.report(route.Report{Kind: route.Refused, Address: address, Failure: why})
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
	if l.Confirm {
		awaitLastOrders(orders, ordersRead)
	}
	return err
}

func (l *Listener) readOrders(orders io.Reader, r *router) error {
	return text.Stream(orders, func(line string, err error) {
		answer, isAnswer := route.ParseAnswer(line)
		reply, isReply := route.ParseReply(line)
		switch {
		case err != nil:
			l.Note("ignored an order: %v", err)
		case strings.TrimSpace(line) == "":
		case l.Confirm && isAnswer:
			l.undecided.decide(answer)
		case l.Questions && isReply:
			l.undecided.reply(reply)
		default:
			parsed, fault := route.ParseOrder(line)
			r.enqueue(order{parsed, fault})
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

// An order waits in its target's queue.
type order struct {
	route.Order
	fault error // why it cannot be carried out
}

type router struct {
	sender *Sender
	keeper *keeper // nil unless connections are used again
	asks   bool    // a question waits for its reply
	out    *Output
	busy   sync.WaitGroup

	mu     sync.Mutex
	queues map[Target][]order // a target is present while a goroutine serves it
}

func (r *router) enqueue(o order) {
	target := Target{o.Host, o.Port}
	r.mu.Lock()
	defer r.mu.Unlock()
	queue, served := r.queues[target]
	r.queues[target] = append(queue, o)
	if !served {
		r.busy.Go(func() { r.serve(target) })
	}
}

// serve carries out a target's orders, one after another.
func (r *router) serve(target Target) {
	for {
		o, found := r.next(target)
		if !found {
			return
		}
		reply, err := r.carryOut(o, target)
		if err == nil {
			r.out.report(route.Report{Kind: route.Delivered, ID: o.ID, Text: reply})
		} else {
			r.out.report(route.Report{Kind: route.Failed, ID: o.ID, Failure: deliveryFailure(err)})
		}
	}
}

func (r *router) carryOut(o order, target Target) (reply string, err error) {
	switch {
	case o.fault != nil:
		return "", o.fault
	case r.asks && strings.HasPrefix(o.Text, route.QuestionMark):
		heard := &text.FirstBytes{Room: text.MaxLine}
		err = r.sender.deliver(target, o.Text, leaveLine, heard)
		reply, _, _ = strings.Cut(string(heard.Kept), "\n")
		return reply, err
	case r.keeper != nil:
		return "", r.keeper.deliver(target, o.Text)
	}
	return "", r.sender.deliver(target, o.Text, leaveLine, &text.FirstBytes{Room: longestNotice})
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
