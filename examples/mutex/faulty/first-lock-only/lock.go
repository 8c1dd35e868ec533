package main

import (
	"net"
	"time"
)

// lock has a mistake: it waits for ever if the first host has crashed.
func lock(hosts []string, port string) []net.Conn {
	for {
		lender, err := borrow(hosts[0], port)
		if err == nil {
			return []net.Conn{lender}
		}
		time.Sleep(100 * time.Millisecond)
	}
}
