package netcat

import (
	"iter"
	"time"
)

// scanWidth is how many ports are tried at once.
const scanWidth = 128

// scan tries many ports at once, and reports on them in order.
func (c *Command) scan() error {
	if c.Unix {
		return c.connectUnix()
	}
	client := c.newClient()
	end := time.Now().Add(c.Retry)
	width := scanWidth
	if c.Socket.SourcePort != 0 {
		width = 1
	}
	try := func(port uint16) callResult {
		call := client.callWithRetry(port, end)
		if call.answered() {
			call.Close()
		}
		return call
	}
	result := ErrQuiet
	for call := range inOrder(c.Ports, width, try) {
		call.printReport()
		if call.fatal != nil {
			return call.fatal
		}
		if call.answered() {
			result = nil
		}
	}
	return result
}

// inOrder yields the call to each port. Up to width are under way at once, and
// a slow one holds back only the reports after it.
func inOrder(ports []uint16, width int, try func(uint16) callResult) iter.Seq[callResult] {
	return func(yield func(callResult) bool) {
		if len(ports) == 1 { // the usual case, where starting a thread would show
			yield(try(ports[0]))
			return
		}
		outcomes := make(chan chan callResult, len(ports))
		busy := make(chan struct{}, width)
		go func() {
			defer close(outcomes)
			for _, port := range ports {
				busy <- struct{}{}
				outcome := make(chan callResult, 1)
				outcomes <- outcome
				go func() {
					outcome <- try(port)
					<-busy
				}()
			}
		}()
		for outcome := range outcomes {
			if !yield(<-outcome) {
				return
			}
		}
	}
}
