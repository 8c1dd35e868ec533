package lines

import (
	"errors"
	"io"
	"strings"
	"sync"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat/secure"
)

// Route sends and collects at once, for a program. It reads orders, "ID HOST
// PORT TEXT", and writes "ok ID" or "failed ID REASON" for each. For callers it
// writes "line TEXT" or "refused ADDRESS REASON". It returns when the orders have
// ended and all are answered, or when the output's reader has gone.
//
// Orders are read however slowly the output is, so a program that blocks while
// writing one cannot deadlock with us.
func (l *Listener) Route(s *Sender, orders io.Reader) error {
	r := &router{sender: s, out: l.Output, queues: map[Target][]order{}}
	l.prefix = "line "
	l.refused = func(address string, why secure.Refusal) { r.out.report("refused", address, why.Error()) }
	go func() { r.out.end(l.serve()) }()
	go func() {
		err := text.Stream(orders, func(line string, err error) {
			if err != nil {
				l.Note("ignored an order: %v", err)
				return
			}
			if strings.TrimSpace(line) != "" {
				r.take(parseOrder(line))
			}
		})
		r.busy.Wait()
		r.out.end(err)
	}()
	return r.out.wait()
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
		o.target.Host, o.text = words[1], words[3]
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

func (r *router) take(o order) {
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
