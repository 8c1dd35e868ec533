package lines

import (
	"strconv"
	"strings"
	"sync"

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

// decide carries out "take N" or "drop N", and reports false for any other line.
func (u *undecided) decide(line string) bool {
	words := strings.SplitN(strings.TrimSpace(line), " ", 3)
	if len(words) != 2 || words[0] != "take" && words[0] != "drop" {
		return false
	}
	u.mu.Lock()
	call := u.byNumber[words[1]]
	delete(u.byNumber, words[1])
	u.mu.Unlock()
	if call == nil {
		return true
	}
	take := words[0] == "take"
	if take {
		call.caller.promiseReceipt()
		call.caller.giveReceipt()
	} else {
		call.caller.reset()
	}
	call.taken <- take
	return true
}
