package lines

import (
	"errors"
	"io"
	"strings"
	"sync"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// Route sends and collects at once, for a program. It reads orders, "ID HOST
// PORT TEXT", and writes "ok ID", "failed ID REASON" and, for what arrives,
// "line TEXT". It returns when the orders have ended and all are answered.
//
// Orders are read however slowly out is, so a program that blocks while
// writing one cannot deadlock with us.
func (l *Listener) Route(s Sender, orders io.Reader, out io.Writer) error {
	r := &router{sender: s, out: newOutput(out), queues: map[Target][]order{}}
	go func() { r.out.end(l.serve(r.out, "line ")) }()
	go func() {
		err := text.Stream(orders, func(line string, err error) {
			if err != nil {
				l.Note("ignored an order: %v", err)
			} else if strings.TrimSpace(line) != "" {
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
	sender Sender
	out    *output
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

func (r *router) serve(target Target) {
	for {
		r.mu.Lock()
		queue := r.queues[target]
		if len(queue) == 0 {
			delete(r.queues, target)
			r.mu.Unlock()
			return
		}
		r.queues[target] = queue[1:]
		r.mu.Unlock()

		o, err := queue[0], queue[0].fault
		if err == nil {
			err = r.sender.deliver(target, o.text)
		}
		if err == nil {
			r.out.write("ok ", o.id, nil)
		} else {
			r.out.write("failed ", o.id+" "+reason(err), nil)
		}
	}
}
