package sock

import (
	"net/netip"
	"sync"
	"time"
)

// A cachedName remembers the addresses of one name. It keeps them while the name
// server is slow or dead, and has at most one look-up under way.
type cachedName struct {
	lookup func() ([]netip.Addr, error)

	mu       sync.Mutex
	found    []netip.Addr
	err      error         // of the latest look-up
	answered time.Time     // when that ended
	pending  chan struct{} // closed when the look-up under way ends; nil if there is none
}

// addresses waits for a look-up only if no address is known.
func (n *cachedName) addresses() ([]netip.Addr, error) {
	if found, _ := n.known(); len(found) > 0 {
		n.refresh(answerLife)
		return found, nil
	}
	<-n.refresh(failedAnswerLife)
	return n.known()
}

// addressesOrNone waits only for the first look-up.
func (n *cachedName) addressesOrNone() []netip.Addr {
	found, err := n.known()
	switch {
	case len(found) > 0:
		n.refresh(answerLife)
	case err != nil:
		n.refresh(time.Second)
	default:
		found, _ = n.addresses()
	}
	return found
}

// known returns what has been learnt so far. The error is nil if there are
// addresses, and before the first look-up has ended.
func (n *cachedName) known() ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.found) > 0 {
		return n.found, nil
	}
	return nil, n.err
}

// refresh starts a look-up, unless the latest is younger than maxAge. The
// channel is closed when there is no more to wait for.
func (n *cachedName) refresh(maxAge time.Duration) <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending != nil {
		return n.pending
	}
	done := make(chan struct{})
	if time.Since(n.answered) < maxAge {
		close(done)
		return done
	}
	n.pending = done
	go func() {
		defer close(done)
		n.store(n.lookup())
	}()
	return done
}

func (n *cachedName) store(found []netip.Addr, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if err != ErrNoAnswer {
		n.found = found
	}
	n.err = err
	n.answered = time.Now()
	n.pending = nil
}

func (n *cachedName) answeredAfter(t time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.answered.After(t)
}
