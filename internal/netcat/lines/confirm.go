package lines

import (
	"strconv"
	"sync"

	"ringcat/internal/common/route"
	"ringcat/internal/netcat/sock"
)

// undecided holds the callers whose lines a program has been shown, and has yet
// to take or drop.
type undecided struct {
	mu       sync.Mutex
	count    int
	byNumber map[string]*undecidedCall
}

type undecidedCall struct {
	caller *caller
	taken  chan bool
}

// add gives a caller the next number.
func (u *undecided) add(c *caller) (number string, taken <-chan bool) {
	sock.ResetOnClose(c.Conn, true) // an earlier line's receipt does not cover this one
	u.mu.Lock()
	defer u.mu.Unlock()
	u.count++
	number = strconv.Itoa(u.count)
	call := &undecidedCall{caller: c, taken: make(chan bool, 1)}
	u.byNumber[number] = call
	return number, call.taken
}

// decide carries out the program's answer, unless that call has had one.
func (u *undecided) decide(answer route.Answer) {
	u.mu.Lock()
	call := u.byNumber[answer.Call]
	delete(u.byNumber, answer.Call)
	u.mu.Unlock()
	if call == nil {
		return
	}
	if answer.Take {
		call.caller.promiseReceipt()
		call.caller.giveReceipt()
	} else {
		call.caller.reset()
	}
	call.taken <- answer.Take
}
