package lines

import (
	"strconv"
	"sync"

	"ringcat/internal/common/route"
	"ringcat/internal/netcat/sock"
)

// undecided holds the callers whose lines a program has been shown, and has yet
// to take, drop or reply to.
type undecided struct {
	mu       sync.Mutex
	count    int
	byNumber map[string]*undecidedCall
}

type undecidedCall struct {
	caller *caller
	taken  chan bool
}

// add gives a call the next number.
func (u *undecided) add(call *undecidedCall) string {
	sock.ResetOnClose(call.caller.Conn, true) // an earlier line's receipt does not cover this one
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byNumber == nil {
		u.byNumber = map[string]*undecidedCall{}
	}
	u.count++
	number := strconv.Itoa(u.count)
	u.byNumber[number] = call
	return number
}

// remove returns nil for a call that has been decided already.
func (u *undecided) remove(number string) *undecidedCall {
	u.mu.Lock()
	defer u.mu.Unlock()
	call := u.byNumber[number]
	delete(u.byNumber, number)
	return call
}

// decide carries out the program's answer.
func (u *undecided) decide(answer route.Answer) {
	call := u.remove(answer.Call)
	if call == nil {
		return
	}
	if answer.Take {
		call.caller.promiseReceipt()
		call.caller.giveReceipt()
	} else {
		sock.Reset(call.caller.Conn)
	}
	call.taken <- answer.Take
}

// reply does not wait, so that a caller which does not read delays no order.
func (u *undecided) reply(reply route.Reply) {
	if call := u.remove(reply.Question); call != nil {
		go func() { call.taken <- call.caller.reply(reply.Text) }()
	}
}
